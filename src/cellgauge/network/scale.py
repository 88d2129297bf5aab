"""Measuring the typical nucleus with the network, which estimates the size of what it sees."""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.diameter import estimate_diameter
from cellgauge.network.inputs import Levels
from cellgauge.network.prediction import FINEST_STEP, run_scaled
from cellgauge.network.resampling import resample
from cellgauge.network.unet import DIAMETER

#: A look shows nuclei this wide: smaller than for segmenting, so that more fit in its window.
_LOOK_DIAMETER, _LOOK_SIDE = 15.0, 208
_MAX_LOOKS = 4
#: A look is trusted if it changes the diameter by less than this factor.
_AGREEMENT = 1.35
#: Multiples of the first guess to try while nothing is found.
_RETRIES = (1, 1 / 3, 3)


def measure_diameter(pixels: FloatArray, noise: float) -> float:
    """Return the typical nucleus's diameter, correcting the quick estimate until it is stable."""
    guess = estimate_diameter(pixels, noise)
    for factor in _RETRIES:
        if diameter := _settle(pixels, guess * factor):
            return diameter
    return guess


def _settle(pixels: FloatArray, diameter: float) -> float | None:
    for _ in range(_MAX_LOOKS):
        seen = _look(pixels, diameter)
        if seen is None or abs(math.log(seen / diameter)) < math.log(_AGREEMENT):
            break
        diameter = seen
    return seen


def _look(pixels: FloatArray, diameter: float) -> float | None:
    """Return the median size that the network reports in one window, if it sees any nucleus."""
    step = max(diameter / _LOOK_DIAMETER, FINEST_STEP)
    shape = tuple(min(2 * math.ceil(size / step / 2), _LOOK_SIDE) for size in pixels.shape)
    window = resample(pixels, shape, step, _busiest_corner(pixels, _LOOK_SIDE * step))
    maps = run_scaled(window, Levels.of(window))
    sizes = np.sort(np.exp(maps.log_size[maps.depth > 0]))
    if not len(sizes):
        return None
    # Between a vote per pixel, which clumps would win, and one per object, which debris would.
    votes = np.cumsum(1 / sizes)
    return float(sizes[np.searchsorted(votes, votes[-1] / 2)]) * DIAMETER * step


def _busiest_corner(pixels: FloatArray, side: float) -> tuple[float, float]:
    """Place a window where the image has most structure."""
    if max(pixels.shape) <= side:
        return 0.0, 0.0
    stride = max(int(side / 48), int(math.sqrt(pixels.size) / 256), 1)
    sparse = pixels[::stride, ::stride]
    busy = np.square(sparse - sparse.mean())
    busy = np.minimum(busy, 10 * busy.mean())
    length = max(int(side / stride), 1)
    top = _best_start(busy.sum(axis=1), length)
    left = _best_start(busy[top : top + length].sum(axis=0), length)
    return float(top * stride), float(left * stride)


def _best_start(profile: FloatArray, length: int) -> int:
    return int(np.convolve(profile, np.ones(min(length, len(profile))), "valid").argmax())
