"""Linear resampling by any factor, which averages when it shrinks."""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel, vector_kernel


def resample(
    pixels: FloatArray, shape: tuple[int, ...], step: float, corner: tuple[float, ...] = (0.0, 0.0)
) -> FloatArray:
    """Sample a plane on a grid of this shape, whose pixels are ``step`` old pixels wide.

    ``corner`` is the new grid's top left corner, measured from the old one's in old pixels.
    """
    rows = _taps(pixels.shape[0], shape[0], step, corner[0])
    columns = _taps(pixels.shape[1], shape[1], step, corner[1])
    # Only the pass over rows vectorises, so it gets the larger array.
    if step > 1:
        return _mix_columns(_mix_rows(pixels, *rows), *columns)
    return _mix_rows(_mix_columns(pixels, *columns), *rows)


@kernel
def _taps(size: int, count: int, step: float, start: float) -> tuple[IntArray, FloatArray]:
    radius = max(step, 1.0)
    sources = np.empty((count, math.ceil(2 * radius)), np.uint32)
    weights = np.empty(sources.shape, np.float32)
    for index in range(count):
        centre = start + (index + 0.5) * step - 0.5
        first, total = math.floor(centre - radius) + 1, 0.0
        for tap in range(sources.shape[1]):
            sources[index, tap] = min(max(first + tap, 0), size - 1)
            weights[index, tap] = max(0.0, radius - abs(first + tap - centre))
            total += weights[index, tap]
        for tap in range(sources.shape[1]):
            weights[index, tap] /= total
    return sources, weights


@vector_kernel
def _mix_rows(pixels: FloatArray, sources: IntArray, weights: FloatArray) -> FloatArray:
    mixed = np.empty((len(sources), pixels.shape[1]), np.float32)
    for row in range(len(sources)):
        target = mixed[row]
        for column in range(len(target)):
            target[column] = 0
        for tap in range(sources.shape[1]):
            source, weight = pixels[sources[row, tap]], weights[row, tap]
            for column in range(len(target)):
                target[column] += weight * source[column]
    return mixed


@kernel
def _mix_columns(pixels: FloatArray, sources: IntArray, weights: FloatArray) -> FloatArray:
    mixed = np.empty((len(pixels), len(sources)), np.float32)
    for row in range(len(pixels)):
        source, target = pixels[row], mixed[row]
        for column in range(len(target)):
            target[column] = weights[column, 0] * source[sources[column, 0]]
        for tap in range(1, sources.shape[1]):
            for column in range(len(target)):
                target[column] += weights[column, tap] * source[sources[column, tap]]
    return mixed
