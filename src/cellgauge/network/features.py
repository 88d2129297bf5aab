"""The arrays that pass between the network's layers."""

import math
from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.network.simd import BLOCK

#: In float32 values.
_CACHE_LINE = 16


def aligned_empty(size: int) -> FloatArray:
    """Allocate float32 values that start on a cache line, so that no vector straddles two."""
    values = np.empty(size + _CACHE_LINE, np.float32)
    start = -values.ctypes.data // values.itemsize % _CACHE_LINE
    return values[start : start + size]


class Arena:
    """One block of memory from which a pass's arrays are cut.

    The allocator recycles a single large block, whereas it hands many smaller ones back to the
    system, and faulting those in again takes half as long as the network itself.
    """

    def __init__(self, size: int = 0) -> None:
        self._free = aligned_empty(size)
        self._released: dict[tuple[int, ...], FloatArray] = {}

    def release(self, array: FloatArray) -> None:
        """Let the next array of this shape reuse the memory, which is still in the cache."""
        self._released[array.shape] = array

    def take(self, shape: tuple[int, ...]) -> FloatArray:
        """Cut an aligned array, or allocate one if the block is used up."""
        if shape in self._released:
            return self._released.pop(shape)
        size = math.prod(shape)
        if len(self._free) < size:
            return aligned_empty(size).reshape(shape)
        taken, self._free = self._free[:size], self._free[size + -size % _CACHE_LINE :]
        return taken.reshape(shape)


class Features(NamedTuple):
    """A (rows, columns, channels) array inside a frame of zeros.

    The frame is one pixel wide, and wider on the right, so that kernels need no bounds checks.
    """

    framed: FloatArray
    rows: int
    columns: int

    @classmethod
    def empty(cls, rows: int, columns: int, channels: int, arena: Arena) -> Self:
        """Allocate features whose values are not yet set."""
        framed = arena.take((rows + 2, columns + 2 * BLOCK, channels))
        _clear_frame(framed, columns)
        return cls(framed, rows, columns)

    @classmethod
    def of(cls, values: FloatArray, arena: Arena) -> Self:
        """Copy values into a frame."""
        rows, columns, channels = values.shape
        features = cls.empty(rows, columns, channels, arena)
        features.values[:] = values
        return features

    @property
    def values(self) -> FloatArray:
        """A view of what lies inside the frame."""
        return self.framed[1 : self.rows + 1, 1 : self.columns + 1]

    @property
    def channels(self) -> int:
        """The number of values per pixel."""
        return self.framed.shape[2]

    def plus_enlarged(self, coarse: Features, target: Features) -> Features:
        """Add features of half the resolution, each to the four pixels that it covers."""
        _add_enlarged(self.framed, coarse.framed, target.framed, self.rows, self.columns)
        return target

    def block_sums(self, arena: Arena) -> Features:
        """Sum each 2×2 block, which is the gradient of enlarging."""
        sums = Features.empty(self.rows // 2, self.columns // 2, self.channels, arena)
        _sum_blocks(self.framed, sums.framed, sums.rows, sums.columns)
        return sums


@vector_kernel
def _clear_frame(framed: FloatArray, columns: int) -> None:
    channels = framed.shape[2]
    for row in range(len(framed)):
        line = framed[row].reshape(-1)
        line[:channels] = 0
        line[(columns + 1) * channels if 0 < row < len(framed) - 1 else 0 :] = 0


@vector_kernel
def _add_enlarged(
    fine: FloatArray, coarse: FloatArray, target: FloatArray, rows: int, columns: int
) -> None:
    for row in range(rows):
        for column in range(columns):
            total, added = target[row + 1, column + 1], coarse[row // 2 + 1, column // 2 + 1]
            own = fine[row + 1, column + 1]
            for channel in range(len(total)):
                total[channel] = own[channel] + added[channel]


@vector_kernel
def _sum_blocks(fine: FloatArray, sums: FloatArray, rows: int, columns: int) -> None:
    for row in range(rows):
        upper, lower = fine[2 * row + 1], fine[2 * row + 2]
        for column in range(columns):
            total, left, right = sums[row + 1, column + 1], 2 * column + 1, 2 * column + 2
            for at in range(len(total)):
                total[at] = upper[left, at] + upper[right, at] + lower[left, at] + lower[right, at]
