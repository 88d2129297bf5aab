"""The pixel size and channel names that each dialect of TIFF states."""

from collections.abc import Sequence
from typing import Any

from tifffile import RESUNIT, TiffFile

from cellgauge.core.geometry import MICROMETRE
from cellgauge.io.units import Length, PixelSize, is_print_size, pixel_size

_DENSITY_UNITS = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm", RESUNIT.MILLIMETER: "mm"}
#: These have only the resolution tags, which tifffile's coordinates round to 32 bits.
_PLAIN_KINDS = ("imagej", "shaped", "uniform", "generic")
_UNKNOWN: Length = (None, None)


def stated_size(tiff: TiffFile, series: Any) -> tuple[PixelSize, tuple[str, ...]]:
    """Return a series' pixel size, and a note if its z step rests on a convention."""
    if tiff.is_metaseries and (size := _metaseries_size(tiff))[0]:
        return size, ()
    if series.kind not in _PLAIN_KINDS and series.mpp:
        scales, units = series.coord_scales, series.coord_units
        depth = scales.get("Z"), units.get("Z", MICROMETRE)
        return pixel_size(depth, (scales["Y"], MICROMETRE), (scales["X"], MICROMETRE)), ()
    imagej, page = tiff.imagej_metadata or {}, series.keyframe
    columns, rows = page.resolution
    density_unit = _DENSITY_UNITS.get(page.resolutionunit, "")
    # Micro-Manager gives ImageJ a unit of µm, but counts its pixels per centimetre.
    unit = density_unit if density_unit == "cm" else str(imagej.get("unit", density_unit))
    is_for_print = not imagej or unit in ("inch", "cm")
    if not (rows and columns) or (is_for_print and is_print_size(1 / min(rows, columns), unit)):
        return (None, None), ()
    depth = imagej.get("spacing"), imagej.get("zunit", imagej.get("unit"))
    sides = (1 / rows, imagej.get("yunit", unit)), (1 / columns, unit)
    size = pixel_size(depth, *sides)
    if size[0] and "Z" in series.axes and imagej and depth[0] is None and not is_for_print:
        note = (
            "It states no z step, which in ImageJ means a step of 1; give spacing if that is wrong."
        )
        return pixel_size((1, depth[1]), *sides), (note,)
    return size, ()


def channel_names(tiff: TiffFile, series: Any) -> Sequence[str]:
    """Return the channels' names, in a file that has no OME-XML."""
    if "C" not in series.axes:
        return ()
    imagej = tiff.imagej_metadata or {}
    if series.kind == "imagej":
        # ImageJ labels every plane, with channels varying fastest.
        labels = imagej.get("Labels", [])[: imagej.get("channels", 1)]
        return [str(label).partition("\n")[0] for label in labels]
    names = series.coords.get("C", ()) if series.kind not in (*_PLAIN_KINDS, "ome") else ()
    return [str(name) for name in names if isinstance(name, str)]


def _metaseries_size(tiff: TiffFile) -> PixelSize:
    plane = (tiff.metaseries_metadata or {}).get("PlaneInfo", {})
    state, unit, y, x = (
        plane.get(f"spatial-calibration-{k}") for k in ("state", "units", "y", "x")
    )
    return pixel_size(_UNKNOWN, (y, unit), (x, unit)) if state else (None, None)
