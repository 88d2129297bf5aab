"""Placing the network's outlines at the image's own resolution."""

from collections.abc import Callable

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.imaging.threads import parallel_map
from cellgauge.network.model import Model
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
_BAND_PIXELS, _SMOOTHING_ROWS = 250_000, 2


def foreground(plane: Plane, model: Model) -> BoolArray:
    """Return the pixels that belong to nuclei."""
    grid, shape = Grid.over(plane), plane.pixels.shape
    log_odds = plane.derive(predict, model).foreground
    say = float(
        np.interp(plane.diameter, [_SMALL, _LARGE], [0, 1])
        * np.interp(plane.sample.derive(conditions_of).sharpness, [_BLURRED, _SHARP], [0, 1])
    )
    if say <= 0:
        return _in_bands(lambda top, rows: grid.enlarge(log_odds, (rows, shape[1]), top) > 0, shape)

    scaled = plane.derive(scaled_pixels)
    interior = _local_mean(scaled, log_odds > _INTERIOR)
    background = _local_mean(scaled, log_odds < _BACKGROUND)
    contrast = np.maximum(interior - background, 1e-3)
    # A blurred step rises about linearly, so this is the signed distance from the outline.
    distance = 2.5 * (gaussian(np.clip(0.5 + log_odds / 2, 0, 1), 1.0) - 0.5)
    fields = distance, background + _LEVEL * contrast, say * _PULL / contrast

    def pull_band(top: int, rows: int) -> BoolArray:
        above = min(top, _SMOOTHING_ROWS)
        pixels = gaussian(plane.pixels[top - above : top + rows + _SMOOTHING_ROWS], 0.8)
        distance, level, gain = (grid.enlarge(field, (rows, shape[1]), top) for field in fields)
        return _pulled(pixels[above : above + rows], distance, level, gain, say * _MAX_PULL)

    return _in_bands(pull_band, shape)


def _in_bands(band: Callable[[int, int], BoolArray], shape: tuple[int, ...]) -> BoolArray:
    """Stack ``band(top, rows)`` over a plane, so that the arrays on the way stay in the cache."""
    rows = max(_BAND_PIXELS // shape[1], 32)
    tops = range(0, shape[0], rows)
    return np.vstack(parallel_map(lambda top: band(top, min(rows, shape[0] - top)), tops))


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
