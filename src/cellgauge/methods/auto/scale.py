"""Measuring the typical nucleus by segmenting a small, coarse window with the network."""

import math
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.diameter import FALLBACK_DIAMETER, busiest_corner, estimate_diameter
from cellgauge.imaging.masks import mask_level
from cellgauge.imaging.peaks import peak_regions
from cellgauge.imaging.resampling import resample
from cellgauge.network.inputs import Conditions
from cellgauge.network.model import Model
from cellgauge.network.prediction import coarsest_step, run_scaled

#: The side of a look's window, in the network's pixels: about twelve nuclei.
_LOOK_SIDE = 208
_MAX_LOOKS = 4
#: A look is trusted if it changes the diameter by less than this factor.
_AGREEMENT = 1.4
#: With fewer nuclei than this in view, the quick estimate may have measured a colony or an embryo.
_ENOUGH_NUCLEI = 6
#: So these fractions of it are tried too, and win if they show this many times as many nuclei,
#: which the speckles inside one nucleus do not.
_FINER, _CLEARLY_MORE = (1 / 4, 1 / 16, 1 / 32), 15
#: In pixels.
_SMALLEST_GUESS, _SMALLEST_NUCLEUS = 6.0, 3.5
#: A blurred blob that spans a third of the whole image is the lamp's glow in an empty well.
_GLOW_SIDE, _GLOW_SHARPNESS = _LOOK_SIDE // 4, 0.33
#: A region counts as a nucleus if the network puts its centre at least this deep.
_SURE_DEPTH = 0.6
#: A region at the top of the scale, and under this share of the usual width, is a burnt-out patch.
_CLIPPED, _BURN_WIDTH = 0.99, 0.5
_PROMINENCES = np.full(2, 0.35)


class _Sighting(NamedTuple):
    """The typical diameter of the nuclei in a window, and their number."""

    diameter: float
    nuclei: int


def measure_diameter(pixels: FloatArray, noise: float, model: Model) -> float:
    """Return the typical nucleus's diameter, correcting the quick estimate until it is stable."""
    guess = estimate_diameter(pixels, noise)
    if guess < _SMALLEST_GUESS and mask_level(pixels) is not None:
        return guess  # A mask's specks are too small for the network to measure.
    best = _settle(pixels, guess, model)
    for fraction in _FINER:
        if best.nuclei < _ENOUGH_NUCLEI and guess * fraction >= _SMALLEST_GUESS:
            finer = _settle(pixels, guess * fraction, model)
            if finer.nuclei > _CLEARLY_MORE * best.nuclei:
                best = finer
    # Objects this small are single counts or hot pixels, which enlarging would turn into nuclei.
    too_small = best.diameter < (_SMALLEST_NUCLEUS if best.nuclei else _SMALLEST_GUESS)
    return FALLBACK_DIAMETER if too_small and mask_level(pixels) is None else best.diameter


def _settle(pixels: FloatArray, diameter: float, model: Model) -> _Sighting:
    for _ in range(_MAX_LOOKS):
        seen = _look(pixels, diameter, model)
        if abs(math.log(seen.diameter / diameter)) < math.log(_AGREEMENT):
            break
        diameter = seen.diameter
    return seen


def _look(pixels: FloatArray, diameter: float, model: Model) -> _Sighting:
    step = coarsest_step(diameter)
    shape = tuple(min(2 * math.ceil(size / step / 2), _LOOK_SIDE) for size in pixels.shape)
    window = resample(pixels, shape, step, busiest_corner(pixels, _LOOK_SIDE * step))
    conditions = Conditions.of(window)
    if max(shape) < _GLOW_SIDE and conditions.sharpness < _GLOW_SHARPNESS:
        return _Sighting(FALLBACK_DIAMETER, 0)
    maps = run_scaled(window, conditions, model)
    inside = maps.coarse_foreground > 0
    relief = maps.relief
    regions = peak_regions(inside.astype(np.int32), relief, _PROMINENCES, 0.0)
    peaks, areas = np.unique(regions[inside], return_counts=True)
    is_sure = relief.ravel()[peaks] > _SURE_DEPTH
    widths = 2 * step * np.sqrt(4 / np.pi * areas[is_sure])
    if not len(widths):
        return _Sighting(diameter, 0)
    is_clipped = window[::2, ::2].ravel()[peaks[is_sure]] > _CLIPPED
    widths = widths[~(is_clipped & (widths < _BURN_WIDTH * np.median(widths)))]
    # Between a vote per pixel, which clumps would win, and one per object, which debris would.
    # A mean rather than a median lands between two sizes of nucleus, where both can be seen.
    return _Sighting(math.exp(np.average(np.log(widths), weights=widths)), len(widths))
