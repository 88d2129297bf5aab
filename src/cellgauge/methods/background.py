"""Estimating the background under the cells, and subtracting it."""

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.tile_statistics import Shared

#: The side of the opening that finds the background, in diameters.
_OPENING = 1.5
#: An opening that steps by this much of the image's range still holds a sheet of cells.
_SHEET_STEP = 0.3
#: Any smaller difference in intensity is rounding.
ROUNDING = 1e-5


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
