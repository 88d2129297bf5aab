"""An image with its geometry, resolved once at the edge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, as_sliceable, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.geometry import ArrayWithGeometry
from cellgauge.core.lazy import LazyArray
from cellgauge.core.limits import check_size

Spacing = float | Sequence[float]
Channel = int | str

#: An unnamed axis up to this length holds channels; a longer one could be depth or time.
MAX_UNNAMED_CHANNELS = 4


@dataclass(frozen=True, eq=False)
class Image(ArrayWithGeometry):
    """Pixels with their axes and pixel size. It works as an array too.

    Attributes
    ----------
    data
        Any array that can be sliced; it may be lazy.
    axes
        A letter per axis, from ``TZCYX``; ``None`` where the source does not say.
    spacing
        The size of a pixel along (Z,) Y and X; ``None`` where it is unknown. A stack whose
        z step is unknown has only the sizes along Y and X, so ask for ``z_step``.
    unit
        The unit of ``spacing``, such as ``"µm"``; ``None`` where it is unknown.
    channel_names
        A name per channel; empty where the source has none.
    notes
        Sentences for the user on how the source was read, such as frames that are missing.
    """

    data: Any
    axes: str | None = None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def as_image(source: Any, axes: str | None = None, spacing: Spacing | None = None) -> Image:
    """Return ``source`` with known axes. Arguments override what it says of itself."""
    return _resolve(source, axes, spacing, has_channels=False)


def single_channel(
    source: Any,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
) -> Image:
    """Return the channel to work on, with its axes ordered as ``TZYX``, absent ones left out."""
    image = _resolve(source, axes, spacing, has_channels=channel is not None)
    data, order = image.data, str(image.axes)
    if "C" in order:
        data = _channel_data(image, channel_index(image, channel))
        order = order.replace("C", "")
    elif channel not in (None, 0, "0", *image.channel_names):
        raise InputError(f"There is no channel {channel!r}: the image has only one.")
    check_size(data.shape)
    standard = "".join(axis for axis in "TZYX" if axis in order)
    data = reordered(data, order, standard)
    return Image(data, standard, image.spacing, image.unit, notes=image.notes)


def channel_names(image: Image) -> tuple[str, ...]:
    """Name each channel of an image with known axes, by its index where it has no name."""
    axes = str(image.axes)
    count = image.shape[axes.index("C")] if "C" in axes else 1
    return image.channel_names or tuple(map(str, range(count)))


def obvious_channel(image: Image) -> int | None:
    """Return the only channel with signal, or the first of equal ones; else ``None``."""
    count = len(channel_names(image))
    if count == 1:
        return 0
    chosen, pixels = 0, None
    for index in range(count):
        channel = np.asarray(_channel_data(image, index))
        if not np.fmin.reduce(channel, axis=None) < np.fmax.reduce(channel, axis=None):
            continue
        if pixels is None:
            chosen, pixels = index, channel
        elif not np.array_equal(pixels, channel, equal_nan=channel.dtype.kind == "f"):
            return None
    return chosen


def reordered(array: Array, axes: str, wanted: str) -> Array:
    """Transpose an array to the order that its axes have in ``wanted``, which may hold more."""
    order = [axes.index(axis) for axis in wanted if axis in axes]
    return array if order == sorted(order) else np.transpose(array, order)


def check_axes(axes: str, shape: tuple[int, ...]) -> str:
    """Return ``axes`` in capitals, if they can describe ``shape``."""
    letters = str(axes).upper().replace("S", "C")
    if len(letters) != len(shape):
        raise InputError(f"Axes {axes!r} do not fit an array of {format_shape(shape)}.")
    if len(set(letters)) < len(letters) or not {"Y", "X"} <= set(letters) <= set("TZCYX"):
        raise InputError(f"Axes {axes!r} must hold Y and X, and may add T, Z and C, once each.")
    return letters


def check_spacing(spacing: Spacing | None, axes: str) -> tuple[float, ...] | None:
    """Return the pixel size along (Z,) Y and X, from one size, those sizes, or one per axis.

    Two sizes for a stack are those along Y and X, and leave its z step unknown.
    """
    if spacing is None:
        return None
    spatial = [axis for axis in "ZYX" if axis in axes]
    try:
        sizes = [float(size) for size in np.atleast_1d(spacing)]
    except TypeError, ValueError:
        sizes = []
    if len(sizes) == 1:
        sizes *= len(spatial)
    elif len(sizes) == len(axes):
        sizes = [sizes[axes.index(axis)] for axis in spatial]
    if len(sizes) not in (2, len(spatial)) or not all(0 < size < math.inf for size in sizes):
        raise InputError(
            f"spacing needs a positive size for each of {', '.join(spatial)}, not {spacing!r}."
        )
    return tuple(sizes)


def _resolve(source: Any, axes: str | None, spacing: Spacing | None, has_channels: bool) -> Image:
    if not isinstance(source, Image):
        source = Image(as_sliceable(source, "The image"))
    if source.dtype.kind not in "biuf" or source.ndim < 2:
        raise InputError(
            "An image must be an array of real numbers with at least two axes, not "
            f"{source.ndim}D {source.dtype.name}."
        )
    if not (has_channels and isinstance(source.data, LazyArray)):
        check_size(source.shape)
    has_depth = spacing is not None and np.size(spacing) == 3
    axes = axes or source.axes or _infer_axes(source.shape, has_channels, has_depth)
    axes = check_axes(axes, source.shape)
    if source.axes and source.axes.find("C") != axes.find("C"):
        source = replace(source, channel_names=())
    if spacing is None and source.spacing is not None:
        spacing = source.spacing[-3 if "Z" in axes else -2 :]
        return replace(source, axes=axes, spacing=spacing)
    return replace(source, axes=axes, spacing=check_spacing(spacing, axes))


def _infer_axes(shape: tuple[int, ...], has_channels: bool, has_depth: bool) -> str:
    if len(shape) == 2:
        return "YX"
    if len(shape) == 3:
        if has_depth and not has_channels:
            return "ZYX"
        if shape[-1] <= MAX_UNNAMED_CHANNELS:
            return "YXC"
        if has_channels or shape[0] <= MAX_UNNAMED_CHANNELS:
            return "CYX"
    examples = {3: "ZYX for a z stack or TYX for a time series", 4: "ZCYX or TZYX", 5: "TZCYX"}
    if len(shape) not in examples:
        raise InputError(f"The image has {len(shape)} axes; at most five (TZCYX) are supported.")
    raise InputError(
        f"The image is {format_shape(shape)} and does not name its axes; "
        f"give axes, such as {examples[len(shape)]}."
    )


def _channel_data(image: Image, index: int) -> Any:
    axes = str(image.axes)
    if "C" not in axes:
        return image.data
    return image.data[(slice(None),) * axes.index("C") + (index,)]


def channel_index(image: Image, channel: Channel | None) -> int:
    """Return the index of a channel given by name or index, or else of the obvious one."""
    names = channel_names(image)
    listing = ", ".join(
        f"{index} ({name})" if image.channel_names else name for index, name in enumerate(names)
    )
    if channel is None:
        if (index := obvious_channel(image)) is None:
            raise InputError(f"The image has {len(names)} channels; choose one of {listing}.")
        return index
    word = str(channel).strip().casefold()
    by_name = [index for index, name in enumerate(names) if name.casefold() == word]
    if isinstance(channel, str) and len(by_name) == 1:
        return by_name[0]
    if word.isdecimal() and int(word) < len(names):
        return int(word)
    raise InputError(f"There is no channel {channel!r}; choose one of {listing}.")
