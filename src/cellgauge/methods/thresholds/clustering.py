"""One-dimensional k-means of weighted values.

Both solvers take distinct values in rising order, and return where each cluster stops: cluster
``i`` is ``values[stops[i - 1]:stops[i]]``. With fewer than k values, there are fewer clusters.
"""

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel

_MAX_LLOYD_ROUNDS = 1000


def exact_clusters(values: FloatArray, weights: FloatArray, k: int) -> IntArray:
    """Minimise the within-cluster sum of squares by dynamic programming (Fisher 1958)."""
    count = len(values)
    sizes, sums = _prefix_sums(values - np.average(values, weights=weights), weights)
    # The total sum of squares is fixed, so the least spread is the greatest Σ sum²/size.
    score = sums**2 / np.maximum(sizes, sizes[1])
    last_starts = []
    for earlier in range(1, min(k, count)):
        previous, score, starts = score, np.zeros(count + 1), np.zeros(count + 1, np.int64)
        _add_cluster(sizes, sums, earlier, previous, score, starts)
        last_starts.append(starts)
    stops = [count]
    for starts in reversed(last_starts):
        stops.append(starts[stops[-1]])
    return np.array(stops[::-1])


def lloyd_clusters(values: FloatArray, weights: FloatArray, k: int, seed: int) -> IntArray:
    """Run Lloyd's iteration from centres drawn across the range; empty clusters stay in place."""
    sizes, sums = _prefix_sums(values, weights)
    centres = np.sort(np.random.default_rng(seed).uniform(values[0], values[-1], k))
    edges = np.zeros(k + 1, np.int64)
    for _ in range(_MAX_LLOYD_ROUNDS):
        cuts = np.searchsorted(values, (centres[:-1] + centres[1:]) / 2, side="right")
        previous, edges = edges, np.r_[0, cuts, len(values)]
        if np.array_equal(edges, previous):
            break
        members = np.diff(sizes[edges])
        np.divide(np.diff(sums[edges]), members, out=centres, where=members > 0)
    return np.unique(edges)[1:]


def _prefix_sums(values: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    return np.r_[0.0, np.cumsum(weights)], np.r_[0.0, np.cumsum(weights * values)]


@kernel
def _add_cluster(
    sizes: FloatArray,
    sums: FloatArray,
    earlier: int,
    previous: FloatArray,
    score: FloatArray,
    starts: IntArray,
) -> None:
    """Find, for each prefix of the values, where its last cluster best starts.

    That start never falls as the prefix grows, so solving every other prefix first bounds the
    search for those between them, and the whole takes n·log(n) steps.
    """
    count = len(sizes) - 1
    stride = 1
    while 2 * stride <= count - earlier:
        stride *= 2
    while stride:
        for stop in range(earlier + stride, count + 1, 2 * stride):
            lowest = max(starts[stop - stride], earlier)
            highest = starts[stop + stride] if stop + stride <= count else count
            score[stop] = -1.0
            for start in range(lowest, min(highest, stop - 1) + 1):
                gain = (sums[stop] - sums[start]) ** 2 / (sizes[stop] - sizes[start])
                if previous[start] + gain > score[stop]:
                    score[stop], starts[stop] = previous[start] + gain, start
        stride //= 2
