"""Zeiss CZI files, through czifile."""

from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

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
    scenes, xml = list(opened.file.scenes), opened.file.metadata()
    names = _scene_names(xml) if len(scenes) > 1 else {}
    return [StoredImage(names.get(s, ""), (path,), partial(_open, opened, xml, s)) for s in scenes]


def _check_whole(czi: CziFile) -> None:
    """Refuse a file that is cut short, of which czifile would return the first part."""
    header = czi.header
    for position in header.directory_position, header.metadata_position:
        _check_segment(czi, position)
    _check_segment(czi, max((entry.file_position for entry in czi.subblock_directory), default=0))


def _check_segment(czi: CziFile, position: int) -> None:
    if position + _SEGMENT_HEADER_BYTES + CziSegment(czi, position).used_size > czi.filesize:
        raise InputError(DAMAGED)


def _scene_names(xml: str) -> dict[int, str]:
    """Name each scene, after its well too where it lies on a plate."""
    names = {}
    for scene in _elements(xml, "Scenes", "Scene"):
        parts = [each.get("Name") for each in (*scene.findall("Shape"), scene)]
        names[int(scene.get("Index", -1))] = "_".join(dict.fromkeys(filter(None, parts)))
    return names


def _elements(xml: str, section: str, path: str) -> list[ElementTree.Element]:
    """Search one section of the XML; parsing all of it takes ten times as long as most pixels."""
    end = len(xml)
    while (start := xml.rfind(f"<{section}>", 0, end)) >= 0:
        closing = f"</{section}>"
        element = ElementTree.fromstring(xml[start : xml.index(closing, start) + len(closing)])
        if found := element.findall(path):
            return found
        end = start
    return []


def _open(opened: OpenFile[CziFile], xml: str, scene: int) -> RawImage:
    with opened.lock:
        image = opened.file.scenes[scene]
        names = [each.get("Name", "") for each in _elements(xml, "Dimensions", "Channels/Channel")]
        first = dict(zip(image.dims, image.start, strict=True)).get("C", 0)
        names = (names if names and all(names) else list(image.channels))[first:]
    distances = _elements(xml, "Scaling", "Items/Distance")
    scales = {each.get("Id"): float(each.findtext("Value") or 0) for each in distances}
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
