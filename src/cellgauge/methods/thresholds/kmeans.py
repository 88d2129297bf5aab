"""k-means on intensity, with the lowest cluster as background."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.clustering import exact_clusters, lloyd_clusters

#: Enough for every count of a 16-bit camera to keep a bin of its own.
_BINS = 2**16
#: Values that span no more than this many standard deviations of the noise are one grey level.
_NOISE_SPAN = 12
#: A grey level stands alone when the empty gap above it is this many times its own span.
_CLEAR_GAP = 5


@dataclass(frozen=True)
class KMeansSettings(Settings):
    """Settings of k-means."""

    k: int = setting(
        5,
        "The number of brightness classes. All but the darkest are cell, so more reach dimmer.",
        label="Brightness classes",
        limits=(2, 16),
        tune=(2, 3, 4, 5),
    )
    solver: Literal["exact", "lloyd"] = setting(
        "exact",
        "Finds the best classes (exact), or iterates from random ones as Dima et al. did (lloyd).",
        label="Find classes by",
        rare=True,
    )
    seed: int = setting(
        0,
        "Picks the random start of the lloyd solver.",
        label="Random start",
        limits=(0, 2**31 - 1),
        rare=True,
    )


def kmeans(plane: Plane, settings: KMeansSettings) -> BoolArray:
    """Keep the pixels above the darkest of k clusters.

    Parameters
    ----------
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : KMeansSettings
        The number of clusters, and the solver.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    In one dimension k-means has an exact solution, found here by dynamic programming on the
    histogram. The paper's Lloyd iteration can stop in a local minimum, and is an option.

    References
    ----------
    .. [1] Dima et al., Cytometry A 79:545, 2011.
    """
    return plane.pixels > plane.sample.derive(kmeans_level, settings)


def kmeans_level(plane: Plane, settings: KMeansSettings) -> float:
    """Return the level, on the scale of ``plane.pixels``, above which k-means sees cells."""
    values, weights = plane.sample.derive(_distinct_values)
    if settings.solver == "exact":
        stops = exact_clusters(values, weights, settings.k)
    else:
        stops = lloyd_clusters(values, weights, settings.k, settings.seed)
    stop = max(stops[0], _lone_level_stop(values, plane.noise))
    return float(values[stop - 1 : stop + 1].mean()) if stop < len(values) else 1.0


def _lone_level_stop(values: FloatArray, noise: float) -> int:
    """Return where the darkest grey level ends if it stands alone, and otherwise 0.

    An image with fewer levels than k would have its spare clusters cut that level's noise in two.
    """
    spans, gaps = values[:-1] - values[0], np.diff(values)
    ends = np.flatnonzero((spans <= _NOISE_SPAN * noise) & (gaps > _CLEAR_GAP * spans))
    return int(ends[-1]) + 1 if len(ends) else 0


def _distinct_values(plane: Plane) -> tuple[FloatArray, FloatArray]:
    bins = np.zeros((_BINS, 2))
    _count_and_sum(plane.pixels.ravel(), bins)
    counts, sums = bins[bins[:, 0] > 0].T
    return sums / counts, counts


@kernel
def _count_and_sum(pixels: FloatArray, bins: FloatArray) -> None:
    for value in pixels:
        index = np.uint16(value * (_BINS - 1) + 0.5)
        bins[index, 0] += 1
        bins[index, 1] += value


KMEANS = Method(
    "kmeans",
    "k-means",
    "Whole cells have bright centres and thin, dim edges that one two-class threshold cuts off.",
    kmeans,
    KMeansSettings,
    cost=1.3,
    description="k-means clustering of pixel intensities, with the darkest cluster as background",
    citation="Dima et al., Cytometry A 79:545, 2011",
)
