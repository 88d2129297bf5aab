"""Leica LIF files, through liffile."""

from functools import partial
from pathlib import Path
from typing import Any

from liffile import LifFile

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.lazy import plane_by_plane, region_shape
from cellgauge.io.formats.raw_image import OpenFile, RawImage, StoredImage
from cellgauge.io.units import pixel_size
from cellgauge.io.unreadable import DAMAGED

_AXIS_NAMES = {
    "λ": "emission wavelength",
    "Λ": "excitation wavelength",
    "A": "rotation",
    "N": "line-scan slice",
    "L": "loop",
}


def open_images(path: Path) -> list[StoredImage]:
    """List a file's series, and each tile of a tile scan. Raw lifetime data is no image."""
    opened = OpenFile(path, LifFile(path), LifFile.close)
    images = []
    for series in opened.file.images:
        tiles = 0 if series.is_flim else series.sizes.get("M", 1)
        for tile in range(tiles):
            label = f"{series.path}_tile{tile + 1}" if tiles > 1 else series.path
            images.append(StoredImage(label, (path,), partial(_open, opened, series, tile)))
    return images


def _open(opened: OpenFile[LifFile], series: Any, tile: int) -> RawImage:
    block = series.memory_block
    if block.size < series.nbytes or block.offset + block.size > opened.file.filesize:
        raise InputError(DAMAGED)

    def read(region: tuple[slice, ...]) -> Array:
        if region_shape(region) == series.shape:
            return series.asarray()
        stack = series.dims[: series.ndim - len(series.frames.frame_dims)]
        if "Y" in stack:  # Channels alternate line by line, so no plane lies in one piece.
            return series.asarray(out="memmap")[region].copy()

        def read_frame(index: tuple[int, ...]) -> Array:
            return series.frame(**dict(zip(stack, index, strict=True)))

        return plane_by_plane(read_frame, len(stack), series.dtype)(region)

    coords = series.coords
    steps = [coords[axis][1] - coords[axis][0] if axis in coords else None for axis in "ZYX"]
    return RawImage(
        opened.lazy(read, series.shape, series.dtype),
        "".join(axis[0] for axis in series.dims),
        *pixel_size(*((step, "m") for step in steps)),
        [str(name) for name in coords.get("C", ())],
        axis_names=_AXIS_NAMES,
    ).at("M", tile)
