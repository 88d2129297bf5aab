"""An image file's contents, before they are taken as intensities or as labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from cellgauge.core.arrays import Array


@dataclass(frozen=True, eq=False)
class RawImageFile:
    """Pixels as a file holds them.

    Attributes
    ----------
    axes
        A letter per axis. ``S`` holds a pixel's colours, and ``Q`` is an axis with no name.
    has_alpha
        Whether the last colour is opacity.
    palette
        The (n, 3) colours for which ``data`` holds indices.
    metadata
        What :mod:`cellgauge.io.reference_metadata` saved, if cellgauge wrote the file.
    """

    data: Array
    axes: str
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    has_alpha: bool = False
    palette: Array | None = None
    metadata: str | None = None
    is_lossy: bool = False


def placeholder(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Stand in for pixels that were not read, in no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)
