"""What the network reads: an image's brightness, and its contrast with its surroundings."""

from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.resampling import resample
from cellgauge.network.convolution import Features

#: Brightness is logarithmic above this fraction of the range, so dim nuclei show beside bright.
_KNEE = 0.03
#: Nothing counts as more than this many times as bright as the bright level.
_CEILING = 8.0
#: Contrast is measured against blocks of this side, smoothed over about one diameter.
_BLOCK, _SMOOTHING_PASSES = 8, 10
#: Variation of the logarithm below this is not stretched.
_FLAT = 0.04


class Levels(NamedTuple):
    """The values of an image's background and of its bright nuclei."""

    dark: float
    bright: float

    @classmethod
    def of(cls, pixels: FloatArray) -> Self:
        """Measure them, even where nuclei are too few to move a percentile."""
        step = max(1, round((pixels.size / 20_000) ** 0.5))
        values = np.sort(pixels[::step, ::step], axis=None)
        dark, bright = values[len(values) // 100], values[-1 - len(values) // 200]
        return cls(float(dark), float(max(bright, dark + (pixels.max() - dark) / _CEILING)))


def network_inputs(pixels: FloatArray, levels: Levels) -> Features:
    """Return the two input channels for a plane that is already at the network's scale."""
    brightness = pixels - np.float32(levels.dark)
    brightness *= 1 / max(levels.bright - levels.dark, 1e-6)
    np.clip(brightness, -_KNEE / 2, _CEILING, out=brightness)
    brightness += _KNEE
    np.log(brightness, out=brightness)
    mean, mean_square = (_smooth(moment) for moment in _block_moments(brightness))
    gain = 1 / np.sqrt(np.maximum(mean_square - mean**2, 0) + _FLAT**2)
    mean, gain = (resample(field, pixels.shape, 1 / _BLOCK) for field in (mean, gain))
    inputs = Features.empty(pixels.shape[0], pixels.shape[1], 2)
    _interleave(brightness, mean, gain, inputs.framed)
    return inputs


@vector_kernel
def _block_moments(values: FloatArray) -> FloatArray:
    rows, columns = values.shape
    moments = np.zeros((2, -(-rows // _BLOCK), -(-columns // _BLOCK)), np.float32)
    for block in range(moments.shape[1]):
        sums = np.zeros((2, columns), np.float32)
        for row in range(block * _BLOCK, (block + 1) * _BLOCK):
            line = values[min(row, rows - 1)]
            for column in range(columns):
                sums[0, column] += line[column]
                sums[1, column] += line[column] * line[column]
        for power in range(2):
            for across in range(moments.shape[2]):
                total = 0.0
                for column in range(across * _BLOCK, (across + 1) * _BLOCK):
                    total += sums[power, min(column, columns - 1)]
                moments[power, block, across] = total / _BLOCK**2
    return moments


@vector_kernel
def _smooth(field: FloatArray) -> FloatArray:
    """Apply a binomial filter in place."""
    rows, columns = field.shape
    padded = np.empty((rows, columns + 2), np.float32)
    for _ in range(_SMOOTHING_PASSES):
        for row in range(rows):
            above, here, below = field[max(row - 1, 0)], field[row], field[min(row + 1, rows - 1)]
            line = padded[row]
            for column in range(columns):
                line[column + 1] = above[column] + here[column] + here[column] + below[column]
            line[0], line[-1] = line[1], line[-2]
        for row in range(rows):
            line, here = padded[row], field[row]
            for column in range(columns):
                here[column] = (line[column] + 2 * line[column + 1] + line[column + 2]) / 16
    return field


@vector_kernel
def _interleave(
    brightness: FloatArray, mean: FloatArray, gain: FloatArray, framed: FloatArray
) -> None:
    for row in range(len(brightness)):
        line = framed[row + 1].reshape(-1)
        for column in range(brightness.shape[1]):
            value = brightness[row, column]
            line[2 * column + 2] = value + np.float32(2)  # Roughly centres the logarithm.
            line[2 * column + 3] = (value - mean[row, column]) * gain[row, column]
