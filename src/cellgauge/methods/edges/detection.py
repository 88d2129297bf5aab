"""Canny's edge detector: ridges of the gradient's magnitude, linked by hysteresis."""

from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel, vector_kernel

#: tan 22.5°, where one of the four directions gives way to the next.
_SECTOR = 0.41421356


class Ridges(NamedTuple):
    """Pixels that are steeper than their neighbours up and down the slope.

    ``levels`` is the intensity at the steepest point, which may lie between pixels.
    """

    rows: IntArray
    columns: IntArray
    slopes: FloatArray
    levels: FloatArray


def find_ridges(smooth: FloatArray, least_slope: float) -> Ridges:
    """Suppress all but the maxima of the gradient, in intensity per pixel, along its direction."""
    padded = np.pad(smooth, 1, mode="edge")
    slopes = np.zeros_like(padded)
    _gradient_magnitude(padded, slopes)
    rows, columns = np.divmod(np.flatnonzero(slopes[1:-1, 1:-1] > least_slope), smooth.shape[1])
    levels = np.full(len(rows), np.nan, np.float32)
    _levels_of_maxima(padded, slopes, rows, columns, levels)
    kept = np.flatnonzero(~np.isnan(levels))
    rows, columns = rows[kept], columns[kept]
    return Ridges(rows, columns, slopes[rows + 1, columns + 1], levels[kept])


def hysteresis(ridges: Ridges, shape: tuple[int, ...], low: float, high: float) -> Ridges:
    """Keep the ridges above ``low`` that are 8-connected to one above ``high``."""
    weak = ridges.slopes >= low
    stride = shape[1] + 2
    places = (ridges.rows + 1) * stride + ridges.columns + 1
    unreached = np.zeros((shape[0] + 2) * stride, np.bool_)
    unreached[places[weak]] = True
    strong = places[weak & (ridges.slopes >= high)]
    _follow(unreached, stride, np.resize(strong, len(places)), len(strong))
    kept = weak & ~unreached[places]
    return Ridges._make(each[kept] for each in ridges)


@vector_kernel
def _gradient_magnitude(padded: FloatArray, slopes: FloatArray) -> None:
    for row in range(padded.shape[0] - 2):
        for column in range(padded.shape[1] - 2):
            down = padded[row + 2, column + 1] - padded[row, column + 1]
            right = padded[row + 1, column + 2] - padded[row + 1, column]
            slopes[row + 1, column + 1] = np.float32(0.5) * np.sqrt(down * down + right * right)


@kernel
def _levels_of_maxima(
    padded: FloatArray, slopes: FloatArray, rows: IntArray, columns: IntArray, levels: FloatArray
) -> None:
    for index in range(len(rows)):
        row, column = rows[index] + 1, columns[index] + 1
        down = padded[row + 1, column] - padded[row - 1, column]
        right = padded[row, column + 1] - padded[row, column - 1]
        row_step = (down > _SECTOR * abs(right)) - (-down > _SECTOR * abs(right))
        column_step = (right > _SECTOR * abs(down)) - (-right > _SECTOR * abs(down))
        ahead, behind = (
            (row + row_step, column + column_step),
            (row - row_step, column - column_step),
        )
        rise, fall = slopes[row, column] - slopes[behind], slopes[row, column] - slopes[ahead]
        if rise > 0 and fall >= 0:
            offset = (rise - fall) / (2 * (rise + fall))  # The top of a parabola through the three.
            levels[index] = padded[row, column] + offset * (padded[ahead] - padded[behind]) / 2


@kernel
def _follow(unreached: BoolArray, stride: int, stack: IntArray, size: int) -> None:
    for index in range(size):
        unreached[stack[index]] = False
    while size:
        size -= 1
        here = stack[size]
        for middle in range(here - stride, here + stride + 1, stride):
            for there in range(middle - 1, middle + 2):
                if unreached[there]:
                    unreached[there] = False
                    stack[size] = there
                    size += 1
