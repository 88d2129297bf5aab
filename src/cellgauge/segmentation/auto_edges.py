"""Placing the network's outlines at the image's own resolution."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.network.prediction import Grid, conditions_of, predict, scaled_pixels

#: The network cannot resolve the faint margin of a large nucleus, which people include. Between
#: these diameters, in pixels, the image gains its full say in where the outline runs.
_SMALL, _LARGE = 55.0, 80.0
#: Likewise for sharpness: out of focus, the light around a nucleus is blur and not margin.
_BLURRED, _SHARP = 0.33, 0.45
#: A margin ends at this fraction of the way from the local background to the interior.
_LEVEL = 0.03
#: The pull of a full contrast on the outline, and its limit, in the network's pixels.
_PULL, _MAX_PULL = 5.0, 0.7
#: Log odds beyond which a pixel is surely interior, and surely background.
_INTERIOR, _BACKGROUND = 1.0, -3.0


def foreground(plane: Plane) -> BoolArray:
    """Return the pixels that belong to nuclei."""
    grid, shape = Grid.over(plane), plane.pixels.shape
    log_odds = plane.derive(predict).foreground
    say = float(
        np.interp(plane.diameter, [_SMALL, _LARGE], [0, 1])
        * np.interp(plane.sample.derive(conditions_of).sharpness, [_BLURRED, _SHARP], [0, 1])
    )
    if say <= 0:
        return grid.enlarge(log_odds, shape) > 0

    scaled = plane.derive(scaled_pixels)
    interior = _local_mean(scaled, log_odds > _INTERIOR)
    background = _local_mean(scaled, log_odds < _BACKGROUND)
    contrast = np.maximum(interior - background, 1e-3)
    # A blurred step rises about linearly, so this is the signed distance from the outline.
    distance = 2.5 * (gaussian(np.clip(0.5 + log_odds / 2, 0, 1), 1.0) - 0.5)
    fields = distance, background + _LEVEL * contrast, say * _PULL / contrast
    distance, level, gain = (grid.enlarge(field, shape) for field in fields)
    return _pulled(gaussian(plane.pixels, 0.8), distance, level, gain, say * _MAX_PULL)


def _local_mean(pixels: FloatArray, chosen: BoolArray) -> FloatArray:
    return gaussian(pixels * chosen, 2.0) / (gaussian(chosen, 2.0) + 1e-9)


@vector_kernel
def _pulled(
    pixels: FloatArray, distance: FloatArray, level: FloatArray, gain: FloatArray, limit: float
) -> BoolArray:
    inside = np.empty(pixels.shape, np.bool_)
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            pull = (pixels[row, column] - level[row, column]) * gain[row, column]
            inside[row, column] = distance[row, column] + min(max(pull, -limit), limit) > 0
    return inside
