"""The one-line calls."""

from typing import Any

import numpy as np

from cellgauge.core.arrays import IntArray, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Spacing, single_channel
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.core.reference import as_ids
from cellgauge.recipe.cache import Memo, StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.recipe.resplit import split_mask


def segment(
    image: Any,
    method: str = "auto",
    split: str = "auto",
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    **settings: Any,
) -> IntArray:
    """Find the cells in an image of bright cells on a dark background.

    Parameters
    ----------
    image : array_like, shape ([T,] [Z,] [C,] rows, columns)
        Any numeric array, lazy or not, or what :func:`read_image` returns.
    method, split : str
        The names of the method and of the splitter of touching cells.
    axes : str, optional
        A letter per axis, from ``TZCYX``, where the image does not say.
    spacing : float or sequence of float, optional
        The pixel size along (Z,) Y and X. Only the z step's ratio to it affects the cells.
    channel : int or str, optional
        The channel to segment, by index or name.
    progress, cancel : callable, optional
        ``progress(fraction)`` is told how far the work is; once ``cancel()`` returns True the call
        raises :class:`Cancelled`.
    **settings
        Such as ``diameter=30`` or ``k=4``.

    Returns
    -------
    labels : ndarray of int32, shape ([T,] [Z,] rows, columns)
        0 for background, and cells numbered from 1 in each frame.
    """
    return Recipe.create(method, split, **settings).run(
        image, axes=axes, spacing=spacing, channel=channel, progress=progress, cancel=cancel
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
        The image under the mask. Without one, cuts follow the shapes alone.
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
    recipe = Recipe.create(split=splitter, **settings)
    defaults = Recipe.create(split=splitter).settings
    for name, value in recipe.settings.items():
        if value != defaults[name] and not name.startswith(("split.", "diameter", "log")):
            raise InputError(f"Splitting only relabels, so {name} does not apply to it.")
    ids = as_ids(mask)
    picture = single_channel(ids > 0 if image is None else image, axes, spacing, channel)
    if picture.shape != ids.shape:
        raise InputError(
            f"The mask is {format_shape(ids.shape)} but the image is {format_shape(picture.shape)}."
        )
    if isinstance(picture.data, np.ndarray) and picture.data.min() == picture.data.max():
        picture = single_channel(ids > 0, picture.axes, picture.spacing)
    with monitored(progress, cancel):
        return split_mask(recipe, ids, picture, Memo(StageCache(0), image))
