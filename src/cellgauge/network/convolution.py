"""A convolution over planes with many channels, and its gradients."""

import math
from functools import cached_property

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import kernel, vector_kernel
from cellgauge.imaging.threads import over_row_bands
from cellgauge.network.features import Arena, Features
from cellgauge.network.simd import BLOCK, LANES, add_products, load_sums, store_sums

#: Multiply-adds that take about as long as one pixel of a simple filter.
_PRODUCTS_PER_PIXEL = 150
#: The weights' gradient goes through this many pixels at a time, which stay in the first cache.
_PIXELS_IN_CACHE = 128


class Convolution:
    """A layer with zero padding, and a rectifier unless it is ``linear``.

    Parameters
    ----------
    weights
        float32 (size, size, inputs, outputs), with a multiple of 32 outputs. A size of 1 or 3
        keeps the resolution, and 2 or 4 halves it.
    bias
        float32 (outputs,)
    """

    def __init__(self, weights: FloatArray, bias: FloatArray, linear: bool) -> None:
        self.weights, self.bias, self.linear = weights, bias, linear
        self.stride = 2 - len(weights) % 2

    def __call__(self, source: Features, arena: Arena) -> Features:
        """Apply the layer."""
        rows, columns = source.rows // self.stride, source.columns // self.stride
        target = Features.empty(rows, columns, len(self.bias), arena)
        layer = self.weights, self.bias, self.stride, -math.inf if self.linear else 0.0
        over_row_bands(
            lambda start, stop: _convolve(
                source.framed, target.framed, *layer, start, stop, columns
            ),
            (rows, columns * self.weights.size // _PRODUCTS_PER_PIXEL),
        )
        return target

    def empty_gradients(self) -> tuple[FloatArray, FloatArray]:
        """Return zeroed sums for :meth:`add_gradients`; each line has room for whole blocks."""
        size, _, inputs, outputs = self.weights.shape
        by_weight = Arena().take((size, math.ceil(size * inputs / BLOCK) * BLOCK, outputs))
        by_weight[:] = 0
        return by_weight, np.zeros_like(self.bias)

    def add_gradients(
        self, source: Features, output: Features, slope: Features, sums: tuple[FloatArray, ...]
    ) -> None:
        """Add the loss's gradients by the weights and the bias to ``sums``.

        ``slope`` is its gradient by ``output``, and becomes that from before the rectifier.
        """
        _through_rectifier(slope.framed, output.framed, self.linear, sums[1], slope.columns)
        _correlate(source.framed, slope.framed, sums[0], self.stride, slope.columns)

    def source_gradient(self, slope: Features, earlier: Features | None, arena: Arena) -> Features:
        """Return the gradient by the layer's source.

        A halving layer of size 2 adds it to ``earlier``, which came through a skip connection.
        """
        gradient = self._transposed(slope, arena)
        if earlier is None:
            return gradient
        _add_unfolded(earlier.framed, gradient.framed, slope.rows, slope.columns)
        return earlier

    @cached_property
    def _transposed(self) -> Convolution:
        if self.stride == 1:
            turned = self.weights[::-1, ::-1].swapaxes(2, 3)
        else:
            turned = self.weights.reshape(1, 1, -1, len(self.bias)).swapaxes(2, 3)
        weights = Arena().take(turned.shape)
        weights[:] = turned
        return Convolution(weights, np.zeros(turned.shape[3], np.float32), linear=True)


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
    size, _, inputs, outputs = weights.shape
    source_width, target_width, taps = source.shape[1], target.shape[1], size * inputs
    inset = 1 if size < 3 else 0
    for row in range(start, stop):
        for first in range(0, outputs, LANES):
            for column in range(0, columns, BLOCK):
                sums = load_sums(bias, first, 0)
                for line in range(size):
                    corner = (row * stride + line + inset) * source_width + column * stride + inset
                    at, weight_at = corner * inputs, line * taps * outputs + first
                    for tap in range(taps):
                        sums = add_products(
                            sums, source, at + tap, stride * inputs, weights, weight_at
                        )
                        weight_at += outputs
                pixel = (row + 1) * target_width + column + 1
                store_sums(sums, target, pixel * outputs + first, outputs, floor)
        target[row + 1, columns + 1 : columns + 1 + -columns % BLOCK] = 0


@kernel
def _correlate(
    source: FloatArray, slope: FloatArray, by_weight: FloatArray, stride: int, columns: int
) -> None:
    """Add Σ source[pixel + tap] · slope[pixel] over the pixels to each tap's gradient."""
    size, taps, outputs = by_weight.shape
    _, source_width, inputs = source.shape
    rows, inset = len(slope) - 2, 1 if size < 3 else 0
    band = max(_PIXELS_IN_CACHE // columns, 1)
    for top in range(0, rows, band):
        for first in range(0, outputs, LANES):
            for line in range(size):
                for tap in range(0, taps, BLOCK):
                    weight_at = (line * taps + tap) * outputs + first
                    sums = load_sums(by_weight, weight_at, outputs)
                    for row in range(top, min(top + band, rows)):
                        at = ((row * stride + line + inset) * source_width + inset) * inputs + tap
                        slope_at = ((row + 1) * slope.shape[1] + 1) * outputs + first
                        for _ in range(columns):
                            sums = add_products(sums, source, at, 1, slope, slope_at)
                            at += stride * inputs
                            slope_at += outputs
                    store_sums(sums, by_weight, weight_at, outputs, -math.inf)


@vector_kernel
def _through_rectifier(
    slope: FloatArray, output: FloatArray, linear: bool, by_bias: FloatArray, columns: int
) -> None:
    channels = len(by_bias)
    totals = np.zeros(columns * channels, np.float32)
    for row in range(1, len(slope) - 1):
        line, values = slope[row, 1:].reshape(-1), output[row, 1:].reshape(-1)
        for at in range(len(totals)):
            passed = line[at] if linear or values[at] > 0 else np.float32(0)
            line[at] = passed
            totals[at] += passed
    for column in range(columns):
        for channel in range(channels):
            by_bias[channel] += totals[column * channels + channel]


@vector_kernel
def _add_unfolded(fine: FloatArray, folded: FloatArray, rows: int, columns: int) -> None:
    """Add each pixel's channels to the 2×2 block of pixels that they stand for."""
    pair = 2 * fine.shape[2]
    for row in range(2 * rows):
        line = fine[row + 1, 1:].reshape(-1)
        for column in range(columns):
            target, added = (
                line[column * pair :],
                folded[row // 2 + 1, column + 1, row % 2 * pair :],
            )
            for at in range(pair):
                target[at] += added[at]
