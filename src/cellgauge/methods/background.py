"""Estimating the background under the cells, and subtracting it."""

from dataclasses import replace
from typing import Literal

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics

#: What to do with the background; ``"auto"`` leaves it to the method.
Background = Literal["auto", "subtract", "keep"]

#: The side of the opening that finds the background, in diameters.
_OPENING = 1.5
#: An opening that steps by this much of the image's range still holds a sheet of cells.
_SHEET_STEP = 0.3
#: The flat background lies this many standard deviations of the noise above 0.
_NOISE_ROOM = 3
#: Any smaller difference in intensity is rounding.
ROUNDING = 1e-5


def without_background(plane: Plane) -> Plane:
    """Subtract the background, so that any method sees evenly lit cells.

    Parameters
    ----------
    plane : Plane
        A whole plane, or one tile of it.

    Returns
    -------
    Plane
        Its ``pixels`` lie on a flat background just above 0, which leaves room for the noise, and
        its ``raw`` counts are those above the background.

    Notes
    -----
    The background is a morphological opening with a square of 1.5 diameters, so this is a white
    top-hat transform. The square widens where cells form a sheet.
    """
    background = _background(plane, None)
    pixels = (plane.pixels - background + np.float32(_NOISE_ROOM * plane.noise)).clip(0, 1)
    scale, raw = plane.scale, plane.raw
    if scale.log_gain:
        background = np.expm1(background * np.log1p(scale.log_gain)) / scale.log_gain
    if raw is not None:
        raw = (raw - (scale.dark + background * (scale.bright - scale.dark))).clip(0)
    whole = plane.whole and plane.whole.derive(without_background)
    return replace(plane, pixels=pixels, raw=raw, whole=whole)


@with_shared_statistics
def _background(plane: Plane, settings: None, shared: Shared) -> FloatArray:
    grid = BinnedPlane.of(plane)
    return enlarge(estimate_background(grid, shared), grid.factor, plane.pixels.shape)


def estimate_background(grid: BinnedPlane, shared: Shared) -> FloatArray:
    """Open the image, with a window that widens until no sheet of cells survives it."""
    step = max(1, round(grid.diameter / 8))
    coarse = gaussian(shrink(grid.pixels, step), 0.7)
    side = narrowest = int(_OPENING * grid.diameter / step) | 1
    while True:
        opened = scipy.ndimage.grey_opening(coarse, min(side, 2 * max(coarse.shape) + 1))
        if not shared(_has_steps(opened, coarse)):
            return enlarge(gaussian(opened, narrowest / 8), step, grid.pixels.shape)
        side = 2 * side + 1


def _has_steps(opened: FloatArray, image: FloatArray) -> bool:
    rise = max(np.abs(lines[2:] - lines[:-2]).max(initial=0) for lines in (opened, opened.T))
    return bool(rise > _SHEET_STEP * (np.quantile(image, 0.99) - image.min()) + ROUNDING)
