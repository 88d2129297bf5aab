"""What the network reads: brightness, local contrast, focus, and the planes above and below."""

from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.resampling import resample
from cellgauge.network.features import Arena, Features
from cellgauge.network.unet import STRIDE

#: Brightness is logarithmic above this fraction of the range, so dim nuclei show beside bright.
_KNEE = 0.03
#: Nothing counts as more than this many times as bright as the bright level.
_CEILING = 8.0
#: Contrast is measured against blocks of this side, smoothed over about one diameter.
_BLOCK, _SMOOTHING_PASSES = 8, 10
#: Variation of the logarithm below this is not stretched.
_FLAT = 0.04
_LINE_SPACING, _USUAL_SHARPNESS = 10, 0.45
#: The planes that are read with a stack's plane, in steps of about this many diameters.
_NEIGHBOURS, _NEIGHBOUR_STEP = np.array([0, -2, -1, 1, 2]), 0.15


class Conditions(NamedTuple):
    """What the network is told about a whole image.

    Attributes
    ----------
    dark, bright
        The values of its background and of its bright nuclei.
    sharpness
        About 0.55 where edges are crisp and 0.25 where all is out of focus. A blurred blob is a
        nucleus only in a blurred image.
    """

    dark: float
    bright: float
    sharpness: float

    @classmethod
    def of(cls, pixels: FloatArray) -> Self:
        """Measure them, even where nuclei are too few to move a percentile."""
        step = max(1, round((pixels.size / 20_000) ** 0.5))
        values = np.sort(pixels[::step, ::step], axis=None)
        dark, bright = values[len(values) // 100], values[-1 - len(values) // 200]
        span = float(max(bright - dark, (pixels.max() - dark) / _CEILING, 1e-6))
        return cls(float(dark), float(dark) + span, _sharpness(pixels, float(dark), span))


def _sharpness(pixels: FloatArray, dark: float, span: float) -> float:
    """Compare the curvature across 2 pixels with that across 4, along sparse rows and columns."""
    if min(pixels.shape) < _LINE_SPACING:
        return _USUAL_SHARPNESS
    sums = np.zeros(2)
    for plane in (pixels, pixels.T):
        bands = sum(plane[at : len(plane) - 2 + at : _LINE_SPACING] for at in range(3))
        lines = np.sqrt(np.clip((bands / 3 - dark) / span, 0, 1) + 0.05)
        fine, coarse = (
            np.abs(lines[:, 2 * lag :] + lines[:, : -2 * lag] - 2 * lines[:, lag:-lag])
            for lag in (2, 4)
        )
        noise = 2 * np.median(fine[:, ::8])
        excesses = (np.maximum(curvature - noise, 0) for curvature in (fine, coarse))
        sums += [(excess * excess * excess).sum() for excess in excesses]
    return min(float(np.cbrt(sums[0] / sums[1])), 1.0) if sums[1] else _USUAL_SHARPNESS


def planes_read(z: int, depth: int, planes_per_diameter: float) -> IntArray:
    """Return the index of a stack's plane, then those of the neighbours that are read with it."""
    step = max(1, round(_NEIGHBOUR_STEP * planes_per_diameter))
    return np.clip(z + step * _NEIGHBOURS, 0, depth - 1)


def network_inputs(planes: FloatArray, conditions: Conditions) -> Features:
    """Return the input channels, padded with zeros to a multiple of ``STRIDE``.

    ``planes`` is (1, rows, columns), or holds those of :func:`planes_read`, at the network's scale.
    """
    brightness = planes - np.float32(conditions.dark)
    brightness *= 1 / (conditions.bright - conditions.dark)
    np.clip(brightness, -_KNEE / 2, _CEILING, out=brightness)
    brightness += _KNEE
    np.log(brightness, out=brightness)
    shape = planes.shape[1:]
    mean, mean_square = (_smooth(moment) for moment in _block_moments(brightness[0]))
    gain: FloatArray = 1 / np.sqrt(np.maximum(mean_square - mean**2, 0) + _FLAT**2)
    mean, gain = (resample(field, shape, 1 / _BLOCK) for field in (mean, gain))
    rows, columns = (size + -size % STRIDE for size in shape)
    inputs = Features.empty(rows, columns, 2 + len(_NEIGHBOURS), Arena())
    inputs.framed[:] = 0
    focus = 6 * (conditions.sharpness - _USUAL_SHARPNESS)
    _interleave(brightness, mean, gain, focus, inputs.framed)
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
    brightness: FloatArray, mean: FloatArray, gain: FloatArray, focus: float, framed: FloatArray
) -> None:
    planes, rows, columns = brightness.shape
    for row in range(rows):
        line, own = framed[row + 1, 1:], brightness[0, row]
        for column in range(columns):
            line[column, 0] = own[column] + np.float32(2)  # Roughly centres the logarithm.
            line[column, 1] = (own[column] - mean[row, column]) * gain[row, column]
            line[column, 2] = focus
        for plane in range(1, planes):
            for column in range(columns):
                change = brightness[plane, row, column] - own[column]
                line[column, 2 + plane] = change * gain[row, column]
