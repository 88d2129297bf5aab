"""Table columns in physical units."""

import math

from cellgauge.core.arrays import Array


def physical_name(quantity: str, unit: str | None, power: int = 1) -> str:
    """Name a column in plain letters, such as ``area_um2``; an unnamed unit reads ``units``."""
    letters = (unit or "units").replace("µ", "u").replace("μ", "u")
    return f"{quantity}_{letters}{power if power > 1 else ''}"


def size_columns(
    pixels: Array, spacing: tuple[float, ...] | None, unit: str | None, prefix: str = ""
) -> dict[str, Array]:
    """Turn counts of pixels into a column of areas or volumes; none without a size per axis."""
    if not spacing:
        return {}
    quantity = prefix + ("area" if len(spacing) == 2 else "volume")
    return {physical_name(quantity, unit, len(spacing)): pixels * math.prod(spacing)}
