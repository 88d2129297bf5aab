"""The first contour of every level set and convex method. The papers give none.

These methods only refine their start, and Otsu's threshold loses the dim cells of an uneven field.
So the start is Otsu's threshold of the image less its background, clipped and square-rooted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, FloatArray
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.background import ROUNDING, estimate_background
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics

#: Signal begins this many standard deviations above the background.
_NOISE_MARGIN = 5
#: Signal is clipped at this quantile, so that a few very bright objects cannot raise the level.
_CLIP = 0.93
#: It is never clipped below this share of its peak, where ripples would pass for sparse cells.
_LOWEST_CLIP = 0.2


@dataclass(frozen=True)
class Start:
    """What every level set and convex method starts from.

    Attributes
    ----------
    grid
        The binned image.
    inside
        The pixels of the grid that are taken for cells.
    background
        What is subtracted from the grid: the image as it would be without cells, or its mean.
    contrast
        How far the median cell pixel of the whole image lies above the background.
    """

    grid: BinnedPlane
    inside: BoolArray
    background: FloatArray
    contrast: np.float32

    @property
    def values(self) -> FloatArray:
        """The grid, rescaled so that background is near 0 and cells are near 1."""
        return (self.grid.pixels - self.background) / self.contrast


def find_start(plane: Plane, shared: Shared, subtract_background: bool = True) -> Start:
    """Threshold what stands out from the background, whether or not the method then sees it."""
    grid = BinnedPlane.of(plane)
    smooth = gaussian(grid.pixels, max(grid.diameter / 30, 0.7))
    background = estimate_background(grid, shared)
    signal = smooth - background
    offset, level, contrast = shared(_levels(signal, plane.noise))
    background = background + offset
    if not subtract_background:
        background = np.broadcast_to(shared(background.mean()), background.shape)
    return Start(grid, signal > offset + level, background, np.float32(contrast))


def from_start(refine: Callable[[Start, Any, Shared], Array]) -> Callable[..., Array]:
    """Turn ``refine(start, settings, shared)`` into a method's ``run``."""

    @with_shared_statistics
    def run(plane: Plane, settings: Any, shared: Shared, subtract: bool = True) -> Array:
        return refine(find_start(plane, shared, subtract), settings, shared)

    return run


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
    faintest = _NOISE_MARGIN * noise + ROUNDING
    bright = values[values > faintest]
    if not len(bright):
        return offset, 2 * faintest, 4 * faintest
    ceiling = float(max(bright[int(_CLIP * len(bright))], _LOWEST_CLIP * bright[-1]))
    roots = np.sqrt(np.clip(values / ceiling, 0, 1))
    level = max(ceiling * upper_edge(otsu_bin(histogram(roots[None], 256))) ** 2, faintest)
    cells = bright[bright >= level]
    return offset, level, float(cells[len(cells) // 2])
