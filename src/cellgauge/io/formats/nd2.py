"""Nikon ND2 files, through nd2."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nd2 import ND2File

from cellgauge.core.arrays import Array
from cellgauge.core.geometry import MICROMETRE
from cellgauge.core.lazy import plane_by_plane
from cellgauge.io.formats.raw_image import OpenFile, RawImage, StoredImage
from cellgauge.io.units import PixelSize, pixel_size


def open_images(path: Path) -> list[StoredImage]:
    """List a file's stage positions."""
    opened = OpenFile(path, ND2File(path), ND2File.close)
    count = opened.file.sizes.get("P", 1)
    loops: list[Any] = [loop for loop in opened.file.experiment if loop.type == "XYPosLoop"]
    names = {at: point.name for loop in loops for at, point in enumerate(loop.parameters.points)}
    return [
        StoredImage(names.get(at) or "", (path,), partial(_open, opened, at)) for at in range(count)
    ]


def _open(opened: OpenFile[ND2File], position: int) -> RawImage:
    file = opened.file
    notes: tuple[str, ...] = ()
    with opened.lock:
        try:
            channels = file.metadata.channels or []
            size = _pixel_size(file, channels)
        except LookupError, NameError, TypeError, ValueError:  # nd2 trips over some optics.
            channels, size = [], (None, None)
            notes = ("Its pixel size and channel names could not be read.",)
    loops = {axis: count for axis, count in file.sizes.items() if axis not in "CYXS"}
    numbers = np.arange(math.prod(loops.values())).reshape(tuple(loops.values()))

    # The file interleaves its channels, and copying them in that order is twice as fast.
    frame_axes = [axis for axis in file.sizes if axis not in loops]
    stored = [*loops, *(axis for axis in "YXCS" if axis in frame_axes)]
    order = [frame_axes.index(axis) for axis in stored[len(loops) :]]

    def read_frame(index: tuple[int, ...]) -> Array:
        return file.read_frame(numbers[index]).reshape(file.shape[len(loops) :]).transpose(order)

    read = plane_by_plane(read_frame, len(loops), file.dtype)
    pixels = opened.lazy(read, [file.sizes[axis] for axis in stored], file.dtype)
    raw = RawImage(
        pixels.transpose([stored.index(axis) for axis in file.sizes]),
        "".join(file.sizes),
        *size,
        [each.channel.name for each in channels],
        notes,
        axis_names={"U": "custom loop"},
    ).at("P", position)
    # nd2 fills in zeros for the frames that an experiment never reached.
    is_recorded = numbers < file.attributes.sequenceCount
    if "P" in loops:
        is_recorded = np.asarray(is_recorded.take(position, list(loops).index("P")))
    return raw.as_recorded(is_recorded)


def _pixel_size(file: ND2File, channels: list[Any]) -> PixelSize:
    """Return the sizes that were calibrated; nd2 gives 1 µm for the others."""
    x, y, z = file.voxel_size()
    has_x, has_y, has_z = (
        channels[0].volume.axesCalibrated if channels else (x != 1, y != 1, z != 1)
    )
    return pixel_size((z * has_z, MICROMETRE), (y * has_y, MICROMETRE), (x * has_x, MICROMETRE))
