"""Zeiss CZI files, through czifile."""

from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from czifile import CziFile, CziImage, CziSegment

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.lazy import RegionReader, plane_by_plane, region_shape
from cellgauge.imaging.threads import worker_count
from cellgauge.io.formats.raw_image import OpenFile, RawImage, StoredImage
from cellgauge.io.units import pixel_size
from cellgauge.io.unreadable import DAMAGED

_AXIS_NAMES = {"R": "rotation", "I": "illumination", "B": "block", "H": "phase", "V": "view"}
_SEGMENT_HEADER_BYTES = 32


def open_images(path: Path) -> list[StoredImage]:
    """List a file's scenes. The tiles of a mosaic make up one image."""
    opened = OpenFile(path, CziFile(path), CziFile.close)
    _check_whole(opened.file)
    scenes = list(opened.file.scenes)
    names = _scene_names(opened.file) if len(scenes) > 1 else {}
    return [StoredImage(names.get(s, ""), (path,), partial(_open, opened, s)) for s in scenes]


def _check_whole(czi: CziFile) -> None:
    """Refuse a file that is cut short, of which czifile would return the first part."""
    header = czi.header
    for position in header.directory_position, header.metadata_position:
        _check_segment(czi, position)
    _check_segment(czi, max((entry.file_position for entry in czi.subblock_directory), default=0))


def _check_segment(czi: CziFile, position: int) -> None:
    if position + _SEGMENT_HEADER_BYTES + CziSegment(czi, position).used_size > czi.filesize:
        raise InputError(DAMAGED)


def _scene_names(czi: CziFile) -> dict[int, str]:
    """Name each scene, after its well too where it lies on a plate."""
    names = {}
    for scene in _dimension(czi, "S/Scenes/Scene"):
        parts = [each.get("Name") for each in (*scene.findall("Shape"), scene)]
        names[int(scene.get("Index", -1))] = "_".join(dict.fromkeys(filter(None, parts)))
    return names


def _dimension(czi: CziFile, path: str) -> list[Any]:
    root = czi.xml_element
    return [] if root is None else root.findall(f"Metadata/Information/Image/Dimensions/{path}")


def _open(opened: OpenFile[CziFile], scene: int) -> RawImage:
    with opened.lock:
        image = opened.file.scenes[scene]
        scales = image.coord_scales
        first = dict(zip(image.dims, image.start, strict=True)).get("C", 0)
        # czifile keys channels by name, so it loses one of two that share a name.
        names = [each.get("Name") for each in _dimension(opened.file, "Channels/Channel")]
        names = (names if names and all(names) else list(image.channels))[first:]
    return RawImage(
        opened.lazy(_reader(opened.file, image), image.shape, image.dtype),
        image.axes,
        *pixel_size(*((scales.get(axis), "m") for axis in "ZYX")),
        names[: image.sizes.get("C", len(names))],
        axis_names=_AXIS_NAMES,
        has_alpha=image.sizes.get("S") == 4,
    )


def _reader(czi: CziFile, image: CziImage) -> RegionReader:
    """Read a region from the subblocks that touch it."""

    @cache
    def subblocks_by_plane() -> dict[tuple[int, ...], list[Any]]:
        planes = defaultdict(list)
        for entry in image.directory_entries:
            start = dict(zip(entry.dims, entry.start, strict=True))
            stack = zip(image.dims[: image.dims.index("Y")], image.start, strict=False)
            planes[tuple(start.get(axis, first) - first for axis, first in stack)].append(entry)
        return planes

    def read(region: tuple[slice, ...]) -> Array:
        if region_shape(region) == image.shape:
            return _pixels(image)
        y = image.dims.index("Y")
        rows, columns = region[y : y + 2]
        height, width = rows.stop - rows.start, columns.stop - columns.start
        roi = image.bbox[0] + columns.start, image.bbox[1] + rows.start, width, height
        shape = height, width, *image.shape[y + 2 :]

        def read_plane(index: tuple[int, ...]) -> Array:
            entries = [e for e in subblocks_by_plane().get(index, ()) if _touches(e, *roi)]
            if not entries:
                return np.zeros(shape, image.dtype)
            part = CziImage(czi, tuple(entries), roi=roi, pixeltype=image.pixeltype)
            return _pixels(part).reshape(shape)

        within = slice(0, height, rows.step), slice(0, width, columns.step)
        return plane_by_plane(read_plane, y, image.dtype)((*region[:y], *within, *region[y + 2 :]))

    return read


def _pixels(image: CziImage) -> Array:
    # Where a mosaic's tiles overlap the last one shows, so threads would give a different image.
    is_mosaic = any(entry.mosaic_index > 0 for entry in image.directory_entries)
    return image.asarray(maxworkers=worker_count() if image.compression and not is_mosaic else 1)


def _touches(subblock: Any, left: int, top: int, width: int, height: int) -> bool:
    y, x = subblock.dims.index("Y"), subblock.dims.index("X")
    return bool(
        top - subblock.shape[y] < subblock.start[y] < top + height
        and left - subblock.shape[x] < subblock.start[x] < left + width
    )
