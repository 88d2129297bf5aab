"""Convolutions over planes with many channels."""

import math
from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import kernel, vector_kernel
from cellgauge.imaging.threads import over_row_bands
from cellgauge.network.simd import CHANNELS, PIXELS, add_products, start_sums, store_sums

#: Multiply-adds that take about as long as one pixel of a simple filter.
_PRODUCTS_PER_PIXEL = 150
_CACHE_LINE = 64


class Arena:
    """One block of memory from which a run's arrays are cut.

    The allocator recycles a single large block, whereas it hands many smaller ones back to the
    system, and faulting those in again takes half as long as the network itself.
    """

    def __init__(self, size: int) -> None:
        self._free = np.empty(size, np.float32)

    def take(self, shape: tuple[int, ...]) -> FloatArray:
        """Cut an array in which no vector of 16 straddles two cache lines; grow if need be."""
        size = math.prod(shape)
        if len(self._free) < size + CHANNELS:
            self._free = np.empty(size + CHANNELS, np.float32)
        start = -self._free.ctypes.data % _CACHE_LINE // self._free.itemsize
        taken, self._free = self._free[start : start + size], self._free[start + size :]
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
        framed = arena.take((rows + 3, columns + 2 * PIXELS + 2, channels))
        framed[0] = framed[rows + 1 :] = framed[:, 0] = framed[:, columns + 1 :] = 0
        return cls(framed, rows, columns)

    @property
    def values(self) -> FloatArray:
        """A view of what lies inside the frame."""
        return self.framed[1 : self.rows + 1, 1 : self.columns + 1]

    def add_enlarged(self, coarse: Features) -> Self:
        """Add features of half the resolution in place, each to the four pixels that it covers."""
        _add_enlarged(self.framed, coarse.framed, self.rows, self.columns)
        return self


class Convolution:
    """A layer with zero padding, and a rectifier unless it is ``linear``.

    Parameters
    ----------
    weights
        (outputs, size, size, inputs), with a size of 1, 3 or 4 and a multiple of 16 outputs.
    bias
        (outputs,)
    stride
        1, or 2 to halve the resolution.
    """

    def __init__(self, weights: FloatArray, bias: FloatArray, stride: int, linear: bool) -> None:
        outputs, size, _, inputs = weights.shape
        by_group = weights.reshape(outputs // CHANNELS, CHANNELS, size, size * inputs)
        self._weights = Arena(0).take((outputs // CHANNELS, size, size * inputs, CHANNELS))
        self._weights[:] = by_group.transpose(0, 2, 3, 1)
        self._bias = bias.astype(np.float32)
        self._stride = stride
        self._floor = -math.inf if linear else 0.0

    def __call__(self, source: Features, arena: Arena) -> Features:
        """Apply the layer."""
        rows, columns = -(-source.rows // self._stride), -(-source.columns // self._stride)
        target = Features.empty(rows, columns, len(self._bias), arena)
        layer = self._weights, self._bias, self._stride, self._floor
        over_row_bands(
            lambda start, stop: _convolve(
                source.framed, target.framed, *layer, start, stop, columns
            ),
            (rows, columns * self._weights.size // _PRODUCTS_PER_PIXEL),
        )
        target.framed[:, columns + 1 : columns + PIXELS] = 0
        return target


@kernel
def _convolve(
    source: FloatArray,
    target: FloatArray,
    weights: FloatArray,
    bias: FloatArray,
    stride: int,
    floor: float,
    start: int,
    stop: int,
    columns: int,
) -> None:
    groups, size, taps, _ = weights.shape
    _, source_width, inputs = source.shape
    _, target_width, outputs = target.shape
    inset = 1 if size == 1 else 0
    for row in range(start, stop):
        for group in range(groups):
            for column in range(0, columns, PIXELS):
                sums = start_sums(bias, group * CHANNELS)
                for line in range(size):
                    corner = (row * stride + line + inset) * source_width + column * stride + inset
                    first_tap = (group * size + line) * taps
                    for tap in range(taps):
                        at, weight_at = corner * inputs + tap, (first_tap + tap) * CHANNELS
                        sums = add_products(sums, source, at, stride * inputs, weights, weight_at)
                pixel = (row + 1) * target_width + column + 1
                store_sums(sums, target, pixel * outputs + group * CHANNELS, outputs, floor)


@vector_kernel
def _add_enlarged(fine: FloatArray, coarse: FloatArray, rows: int, columns: int) -> None:
    for row in range(rows):
        target, source = fine[row + 1], coarse[row // 2 + 1]
        for column in range(columns):
            for channel in range(fine.shape[2]):
                target[column + 1, channel] += source[column // 2 + 1, channel]
