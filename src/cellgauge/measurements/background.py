"""The level that a channel has where there are no cells."""

import math

import numpy as np

from cellgauge.core.arrays import Array, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel

_BLOCK_SIDE = 4
#: About this many blocks are sampled from a frame.
_BLOCKS = 4000
#: Outside the cells lie their glow, debris and, around a ring, the rest of the cytoplasm. So only
#: this share of the blocks, the darkest, can be background. In a confluent field fewer still are:
#: those no more than this share of the way from the darkest percentile up to the cells' level.
_DARKEST, _NEAR_DARKEST = 0.15, 0.1


class Background:
    """Gathers small blocks outside the cells, band by band, and averages the darkest.

    Half of a block's pixels rank it and the other half give its level, so that choosing dark
    blocks does not choose dark noise.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._step = max(_BLOCK_SIDE, round(math.sqrt(math.prod(shape) / _BLOCKS)))
        self._blocks: list[FloatArray] = []

    def add(self, labels: IntArray, pixels: Array) -> None:
        """Sample one band."""
        self._blocks.append(_sample_blocks(labels, pixels, self._step))

    def level(self, in_cells: float) -> float:
        """Return the estimate, given the cells' mean level; NaN if they cover everything."""
        rank, level, is_flat = np.concatenate(self._blocks).T
        if not len(rank):
            return math.nan
        if _is_padding(rank, is_flat := is_flat > 0):
            rank, level = rank[~is_flat], level[~is_flat]
        ranked = np.sort(rank)
        lowest, low = ranked[len(rank) // 100], ranked[int(_DARKEST * len(rank))]
        limit = np.fmin(low, lowest + _NEAR_DARKEST * abs(in_cells - lowest))
        return float(level[rank <= limit].mean())


def _is_padding(levels: FloatArray, is_flat: Array) -> bool:
    """Tell whether the blocks of one value lie apart from all noisy ones, as stitching leaves them.

    A background that was clipped at zero has noisy blocks right above its flat ones.
    """
    if not 0 < is_flat.mean() < 0.9:
        return False
    noisy = np.sort(levels[~is_flat])
    lowest, low = noisy[len(noisy) // 100], noisy[len(noisy) // 4]
    return bool(lowest - np.median(levels[is_flat]) > 2 * (low - lowest) > 0)


@kernel
def _sample_blocks(labels: IntArray, pixels: Array, step: int) -> FloatArray:
    """Return a row per block: the means of its two chequered halves, and whether it is flat."""
    height, width = labels.shape
    blocks = np.empty(((height // step + 1) * (width // step + 1), 3))
    count = 0
    for top in range(0, height, step):
        for left in range(0, width, step):
            odd_pixels, odd_total, pixel_count, total = 0, 0.0, 0, 0.0
            low, high = np.inf, -np.inf
            for row in range(top, min(top + _BLOCK_SIDE, height)):
                for column in range(left, min(left + _BLOCK_SIDE, width)):
                    value = pixels[row, column]
                    if labels[row, column] == 0 and np.isfinite(value):
                        is_odd = (row + column) & 1
                        odd_pixels, odd_total = odd_pixels + is_odd, odd_total + is_odd * value
                        pixel_count, total = pixel_count + 1, total + value
                        low, high = min(low, value), max(high, value)
            if 0 < odd_pixels < pixel_count:
                blocks[count, 0] = odd_total / odd_pixels
                blocks[count, 1] = (total - odd_total) / (pixel_count - odd_pixels)
                blocks[count, 2] = low == high and pixel_count >= _BLOCK_SIDE
                count += 1
    return blocks[:count]
