"""Pixels that hold no data: NaN, infinity, and the blank areas that stitching leaves."""

import math

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, Box
from cellgauge.imaging.components import label

#: Statistics come from a grid of about this many pixels.
_GRID_PIXELS = 20_000
#: Padding's outline has fewer corners than this per step; a cell's has about 0.6.
_MAX_CORNERS_PER_STEP = 0.15


def grid_step(raw: Array) -> int:
    """Return the stride that thins a plane down to the grid on which statistics are taken."""
    return max(1, round(math.sqrt(raw.size / _GRID_PIXELS)))


def has_data(raw: Array, padding: float | None) -> BoolArray:
    """Mark the pixels that are finite and not padding."""
    finite = np.isfinite(raw)
    return finite if padding is None else finite & (raw != padding)


def find_padding(grid: Array) -> float | None:
    """Return the value that pads a stitched image, if any, from a grid of its pixels.

    Padding is the lowest or highest value, lying beside a few large pieces of a noisy picture.
    A background that was clipped or cleared to zero surrounds many small things instead.
    """
    grid = np.ascontiguousarray(grid)
    finite = np.isfinite(grid)
    if not finite.any():
        return None
    values = grid if finite.all() else grid[finite]
    for value, is_padding in ((values.min(), _pads_dark), (values.max(), _pads_bright)):
        blank = grid == value
        if np.count_nonzero(blank) < 0.003 * blank.size:
            continue
        picture = finite & ~blank
        if _is_noisy(grid, picture) and is_padding(grid, blank, picture):
            return float(value)
    return None


def data_box(raw: Array, padding: float | None) -> Box:
    """Return the smallest box that holds all of a plane's data; the whole plane if it has none."""
    sides = (raw[0], raw[-1], raw[:, 0], raw[:, -1])
    if not all(has_data(side, padding).any() for side in sides):
        return _box_around(has_data(raw, padding))
    # A frame may have a value that the picture has too, such as 0 or 255.
    flat = next((side[0] for side in sides if (side == side[0]).all()), None)
    if flat is not None and _is_framed(raw, box := _box_around(raw != flat), flat):
        return box
    return tuple(slice(0, size) for size in raw.shape)


def _pads_dark(grid: Array, blank: BoolArray, picture: BoolArray) -> bool:
    share, values = picture.mean(), grid[picture].astype(float)
    is_rectangular = _is_rectangular(blank)
    if not is_rectangular:
        # A rotated or round field: the blank must lie well below the picture's own background.
        lowest, low = np.sort(values)[[len(values) // 500, len(values) // 4]]
        if share < 0.4 or not lowest - float(grid[blank][0]) > 2 * (low - lowest) > 0:
            return False
    areas = np.bincount(label(picture)[picture])
    if areas[areas > 0.05 * areas.sum()].sum() < 0.9 * areas.sum():
        return False
    is_large = share > (0.15 if areas.max() > 0.9 * areas.sum() else 0.6)
    return bool(is_rectangular and is_large) or _has_own_background(values)


def _pads_bright(grid: Array, blank: BoolArray, picture: BoolArray) -> bool:
    """Tell padding from saturated cells, which are round and fade into the picture."""
    if blank[1:-1, 1:-1].sum() == blank.sum():
        return False
    values = grid[picture].astype(float)
    is_apart = float(grid[blank][0]) - values.max() > np.ptp(values)
    return bool(is_apart) and _is_rectangular(blank) and _has_own_background(values)


def _is_framed(raw: Array, box: Box, flat: float) -> bool:
    """Tell whether a whole picture starts abruptly at the box's sides; cells would taper."""
    inner = raw[box]
    sides = (inner[0], inner[-1], inner[:, 0], inner[:, -1])
    if min(np.mean(side != flat) for side in sides) < 0.3:
        return False
    grid = inner[:: grid_step(inner), :: grid_step(inner)]
    picture = has_data(grid, flat)
    return _is_noisy(grid, picture) and _has_own_background(grid[picture].astype(float))


def _is_noisy(grid: Array, picture: BoolArray) -> bool:
    pairs = picture[:, 1:] & picture[:, :-1]
    return bool(np.count_nonzero((grid[:, 1:] != grid[:, :-1]) & pairs) > 0.25 * pairs.sum())


def _is_rectangular(blank: BoolArray) -> bool:
    in_window = blank[:-1, :-1].astype(np.uint8) + blank[1:, :-1] + blank[:-1, 1:] + blank[1:, 1:]
    corners, steps = np.count_nonzero(in_window % 2), np.count_nonzero(in_window == 2)
    return bool(corners < _MAX_CORNERS_PER_STEP * steps)


def _has_own_background(values: Array) -> bool:
    """Tell whether many values crowd at the low end with brighter ones far above, as cells do."""
    low, usual, high = np.quantile(values, [0.05, 0.35, 0.998])
    return bool(high - usual > 8 * (usual - low))


def _box_around(marked: BoolArray) -> Box:
    if not marked.any():
        return tuple(slice(0, size) for size in marked.shape)
    spans = (np.flatnonzero(marked.any(axis=axis)) for axis in (1, 0))
    return tuple(slice(int(span[0]), int(span[-1]) + 1) for span in spans)
