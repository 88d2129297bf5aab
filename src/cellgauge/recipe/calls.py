"""The one-line calls."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cellgauge.core.arrays import ArrayValue, IntArray, as_sliceable, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Image, Spacing, reordered, single_channel
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.core.reference import as_ids
from cellgauge.methods.external.function import Function
from cellgauge.recipe.cache import Memo, StageCache
from cellgauge.recipe.recipe import Recipe, is_mask
from cellgauge.recipe.resplit import split_mask
from cellgauge.recipe.stages import GIVEN_NUCLEI


def segment(
    image: Any,
    method: str | Function = "auto",
    split: str = "auto",
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    nuclei: Any = None,
    keep: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    **settings: Any,
) -> IntArray:
    """Find the cells in an image of bright cells on a dark background.

    Parameters
    ----------
    image : array_like, shape ([T,] [Z,] [C,] rows, columns)
        Any numeric array, lazy or not, or what :func:`read_image` returns.
    method : str or callable
        A method's name, or any function from a 2D array to labels, which are kept as they are.
    split : str
        The name of the splitter of touching cells.
    axes : str, optional
        A letter per axis, from ``TZCYX``, where the image does not say.
    spacing : float or sequence of float, optional
        The pixel size along (Z,) Y and X. Only the z step's ratio to it affects the cells.
    channel : int or str, optional
        The channel to segment, by index or name.
    nuclei : int, str or array_like, optional
        The nuclear channel, or any tool's mask of nuclei. Each nucleus then grows into a whole
        cell with its id: through ``channel``, or without one into a ring. ``Recipe.apply`` returns
        the nuclei too.
    keep : mapping, optional
        Drops objects outside the range of any column of :func:`measure`, as in
        ``{"area": (50, None), "circularity": (0.6, 1)}``.
    progress, cancel : callable, optional
        ``progress(fraction)`` is told how far the work is; once ``cancel()`` returns True the call
        raises :class:`Cancelled`.
    **settings
        Such as ``diameter=30`` or ``k=4``.

    Returns
    -------
    labels : ndarray of int32, shape ([T,] [Z,] rows, columns)
        0 for background, and cells numbered from 1 in each frame. The axes are in the image's
        order, less its channels.
    """
    nuclear_channel = GIVEN_NUCLEI if is_mask(nuclei) else nuclei
    recipe = Recipe.create(method, split, nuclei=nuclear_channel, keep=keep, **settings)
    return recipe.run(
        image,
        axes=axes,
        spacing=spacing,
        channel=channel,
        nuclei=nuclei,
        progress=progress,
        cancel=cancel,
    )


def split(
    mask: Any,
    image: Any = None,
    splitter: str = "auto",
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    **settings: Any,
) -> IntArray:
    """Cut the clumps of any tool's mask into single cells. No foreground is lost or gained.

    Parameters
    ----------
    mask : array_like of bool or whole numbers, shape ([T,] [Z,] rows, columns)
        A binary mask or labels.
    image : array_like, optional
        The image under the mask. Without one, cuts follow the shapes alone. Three unnamed axes
        that it shares with the mask are a volume.
    splitter : str
        The splitter's name.
    **settings
        The splitter's settings, and ``diameter``. See :func:`segment` for the other arguments.

    Returns
    -------
    labels : ndarray of int
        A binary mask's cells are numbered from 1. Labels keep their ids: a clump's stays with its
        largest piece, and the other pieces get new ones.
    """
    recipe = _splitting_recipe(splitter, settings)
    given = as_ids(mask)
    source = as_sliceable(given > 0 if image is None else image, "The image")
    own_axes = (value.axes for value in (source, mask) if isinstance(value, ArrayValue))
    axes = axes or next((each for each in own_axes if len(each or "") == source.ndim), None)
    if axes is None and tuple(source.shape) == given.shape:
        axes = "TZYX"[-given.ndim :]  # A mask has no channels, so neither has its image.
    if spacing is None and image is None and isinstance(mask, ArrayValue):
        source = Image(source, axes, mask.spacing)
    picture = single_channel(source, axes, spacing, channel)
    standard = str(picture.axes)
    order = "".join(axis for axis in (axes or standard).upper() if axis in standard)
    ids = reordered(given, order, standard) if given.ndim == len(order) else given
    if picture.shape != ids.shape:
        raise InputError(
            f"The mask is {format_shape(given.shape)} but the image is "
            f"{format_shape(source.shape)}."
        )
    if isinstance(picture.data, np.ndarray) and picture.data.min() == picture.data.max():
        picture = single_channel(ids > 0, picture.axes, picture.spacing)
    with monitored(progress, cancel):
        cells = split_mask(recipe, ids, picture, Memo(StageCache(0), image))
    return reordered(cells, standard, order)


def _splitting_recipe(splitter: str, settings: dict[str, Any]) -> Recipe:
    # ``segment`` calls the splitter "split", and a splitter is the method of this call.
    splitter = settings.pop("split", settings.pop("method", splitter))
    recipe = Recipe.create(split=splitter, **settings)
    common = recipe.common
    changes = {"edge": common.edge, "min_area": common.min_area, "drop_border": common.drop_border}
    for name, value in (
        changes | {"keep": recipe.keep, "nuclei": recipe.nuclei is not None}
    ).items():
        if value:
            raise InputError(f"Splitting only relabels, so {name} does not apply to it.")
    return recipe
