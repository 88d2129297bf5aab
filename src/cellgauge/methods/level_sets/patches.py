"""The weighted image patch (Ji et al. 2012; Gharipour & Liew's eqs. 5 to 7)."""

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.methods.level_sets.solver import f32


def patch_moments(values: FloatArray, side: int, grey_levels: float) -> FloatArray:
    """Return Σκ·I and Σκ·I² over the patch around each pixel, with shape (2, rows, columns).

    The weights κ depend on the scale of intensity: one unit of ``values`` is ``grey_levels``
    levels of an 8-bit image. A cost that is quadratic in I needs no more of a patch than this.
    """
    moments = np.zeros((2, *values.shape), f32)
    padded = np.pad(values.astype(f32, copy=False), side // 2, mode="edge")
    _weigh_patches(padded, side, f32(grey_levels), *moments)
    return moments


@vector_kernel
def _weigh_patches(
    padded: FloatArray, side: int, grey_levels: float, first: FloatArray, second: FloatArray
) -> None:
    height, width = first.shape
    count = f32(side * side)
    scale = grey_levels * np.sqrt(count / (count - f32(1)))
    mean, variance, total = np.empty(width, f32), np.empty(width, f32), np.empty(width, f32)
    nearest, least = np.empty(width, f32), np.empty(width, f32)
    for row in range(height):
        for column in range(width):
            mean[column], variance[column], total[column], nearest[column] = 0, 0, 0, 1e30
        for member in range(side * side):
            line = padded[row + member // side, member % side :]
            for column in range(width):
                mean[column] += line[column] / count
        for member in range(side * side):
            line = padded[row + member // side, member % side :]
            for column in range(width):
                square = (line[column] - mean[column]) ** 2
                variance[column] += square / count
                nearest[column] = min(nearest[column], square)
        # Eq. 6 subtracts the mean deviation, which cancels in eq. 7; the least cannot overflow.
        for column in range(width):
            least[column] = np.sqrt(variance[column] + nearest[column])
        for member in range(side * side):
            line = padded[row + member // side, member % side :]
            for column in range(width):
                value = line[column]
                deviation = np.sqrt(variance[column] + (value - mean[column]) ** 2)  # Eq. 5.
                weight = _decay(scale * (deviation - least[column]))
                total[column] += weight
                first[row, column] += weight * value
                second[row, column] += weight * value * value
        for column in range(width):
            first[row, column] /= total[column]
            second[row, column] /= total[column]


@vector_kernel
def _decay(exponent: float) -> float:
    """Return exp(−exponent) to within 10⁻⁵, in arithmetic that vectorises as ``exp`` does not."""
    small = min(exponent, f32(16)) / f32(16)
    series = f32(1) - small * (
        f32(1) - small * (f32(1 / 2) - small * (f32(1 / 6) - small * f32(1 / 24)))
    )
    for _ in range(4):
        series *= series
    return series
