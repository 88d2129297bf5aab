"""TIFF files: plain, ImageJ and OME."""

import math
import struct
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.limits import check_size
from cellgauge.core.reference import Reference
from cellgauge.imaging.threads import worker_count
from cellgauge.io.raw_file import RawImageFile, placeholder
from cellgauge.io.read_options import DAMAGED, reading
from cellgauge.io.reference_metadata import ReferenceMetadata
from cellgauge.io.units import MICROMETRE, PixelSize, pixel_size, size_from_density

#: A private tag, which other programs pass over.
METADATA_TAG = 65317

#: Uncompressed files past this size are mapped, so only the parts in use take memory.
_MAP_BYTES = 256_000_000
_STRIP_PIXELS = 2**18
_PREVIEW_NAMES = ("thumbnail", "label", "macro", "overview", "label image", "macro image")
_DENSITY_UNITS = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm", RESUNIT.MILLIMETER: "mm"}


def _open(file: Path) -> tifffile.TiffFile:
    """Open one file by itself; every file of an OME set would otherwise give the whole set."""
    return tifffile.TiffFile(file, _multifile=False, is_mmstack=False)


def read_tiff(file: Path, series: int | None, header_only: bool) -> RawImageFile:
    """Read a TIFF file's image at full resolution."""
    with _open(file) as tiff:
        parts = _choose_series(tiff, series)
        first, page = parts[0], parts[0].keyframe
        shape = first.shape if len(parts) == 1 else (len(parts), *first.shape)
        check_size(shape, "It")
        _check_whole(tiff, parts)
        axes = "Q" * (len(parts) > 1) + first.axes
        ome = _ome_pixels(tiff, first)
        spacing, unit = _pixel_size(tiff, page, ome, "Z" in axes)
        has_alpha = (
            page.photometric == PHOTOMETRIC.RGB and EXTRASAMPLE.UNASSALPHA in page.extrasamples
        )
        if first.kind == "shaped" and not axes.endswith("S"):
            # tifffile stores any array that starts with 3 or 4 planes as colours.
            axes, has_alpha = axes.replace("S", "C"), False
        return RawImageFile(
            placeholder(shape, first.dtype) if header_only else _pixels(file, parts),
            axes,
            spacing,
            unit,
            _channel_names(tiff, ome, axes),
            has_alpha=has_alpha and axes.endswith("S") and first.dtype == np.uint8,
            metadata=page.tags.valueof(METADATA_TAG),
            is_lossy=page.compression == COMPRESSION.JPEG,
        )


