"""Names of table columns in physical units."""


def physical_name(quantity: str, unit: str | None, power: int = 1) -> str:
    """Name a column in plain letters, such as ``area_um2``; an unnamed unit reads ``units``."""
    letters = (unit or "units").replace("µ", "u").replace("μ", "u")
    return f"{quantity}_{letters}{power if power > 1 else ''}"
