"""Canny's edges, and the cells that they enclose."""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.edges.detection import find_ridges, hysteresis
from cellgauge.methods.edges.enclosing import bright_side
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics

#: The least σ per unit of noise, at which a dim cell's edge is some 20 times as steep as noise.
_BLUR_PER_NOISE = 30
#: The ratio of the high threshold to the low one.
_HYSTERESIS = 2.5
#: Weak and strong edges are steeper than this many standard deviations of the noise's gradient.
_WEAK_MARGIN, _STRONG_MARGIN = 3.5, 6
#: The quantile of the ridges that stands for a cell's edge, below those of a few glaring objects.
_STEEP = 0.8
#: Where noise makes most ridges, that quantile is raised to this share of the steepest.
_LEAST_STEEP = 0.08
#: The high threshold is at most this share of the steep edges, so that dim cells keep theirs.
_HIGHEST = 0.3
#: Measured noise is at most this share of the steepest slope.
_MOST_NOISE = 0.06
#: Any smaller gradient is rounding.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class CannySettings(Settings):
    """Settings of Canny's method."""

    blur: float = setting(
        0.035,
        "Smooths the image first (σ). More ignores texture; a noisy image gets more anyway.",
        label="Smoothing",
        limits=(0.005, 0.5),
        unit="diameters",
        tune=(0.025, 0.035, 0.07, 0.12),
    )
    strength: float = setting(
        1.0,
        "How steep an edge must be, relative to the image's own level. Less finds dim cells.",
        label="Faintest edge",
        limits=(0.05, 10),
        tune=(0.35, 0.6, 1.0, 1.5),
    )
    gap: float = setting(
        0.22,
        "The widest break in an outline that is bridged.",
        label="Bridge gaps up to",
        limits=(0, 1),
        unit="diameters",
        tune=(0.12, 0.22, 0.35),
        rare=True,
    )


def canny(plane: Plane, settings: CannySettings, shared: Shared) -> BoolArray:
    """Find edges, and keep what lies on their bright side.

    Parameters
    ----------
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : CannySettings
        The blur, the strength of an edge, and the widest gap to bridge.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    Canny's detector [1]_ gives edges, and the comparison in [2]_ does not say how they become a
    mask. Here they are thickened to bridge gaps, and a region between them is cell if it lies on
    their bright side. The thresholds come from the image's own gradients and noise.

    References
    ----------
    .. [1] Canny, IEEE Trans. Pattern Anal. Mach. Intell. 8:679, 1986.
    .. [2] Dima et al., Cytometry A 79:545, 2011.
    """
    grid = BinnedPlane.of(plane)
    against_noise = min(_BLUR_PER_NOISE * plane.noise / grid.factor, grid.diameter / 8)
    sigma = max(settings.blur * grid.diameter, against_noise, 0.6)
    smooth = gaussian(grid.pixels, sigma)
    noise = shared(_gradient_noise(smooth, plane.noise / grid.factor, sigma))
    ridges = find_ridges(smooth, _WEAK_MARGIN * noise + _ROUNDING)
    high = settings.strength * shared(_high_threshold(ridges.slopes))
    edges = hysteresis(ridges, smooth.shape, high / _HYSTERESIS, max(high, _STRONG_MARGIN * noise))
    if not len(edges.rows):
        return np.zeros(plane.pixels.shape, bool)
    checkpoint(0.5)
    radius = max(settings.gap * grid.diameter / 2, 1.5)
    return grid.mask(bright_side(smooth, edges, radius, grid.diameter))


def _gradient_noise(smooth: FloatArray, pixel_noise: float, sigma: float) -> float:
    """Return the standard deviation of the noise's slope along one axis.

    Noise that is not white is steeper than theory says, which the median slope shows.
    """
    white = pixel_noise / (np.sqrt(8 * np.pi) * sigma**2)
    lines = smooth[:: 1 + smooth.size // 20_000]
    slopes = np.abs(lines[:, 2:] - lines[:, :-2]) / 2
    median, steepest = np.quantile(slopes, [0.5, 0.999]) if slopes.size else (0.0, 0.0)
    # In a crowded field the median slope belongs to cells, so it cannot count for much.
    return float(max(white, min(median / 0.674, _MOST_NOISE * steepest)))


def _high_threshold(slopes: FloatArray) -> float:
    """Part the steep ridges from the faint by Otsu's rule, unless all are steep."""
    if not len(slopes):
        return 1.0
    steep = float(max(np.quantile(slopes, _STEEP), _LEAST_STEEP * slopes.max()))
    roots = np.sqrt(np.minimum(slopes / steep, 1))
    return steep * min(upper_edge(otsu_bin(histogram(roots[None], 256))) ** 2, _HIGHEST)


CANNY = Method(
    "canny",
    "Canny edges",
    "Cells have crisp edges but differ in brightness, or the background drifts.",
    with_shared_statistics(canny),
    CannySettings,
    cost=2.5,
    reach=2,
    description="Canny edge detection, keeping the regions on the bright side of the edges",
    citation="Canny, IEEE Trans. Pattern Anal. Mach. Intell. 8:679, 1986",
)