def write_tiff(file: Path, labels: Reference, software: str = "cellgauge") -> None:
    """Write labels in the narrowest of 16, 32 and 64 bits, with the geometry that ImageJ reads."""
    dtype = np.promote_types(np.min_scalar_type(int(labels.data.max())), np.uint16)
    height, width = labels.shape[-2:]
    rows = min(max(_STRIP_PIXELS // width, 1), height)
    # On labels zlib-ng is seven times as fast as the deflate that tifffile would pick.
    strips: Any = (
        imagecodecs.zlibng_encode(
            labels.data[plane][top : top + rows].astype(dtype).tobytes(), level=2
        )
        for plane in np.ndindex(labels.shape[:-2])
        for top in range(0, height, rows)
    )
    tifffile.imwrite(
        file,
        # tifffile lays out a stack that is one pixel wide in its own way.
        strips if width > 1 else labels.data.astype(dtype),
        shape=labels.shape,
        dtype=dtype,
        rowsperstrip=rows,
        photometric="minisblack",
        compression="zlib",
        bigtiff=labels.data.size * dtype.itemsize >= 2**32,
        software=software,
        extratags=[(METADATA_TAG, "s", 0, ReferenceMetadata.of(labels).text, True)],
        **_geometry_tags(labels),
    )


def written_by(file: Path) -> str:
    """Return the name of the program that wrote a TIFF file, if it gave one."""
    with reading(file), _open(file) as tiff:
        return str(tiff.pages.first.software)


def _geometry_tags(labels: Reference) -> dict[str, Any]:
    axes = labels.axes or ("YX" if labels.ndim == 2 else None)
    if axes is None or axes not in ("YX", "ZYX", "TYX", "TZYX") or 1 in labels.shape:
        return {}
    tags: dict[str, Any] = {"metadata": None}
    calibration: dict[str, Any] = {}
    # TIFF's resolution is a ratio of 32-bit numbers.
    if (spacing := labels.spacing) and 1e-9 < min(spacing) <= max(spacing) < 1e9:
        tags |= {"resolution": (1 / spacing[-1], 1 / spacing[-2]), "resolutionunit": "none"}
        unit = "micron" if labels.unit == MICROMETRE else labels.unit or "pixel"
        calibration["unit"] = unit.encode("unicode_escape").decode()
        if len(spacing) == 3:
            calibration["spacing"] = spacing[0]
    return tags | {"description": tifffile.imagej_description(labels.shape, axes, **calibration)}


def _choose_series(tiff: tifffile.TiffFile, index: int | None) -> list[Any]:
    """Return the file's one image, as the several series of a stack saved plane by plane."""
    found = [each for each in tiff.series if (each.name or "").lower() not in _PREVIEW_NAMES]
    found = found or tiff.series
    largest = max(_plane_area(each) for each in found)
    if found[0].kind != "ome":
        found = [each for each in found if 4 * _plane_area(each) > largest]
    if index is not None:
        if not 0 <= index < len(found):
            raise InputError(f"It has no series {index}; choose from 0 to {len(found) - 1}.")
        return [found[index]]
    alike = len({(each.shape, each.dtype) for each in found}) == 1
    if len(found) > 1 and (found[0].kind == "ome" or not alike):
        raise InputError(
            f"It holds {len(found)} separate images; save each as a file of its own, "
            "or choose one with read_image(path, series=0)."
        )
    return found


def _plane_area(series: Any) -> int:
    return int(series.keyframe.imagelength * series.keyframe.imagewidth)


def _check_whole(tiff: tifffile.TiffFile, parts: list[Any]) -> None:
    """Refuse a file with parts missing, which tifffile would drop or fill with zeros."""
    handle, layout = tiff.filehandle, tiff.tiff
    handle.seek(tiff.pages.next_page_offset or 0)
    (next_page,) = struct.unpack(layout.offsetformat, handle.read(layout.offsetsize))
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    # OME keeps its axes at the very end, and tifffile drops a tag that it cannot reach.
    handle.seek(tiff.pages.first.offset)
    (tags,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    if tags > len(tiff.pages.first.tags) and not tiff.pages.first.description:
        raise InputError(DAMAGED)
    if next_page or (promised > len(tiff.pages) and parts[0].kind != "imagej"):
        raise InputError(DAMAGED)
    for part in parts:
        if part.dataoffset is not None:
            if part.dataoffset + part.nbytes > handle.size:
                raise InputError(DAMAGED)
            continue
        for page in part.pages:
            if page is None or len(page.dataoffsets) < math.prod(part.keyframe.chunked):
                raise InputError(DAMAGED)
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > handle.size:
                raise InputError(DAMAGED)


def _pixels(file: Path, parts: list[Any]) -> Array:
    first = parts[0]
    if len(parts) > 1:
        stack = np.empty((len(parts), *first.shape), first.dtype)
        for plane, part in zip(stack, parts, strict=True):
            plane[...] = part.asarray()
        return stack
    if first.nbytes > _MAP_BYTES and first.dataoffset is not None:
        dtype = first.dtype.newbyteorder(first.parent.byteorder)
        return np.memmap(file, dtype, "c", first.dataoffset, first.shape)
    # The small buffer keeps the compressed bytes from being held beside the pixels.
    return first.asarray(maxworkers=worker_count(), buffersize=2**24).reshape(first.shape)


def _ome_pixels(tiff: tifffile.TiffFile, series: Any) -> ElementTree.Element | None:
    if not tiff.ome_metadata:
        return None
    try:
        images = ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image/{*}Pixels")
    except ElementTree.ParseError:
        return None
    index = tiff.series.index(series)
    return images[index] if index < len(images) else None


def _pixel_size(
    tiff: tifffile.TiffFile, page: Any, ome: ElementTree.Element | None, has_depth: bool
) -> PixelSize:
    if ome is not None and ome.get("PhysicalSizeX") and ome.get("PhysicalSizeY"):
        axes = "ZYX" if has_depth and ome.get("PhysicalSizeZ") else "YX"
        return pixel_size(
            [float(ome.attrib[f"PhysicalSize{axis}"]) for axis in axes],
            [ome.get(f"PhysicalSize{axis}Unit", MICROMETRE) for axis in axes],
        )
    columns, rows = page.resolution
    imagej = tiff.imagej_metadata or {}
    unit = str(imagej.get("unit", ""))
    if not imagej or unit in ("inch", "cm") or (not unit and page.resolutionunit != RESUNIT.NONE):
        return size_from_density(rows, columns, unit or _DENSITY_UNITS.get(page.resolutionunit, ""))
    if not (rows > 0 and columns > 0):
        return None, None
    # ImageJ leaves out a z step of 1.
    sizes = [abs(float(imagej.get("spacing", 1))), 1 / rows, 1 / columns]
    units = [str(imagej.get("zunit", unit)), str(imagej.get("yunit", unit)), unit]
    return pixel_size(sizes[not has_depth :], units[not has_depth :])


def _channel_names(
    tiff: tifffile.TiffFile, ome: ElementTree.Element | None, axes: str
) -> tuple[str, ...]:
    if ome is not None:
        names = [each.get("Name") or each.get("Fluor") for each in ome.findall("{*}Channel")]
        return tuple(name or str(index) for index, name in enumerate(names)) if any(names) else ()
    imagej = tiff.imagej_metadata or {}
    labels = imagej.get("Labels")
    if "C" not in axes or not isinstance(labels, list):
        return ()
    # ImageJ labels every plane, with channels varying fastest.
    return tuple(str(label).partition("\n")[0] for label in labels[: imagej.get("channels", 1)])
