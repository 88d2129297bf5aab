"""Gaussian smoothing of a plane, several times as fast as SciPy's for short kernels."""

import numpy as np

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.imaging.kernels import vector_kernel


def gaussian(values: Array, sigma: float) -> FloatArray:
    """Smooth a 2D array as float32, repeating its border and cutting the kernel at 3σ."""
    values = np.ascontiguousarray(values, dtype=np.float32)
    offsets = np.arange(int(3 * sigma + 0.5) + 1)
    if len(offsets) == 1:
        return values
    taps = np.exp(-0.5 * (offsets / sigma) ** 2)
    smooth = np.empty_like(values)
    _convolve(values, (taps / (2 * taps.sum() - 1)).astype(np.float32), smooth)
    return smooth


@vector_kernel
def _convolve(values: FloatArray, taps: FloatArray, smooth: FloatArray) -> None:
    height, width = values.shape
    radius = len(taps) - 1
    padded = np.empty(width + 2 * radius, np.float32)
    line = padded[radius:]
    for row in range(height):
        result = smooth[row]
        for column in range(width):
            line[column] = taps[0] * values[row, column]
        for offset in range(1, radius + 1):
            above, below = values[max(row - offset, 0)], values[min(row + offset, height - 1)]
            tap = taps[offset]
            for column in range(width):
                line[column] += tap * (above[column] + below[column])
        for offset in range(radius):
            padded[offset], line[width + offset] = line[0], line[width - 1]
        for column in range(width):
            result[column] = taps[0] * line[column]
        for offset in range(1, radius + 1):
            left, right = padded[radius - offset :], padded[radius + offset :]
            tap = taps[offset]
            for column in range(width):
                result[column] += tap * (left[column] + right[column])
