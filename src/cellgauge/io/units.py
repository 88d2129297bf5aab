"""Pixel sizes as files state them, brought to micrometres."""

from math import inf

from cellgauge.core.geometry import MICROMETRE

#: A size along (Z,) Y and X with its unit, each ``None`` where unknown.
PixelSize = tuple[tuple[float, ...] | None, str | None]
#: A size as a file states it, with its unit.
Length = tuple[float | None, str | None]

_MICROMETRES = {
    **dict.fromkeys(("μm", "um", "\\u00b5m", "micron", "micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("å", "angstrom"), 1e-4),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-3),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e4),
    **dict.fromkeys(("m", "meter", "metre"), 1e6),
    **dict.fromkeys(("inch", "inche"), 25400.0),
}
_NO_UNIT = ("", "pixel", "px", "none")

#: Programs write 72 to 1,200 dpi by default. That is a size on paper, not under the objective.
_FINEST_PRINT_DOT = 20.0


def pixel_size(z: Length, y: Length, x: Length) -> PixelSize:
    """Return sizes in µm, or as they stand if their unit is no known length.

    A z step that is absent, zero or in an unrelated unit is left out, and the others are kept.
    """
    (depth, depth_unit), (height, height_unit), (width, unit) = map(_converted, (z, y, x))
    if not (height and width and height_unit == unit):
        return None, None
    sizes = (depth, height, width) if depth and depth_unit == unit else (height, width)
    return (None if unit is None and set(sizes) == {1} else sizes), unit


def is_print_size(size: float, unit: str) -> bool:
    """Tell whether a pixel of this many inches or centimetres is too large for a microscope's."""
    length, known = _converted((size, unit))
    return not (length and known and length < _FINEST_PRINT_DOT)


def _converted(length: Length) -> Length:
    size, unit = abs(float(length[0] or 0)), str(length[1] or "")
    name = unit.strip().casefold().removesuffix("s")
    if not 0 < size < inf:
        return None, None
    if name in _MICROMETRES:
        # Rounded, or 0.3 µm stated in metres would come to 0.30000000000000004.
        return float(f"{size * _MICROMETRES[name]:.12g}"), MICROMETRE
    return size, None if name in _NO_UNIT else unit
