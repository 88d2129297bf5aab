"""The table of measurements: a row per cell."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from cellgauge.core.arrays import ArrayValue, IntArray, as_sliceable, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import (
    Channel,
    Image,
    Spacing,
    as_image,
    channel_index,
    channel_names,
    reordered,
    single_channel,
)
from cellgauge.core.progress import Cancel, Progress, monitored, steps
from cellgauge.core.reference import WHITES, as_ids
from cellgauge.measurements.columns import Columns, data_frame, stacked
from cellgauge.measurements.edges import measure_edges
from cellgauge.measurements.intensities import intensity_columns
from cellgauge.measurements.shapes import Shapes

if TYPE_CHECKING:
    import pandas as pd


def measure(
    labels: Any,
    image: Any = None,
    *,
    nuclei: Any = None,
    background: float | Mapping[Channel, float] | None = None,
    edge_channel: Channel | None = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> pd.DataFrame:
    """Measure the shape of every cell, and its intensity in every channel.

    Parameters
    ----------
    labels : array_like of bool or whole numbers, shape ([T,] [Z,] rows, columns)
        Any tool's mask. In a binary one, each connected piece is a cell.
    image : array_like, optional
        The image under the mask, with all its channels.
    nuclei : array_like, optional
        A mask of the nuclei, whose ids do not matter. The part of a cell that it covers is that
        cell's nucleus, and the rest is its cytoplasm.
    background : float or mapping, optional
        The level to subtract for the corrected columns and the ratio, for all channels or by
        channel. By default it is measured outside the cells, in each frame.
    edge_channel : int or str, optional
        Adds the column ``een``, measured in this channel. It takes longer than all the others.
    axes, spacing, progress, cancel
        As in :func:`segment`.

    Returns
    -------
    DataFrame
        A row per cell, in order of frame and label. Lengths and areas are in pixels, and also in
        physical units where the pixel size is known. With several channels, the names of the
        intensity columns end in the channel's, as in ``mean_intensity_DAPI``.

    Examples
    --------
    >>> table = measure([[1, 1, 1, 0, 0]], [[70, 40, 40, 10, 10]], nuclei=[[1, 0, 0, 0, 0]],
    ...                 background=10)
    >>> table[["area", "mean_intensity", "nucleus_cytoplasm_ratio"]].values.tolist()
    [[3.0, 50.0, 2.0]]
    """
    with monitored(progress, cancel):
        columns = measure_columns(
            labels,
            image,
            nuclei=nuclei,
            background=background,
            edge_channel=edge_channel,
            axes=axes,
            spacing=spacing,
        )
    return data_frame(columns)


def measure_columns(
    labels: Any,
    image: Any = None,
    *,
    nuclei: Any = None,
    background: float | Mapping[Channel, float] | None = None,
    edge_channel: Channel | None = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
) -> Columns:
    """Return the columns of :func:`measure` as plain arrays."""
    mask, picture = aligned(as_sliceable(labels, "The mask"), image, axes, spacing)
    order, standard = str(mask.axes), "".join(axis for axis in "TZYX" if axis in str(mask.axes))
    cells = reordered(mask.data, order, standard)
    if nuclei is not None:
        nuclei = as_sliceable(nuclei, "The mask of nuclei")
        if tuple(nuclei.shape) != mask.shape:
            raise InputError(
                f"The mask of nuclei is {format_shape(nuclei.shape)} but that of the cells is "
                f"{format_shape(mask.shape)}."
            )
        nuclei = reordered(nuclei, order, standard)
    channels, levels = _channels(picture), _backgrounds(picture, background)
    is_series = "T" in standard
    sizes = mask.spacing if len(mask.spacing or ()) == len(standard) - is_series else None
    tables = []
    for time in steps(list(np.ndindex(cells.shape[:is_series]))):
        shapes = cells_of(as_ids(_at(cells, time)))
        table = shapes.columns(sizes, mask.unit)
        lit = {ending: _at(data, time) for ending, data in channels.items()}
        if lit or nuclei is not None:
            table |= intensity_columns(shapes, _at(nuclei, time), lit, levels, sizes, mask.unit)
        if edge_channel is not None:
            if picture is None:
                raise InputError("Edges can be measured only in an image.")
            pixels = _at(single_channel(picture, channel=edge_channel).data, time)
            table["een"] = measure_edges(shapes, pixels)[2]
        tables.append({"frame": np.full(len(shapes.ids), *time)} | table if time else table)
    return stacked(tables)


def aligned(
    labels: Any, image: Any, axes: str | None, spacing: Spacing | None
) -> tuple[Image, Image | None]:
    """Give a mask and the image under it their axes and pixel size, each helping the other."""
    own = labels if isinstance(labels, ArrayValue) else Image(labels)
    own_axes = own.axes or "TZYX"[-own.ndim :]
    if image is None:
        source = Image(own.data, own_axes, own.spacing, own.unit)
        return as_image(source, axes and axes.upper().replace("C", ""), spacing), None
    image = as_sliceable(image, "The image")
    if not (axes or (isinstance(image, Image) and image.axes)):
        if image.ndim == own.ndim:
            axes = own_axes
        elif image.ndim == own.ndim + 1:
            places = [
                at
                for at in (image.ndim - 3, *range(image.ndim))
                if (*image.shape[:at], *image.shape[at + 1 :]) == own.shape
            ]
            axes = own_axes[: places[0]] + "C" + own_axes[places[0] :] if places else None
    picture = as_image(image, axes, spacing)
    if picture.spacing is None and own.spacing:
        picture = replace(picture, spacing=own.spacing, unit=own.unit)
    sizes = dict(zip(str(picture.axes), picture.shape, strict=True))
    sizes.pop("C", None)
    for order in (own.axes or "", "".join(sizes), "".join(a for a in "TZYX" if a in sizes)):
        if set(order) == set(sizes) and tuple(sizes[axis] for axis in order) == own.shape:
            return Image(own.data, order, picture.spacing, picture.unit), picture
    raise InputError(
        f"The mask is {format_shape(own.shape)} but the image is {format_shape(picture.shape)}."
    )


def _channels(image: Image | None) -> dict[str, Any]:
    """Return each channel's pixels by the ending of its columns' names."""
    if image is None:
        return {}
    return {
        ending: single_channel(image, channel=index).data
        for index, ending in enumerate(_endings(image))
    }


def _endings(image: Image) -> list[str]:
    names = channel_names(image)
    if len(names) == 1:
        return [""]
    return [
        f"_{name}" if names.count(name) == 1 else f"_{name}_{index}"
        for index, name in enumerate(names)
    ]


def _backgrounds(
    image: Image | None, given: float | Mapping[Channel, float] | None
) -> dict[str, float]:
    if image is None or given is None:
        return {}
    endings = _endings(image)
    try:
        if not isinstance(given, Mapping):
            return dict.fromkeys(endings, float(given))
        levels = {channel: float(level) for channel, level in given.items()}
    except TypeError, ValueError:
        raise InputError(
            f"background must be a number, or one by channel, not {given!r}."
        ) from None
    return {endings[channel_index(image, channel)]: level for channel, level in levels.items()}


def cells_of(labels: IntArray) -> Shapes:
    """Measure the ids of a frame, or the connected pieces of a binary one."""
    shapes = Shapes.of(labels)
    if len(shapes.ids) == 1 and shapes.ids[0] in (1, *WHITES):
        pieces, count = scipy.ndimage.label(labels)
        if count > 1:
            return Shapes.of(pieces)
    return shapes


def _at(array: Any, time: tuple[int, ...]) -> Any:
    return array[time] if time and array is not None else array
