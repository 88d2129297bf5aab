"""The first contour of every level set and convex method. The papers give none.

These methods only refine their start, and Otsu's threshold loses the dim cells of an uneven field.
So the start is Otsu's threshold of the image less its background, clipped and square-rooted.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.tile_statistics import Shared

#: The side of the opening that finds the background, in diameters.
_OPENING = 1.5
#: An opening that steps by this much of the image's range still holds a sheet of cells.
_SHEET_STEP = 0.3
#: Signal begins this many standard deviations above the background.
_NOISE_MARGIN = 5
#: Signal is clipped at this quantile, so that a few very bright objects cannot raise the level.
_CLIP = 0.93
#: It is never clipped below this share of its peak, where ripples would pass for sparse cells.
_LOWEST_CLIP = 0.2
#: Any smaller difference in intensity is rounding.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Start:
    """A first guess at the cells of a grid.

    Attributes
    ----------
    inside
        The pixels taken for cells.
    background
        The image as it would be without cells.
    contrast
        How far the median cell pixel of the whole image lies above the background.
    """

    inside: BoolArray
    background: FloatArray
    contrast: np.float32


def find_start(grid: BinnedPlane, shared: Shared) -> Start:
    """Threshold what stands out from the background."""
    smooth = gaussian(grid.pixels, max(grid.diameter / 30, 0.7))
    background = _lower_envelope(grid, shared)
    signal = smooth - background
    offset, level, contrast = shared(_levels(signal, grid.plane.noise))
    return Start(signal > offset + level, background + offset, np.float32(contrast))


def _lower_envelope(grid: BinnedPlane, shared: Shared) -> FloatArray:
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
    return bool(rise > _SHEET_STEP * (np.quantile(image, 0.99) - image.min()) + _ROUNDING)


def _levels(signal: FloatArray, pixel_noise: float) -> tuple[float, float, float]:
    """Return the signal's mean in the background and, above that, the cells' edge and median."""
    stride = max(1, round((signal.size / 30_000) ** 0.5))
    values = np.sort(signal[::stride, ::stride], axis=None)
    # Fit a normal distribution to the darkest fifth, which is background even in a crowded field.
    second, twentieth = float(values[len(values) // 50]), float(values[len(values) // 5])
    # Smoothing at least halves the pixels' noise, so any more spread is structure.
    noise = min((twentieth - second) / 1.21, pixel_noise / 2)
    offset = second + 2.05 * noise
    values -= offset
    faintest = _NOISE_MARGIN * noise + _ROUNDING
    bright = values[values > faintest]
    if not len(bright):
        return offset, 2 * faintest, 4 * faintest
    ceiling = float(max(bright[int(_CLIP * len(bright))], _LOWEST_CLIP * bright[-1]))
    roots = np.sqrt(np.clip(values / ceiling, 0, 1))
    level = max(ceiling * upper_edge(otsu_bin(histogram(roots[None], 256))) ** 2, faintest)
    cells = bright[bright >= level]
    return offset, level, float(cells[len(cells) // 2])


def in_contrasts(grid: BinnedPlane, start: Start, shared: Shared) -> FloatArray:
    """Rescale the grid, uneven light and all, so that background is near 0 and cells near 1."""
    return (grid.pixels - shared(start.background.mean())) / start.contrast
