"""Putting the images of a file per channel together as one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.core.lazy import LazyArray, region_shape
from cellgauge.io.formats.raw_image import RawImage

#: Larger stacks stay on disk.
_MAX_LOADED_BYTES = 256_000_000


def stack_channels(images: Mapping[str, Image]) -> RawImage:
    """Stack images along a new first axis of channels, reading none of them."""
    arrays = [_intensities(name, image) for name, image in images.items()]
    if len({array.shape for array in arrays}) > 1:
        sizes = (
            f"{name} is {format_shape(each.shape)}"
            for name, each in zip(images, arrays, strict=True)
        )
        raise InputError(f"Its channels differ in size: {', '.join(sizes)}.")
    dtype = np.result_type(*(array.dtype for array in arrays))

    def read(region: tuple[slice, ...]) -> Array:
        pixels = np.empty(region_shape(region), dtype)
        for channel, array in zip(pixels, arrays[region[0]], strict=True):
            channel[...] = array[region[1:]]
        return pixels

    first = next(iter(images.values()))
    sized = next((image for image in images.values() if image.spacing), first)
    axes = first.axes.replace("C", "") if first.axes else "Q" * (first.ndim - 2) + "YX"
    return RawImage(
        LazyArray.of(read, (len(arrays), *arrays[0].shape), dtype),
        "C" + axes,
        sized.spacing,
        sized.unit,
        list(images),
        tuple(dict.fromkeys(note for image in images.values() for note in image.notes)),
        stays_lazy=arrays[0].ndim > 2 and arrays[0].nbytes > _MAX_LOADED_BYTES,
    )


def is_one_channel(image: Image) -> bool:
    """Tell whether an image could be one channel, which may be saved in its display colour."""
    axes = image.axes or ""
    return "C" not in axes or (axes.endswith("C") and image.shape[-1] == 3)


def _intensities(name: str, image: Image) -> Any:
    if not is_one_channel(image):
        raise InputError(f"Its file for {name} has several channels of its own.")
    return np.asarray(image).max(axis=-1) if "C" in (image.axes or "") else image.data
