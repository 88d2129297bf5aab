"""Canny's edges (IEEE TPAMI 8:679, 1986), and the cells that they enclose.

Dima et al. do not say how edges became masks. Here edges are thickened to close small gaps, and
each region between them is cell if it lies on their bright side. So cells that the border cuts
are found, and background that cells surround is not.
"""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.components import label
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.segmentation.edges import Ridges, find_ridges, hysteresis
from cellgauge.segmentation.grid import Grid
from cellgauge.segmentation.method import Method
from cellgauge.segmentation.sharing import Shared, with_shared_statistics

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
#: The margin of a pixel that is near no edge: less than any difference of intensities.
_FAR = -2.0
#: A smaller pocket between edges, in squared diameters, is a cell's texture.
_LEAST_BACKGROUND = 0.25


@dataclass(frozen=True)
class CannySettings(Settings):
    """Settings of Canny's method."""

    blur: float = setting(
        0.035,
        "Smooths the image first (σ). More ignores texture and noise.",
        limits=(0.005, 0.5),
        unit="diameters",
        tune=(0.025, 0.035, 0.07, 0.12),
    )
    strength: float = setting(
        1.0,
        "How steep an edge must be, relative to the image's own level. Less finds dim cells.",
        limits=(0.05, 10),
        tune=(0.35, 0.6, 1.0, 1.5),
    )
    gap: float = setting(
        0.22,
        "The widest break in an outline that is bridged.",
        limits=(0, 1),
        unit="diameters",
        tune=(0.12, 0.22, 0.35),
        rare=True,
    )


def canny(plane: Plane, settings: CannySettings, shared: Shared) -> BoolArray:
    """Find edges, and keep what lies on their bright side."""
    grid = Grid.of(plane)
    sigma = max(settings.blur * grid.diameter, 0.6)
    smooth = gaussian(grid.pixels, sigma)
    noise = shared(_gradient_noise(smooth, plane.noise / grid.factor, sigma))
    ridges = find_ridges(smooth, _WEAK_MARGIN * noise + _ROUNDING)
    high = settings.strength * shared(_high_threshold(ridges.slopes))
    edges = hysteresis(ridges, smooth.shape, high / _HYSTERESIS, max(high, _STRONG_MARGIN * noise))
    if not len(edges.rows):
        return np.zeros(plane.pixels.shape, bool)
    checkpoint(0.5)
    radius = max(settings.gap * grid.diameter / 2, 1.5)
    return grid.mask(_bright_side(smooth, edges, radius, grid.diameter))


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


def _bright_side(smooth: FloatArray, edges: Ridges, radius: float, diameter: float) -> FloatArray:
    """Return a field that is positive in cells, and crosses 0 on their edges."""
    margin = np.full(smooth.shape, _FAR, np.float32)
    _thicken(smooth, edges.rows, edges.columns, edges.levels, radius, margin)
    regions = label(margin == _FAR, round(_LEAST_BACKGROUND * diameter**2))
    votes = np.zeros(regions.max() + 1)
    _vote(regions, margin, votes)
    background = np.r_[False, votes[1:] <= 0].take(regions)
    cells = (margin > 0) | ~(background | (gaussian(background, radius) > 0.1))
    # An outline that did not close leaves an arc no wider than the radius.
    bodies = gaussian(cells, radius) > 0.65
    cells &= gaussian(bodies, radius) > 0.02
    size = np.abs(margin) + np.float32(_ROUNDING)
    return np.where(cells, size, -size)


@kernel
def _thicken(
    smooth: FloatArray,
    rows: IntArray,
    columns: IntArray,
    levels: FloatArray,
    radius: float,
    margin: FloatArray,
) -> None:
    """Measure each pixel near edges against the darkest of them, which is the cell's outermost."""
    height, width = smooth.shape
    reach = int(radius)
    for edge in range(len(rows)):
        for row in range(max(rows[edge] - reach, 0), min(rows[edge] + reach + 1, height)):
            half = int(np.sqrt(radius**2 - (row - rows[edge]) ** 2))
            for column in range(max(columns[edge] - half, 0), min(columns[edge] + half + 1, width)):
                margin[row, column] = max(margin[row, column], smooth[row, column] - levels[edge])


@kernel
def _vote(regions: IntArray, margin: FloatArray, votes: FloatArray) -> None:
    """Sum, for each region, the margins of the edge pixels that touch it."""
    height, width = regions.shape
    for row in range(height):
        for column in range(width):
            if margin[row, column] != _FAR:
                votes[regions[max(row - 1, 0), column]] += margin[row, column]
                votes[regions[min(row + 1, height - 1), column]] += margin[row, column]
                votes[regions[row, max(column - 1, 0)]] += margin[row, column]
                votes[regions[row, min(column + 1, width - 1)]] += margin[row, column]


CANNY = Method(
    "canny",
    "Canny edges",
    "Cells have crisp edges but differ in brightness, or the background drifts.",
    with_shared_statistics(canny),
    CannySettings,
    cost=2,
    reach=2,
)
