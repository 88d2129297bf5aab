"""Pixel sizes as files state them, brought to micrometres."""

from collections.abc import Sequence
from math import inf

from cellgauge.core.geometry import MICROMETRE

#: A size along (Z,) Y and X with its unit, each ``None`` where unknown.
PixelSize = tuple[tuple[float, ...] | None, str | None]

_MICROMETRES = {
    **dict.fromkeys(("μm", "um", "\\u00b5m", "micron", "micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-3),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e4),
    **dict.fromkeys(("m", "meter", "metre"), 1e6),
    **dict.fromkeys(("inch", "inche"), 25400.0),
}
_NO_UNIT = ("", "pixel", "px", "none")

#: Programs write 72 to 1,200 dpi by default. That is a size on paper, not under the objective.
_FINEST_PRINT_DOT = 20.0


def pixel_size(sizes: Sequence[float], units: Sequence[str]) -> PixelSize:
    """Return sizes in µm, or as they stand if their unit is no known length."""
    if not all(0 < size < inf for size in sizes):
        return None, None
    names = [unit.strip().casefold().removesuffix("s") for unit in units]
    if all(name in _MICROMETRES for name in names):
        pairs = zip(sizes, names, strict=True)
        return tuple(size * _MICROMETRES[name] for size, name in pairs), MICROMETRE
    if names[-1] not in _NO_UNIT:
        return tuple(sizes), units[-1]
    return (None if set(sizes) == {1} else tuple(sizes)), None


def size_from_density(rows: float, columns: float, unit: str) -> PixelSize:
    """Return the size behind a count of pixels per inch or centimetre, unless it is for print."""
    if rows > 0 and columns > 0:
        spacing, known = pixel_size((1 / rows, 1 / columns), (unit, unit))
        if spacing and known and max(spacing) < _FINEST_PRINT_DOT:
            return spacing, known
    return None, None
