"""Pixels that hold no data: NaN, infinity, and the blank areas that stitching leaves."""

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, Box
from cellgauge.imaging.components import label

#: Padding's outline has fewer corners than this per step; a cell's has about 0.6.
_MAX_CORNERS_PER_STEP = 0.15


def has_data(raw: Array, padding: float | None) -> BoolArray:
    """Mark the pixels that are finite and not padding."""
    finite = np.isfinite(raw)
    return finite if padding is None else finite & (raw != padding)


def find_padding(grid: Array) -> float | None:
    """Return the value that pads a stitched image, if any, from a grid of its pixels.

    Padding is the lowest value, lying in rectangles around one large, uneven picture. A background
    clipped to zero is ragged or rounded instead, and surrounds many small things.
    """
    finite = np.isfinite(grid)
    if not finite.any():
        return None
    lowest = grid[finite].min()
    blank = grid == lowest
    picture = finite & ~blank
    if blank.mean() < 0.003 or picture.mean() < 0.15:
        return None
    in_window = blank[:-1, :-1].astype(np.uint8) + blank[1:, :-1] + blank[:-1, 1:] + blank[1:, 1:]
    corners, steps = np.count_nonzero(in_window % 2), np.count_nonzero(in_window == 2)
    if corners >= _MAX_CORNERS_PER_STEP * steps:
        return None
    is_noisy = np.mean((grid[:, 1:] != grid[:, :-1])[picture[:, 1:]]) > 0.25
    is_whole = np.bincount(label(picture)[picture]).max() > 0.9 * picture.sum()
    return float(lowest) if is_noisy and is_whole else None


def data_box(raw: Array, padding: float | None) -> Box:
    """Return the smallest box that holds all of a plane's data; the whole plane if it has none."""
    sides = (raw[0], raw[-1], raw[:, 0], raw[:, -1])
    if not all(has_data(side, padding).any() for side in sides):
        usable = has_data(raw, padding)
        if usable.any():
            spans = (np.flatnonzero(usable.any(axis=axis)) for axis in (1, 0))
            return tuple(slice(int(span[0]), int(span[-1]) + 1) for span in spans)
    return tuple(slice(0, size) for size in raw.shape)
