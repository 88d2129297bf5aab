"""To a grid that is coarser by a whole factor, and back."""

import numpy as np

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.imaging.kernels import vector_kernel


def shrink(values: Array, factor: int) -> FloatArray:
    """Average a 2D array over square blocks, as float32; the last blocks may be smaller."""
    values = np.ascontiguousarray(values, dtype=np.float32)
    if factor == 1:
        return values
    means = np.empty([-(-size // factor) for size in values.shape], np.float32)
    _block_means(values, factor, means)
    return means


def enlarge(
    values: Array, factor: int, shape: tuple[int, ...], out: FloatArray | None = None
) -> FloatArray:
    """Undo :func:`shrink` by interpolating linearly between the blocks' centres."""
    values = np.ascontiguousarray(values, dtype=np.float32)
    if out is None:
        if factor == 1:
            return values
        out = np.empty(shape, np.float32)
    _interpolate(values, factor, out)
    return out


@vector_kernel
def _block_means(values: FloatArray, factor: int, means: FloatArray) -> None:
    height, width = values.shape
    sums = np.empty(width, np.float32)
    for block_row in range(means.shape[0]):
        top, bottom = block_row * factor, min((block_row + 1) * factor, height)
        for column in range(width):
            sums[column] = 0
        for row in range(top, bottom):
            for column in range(width):
                sums[column] += values[row, column]
        for block in range(means.shape[1]):
            left, right = block * factor, min((block + 1) * factor, width)
            total = np.float32(0)
            for column in range(left, right):
                total += sums[np.uint64(column)]
            means[block_row, block] = total / np.float32((bottom - top) * (right - left))


@vector_kernel
def _interpolate(values: FloatArray, factor: int, fine: FloatArray) -> None:
    height, width = fine.shape
    lefts, rights = np.empty(width, np.uint32), np.empty(width, np.uint32)
    shares = np.empty(width, np.float32)
    for column in range(width):
        lefts[column], rights[column], shares[column] = _between(column, factor, values.shape[1])
    wide = np.empty((2, width), np.float32)  # The last two rows of blocks, at the full width.
    widened = -1
    for row in range(height):
        top, bottom, share = _between(row, factor, values.shape[0])
        while widened < bottom:
            widened += 1
            blocks, line = values[widened], wide[widened % 2]
            for column in range(width):
                left, right = blocks[lefts[column]], blocks[rights[column]]
                line[column] = left + shares[column] * (right - left)
        above, below, result = wide[top % 2], wide[bottom % 2], fine[row]
        for column in range(width):
            result[column] = above[column] + share * (below[column] - above[column])


@vector_kernel
def _between(index: int, factor: int, blocks: int) -> tuple[int, int, np.float32]:
    position = max((index + 0.5) / factor - 0.5, 0.0)
    before = int(position)
    return before, min(before + 1, blocks - 1), np.float32(position - before)
