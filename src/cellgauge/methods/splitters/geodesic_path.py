"""The shortest path between two pixels on the image's surface (Gharipour & Liew, eqs. 28 to 31)."""

import heapq
import math
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel

#: A step outside the allowed pixels costs this many times more, so there is always a path.
_TRESPASS = 100.0
#: Paths on a grid tie in length. This cost per pixel from the chord picks the straight one.
_TIE_BREAK = 1e-4


def geodesic_path(
    pixels: Array,
    start: Any,
    end: Any,
    inside: BoolArray | None = None,
    *,
    extent: float = 300.0,
    contrast: float = 1.0,
    darkness: float = 2.0,
) -> IntArray:
    """Return the 8-connected path of least cost between two pixels of a patch.

    A step costs ``sqrt(α·|Δposition|² + Σ β²·ΔI²)`` over the patch and its 3×3 mean, with
    α = 1/extent and β = contrast/range. That alone follows level lines, so we multiply it by
    ``exp(darkness·I)``, with I from 0 to 1 over the patch. On a flat patch the path is straight.

    Parameters
    ----------
    pixels
        A finite 2D patch on any intensity scale. All of it may be searched, so crop it first.
    start, end
        The (row, column) of each end, within the patch.
    inside
        The pixels to keep to wherever that is possible; all of them by default.
    extent
        The length in pixels that weighs as much as the patch's whole range of intensity, squared.
    contrast
        How closely the path keeps to one intensity.
    darkness
        How strongly the path seeks dark pixels.

    Returns
    -------
    IntArray
        (n, 2) rows and columns, from ``start`` to ``end`` inclusive.
    """
    values = np.ascontiguousarray(pixels, dtype=np.float32)
    low, high = values.min(), values.max()
    values = (values - low) / (high - low or np.float32(1))
    allowed = np.ones(values.shape, bool) if inside is None else np.ascontiguousarray(inside, bool)
    first, last = (
        int(np.ravel_multi_index(np.rint(p).astype(int), values.shape)) for p in (start, end)
    )
    weights = 1 / extent, float(contrast), float(darkness)
    parents = _dijkstra(values, _local_mean(values), allowed, first, last, *weights)
    path = [last]
    while path[-1] != first:
        path.append(parents[path[-1]])
    return np.stack(np.divmod(path[::-1], values.shape[1]), axis=1)


@kernel
def _local_mean(values: FloatArray) -> FloatArray:
    height, width = values.shape
    means = np.empty_like(values)
    for row in range(height):
        for column in range(width):
            total = 0.0
            for r in range(row - 1, row + 2):
                for c in range(column - 1, column + 2):
                    total += values[min(max(r, 0), height - 1), min(max(c, 0), width - 1)]
            means[row, column] = total / 9
    return means


@kernel
def _dijkstra(
    values: FloatArray,
    means: FloatArray,
    allowed: BoolArray,
    first: int,
    last: int,
    alpha: float,
    beta: float,
    darkness: float,
) -> IntArray:
    height, width = values.shape
    first_row, first_column = first // width, first % width
    down, across = last // width - first_row, last % width - first_column
    chord = max(math.sqrt(down**2 + across**2), 1.0)
    costs = np.full(height * width, np.inf)
    parents = np.empty(height * width, np.int64)
    costs[first] = 0.0
    queue = [(0.0, first)]
    while queue:
        cost, here = heapq.heappop(queue)
        if here == last:
            break
        if cost > costs[here]:
            continue
        row, column = here // width, here % width
        off_chord = abs((row - first_row) * across - (column - first_column) * down) / chord
        weight = math.exp(darkness * means[row, column]) * (1 + _TIE_BREAK * off_chord)
        for r in range(max(row - 1, 0), min(row + 2, height)):
            for c in range(max(column - 1, 0), min(column + 2, width)):
                run = (r - row) ** 2 + (c - column) ** 2
                rise = (values[r, c] - values[row, column]) ** 2
                rise += (means[r, c] - means[row, column]) ** 2
                step = weight * math.sqrt(alpha * run + beta**2 * rise)  # eq. 30
                reached = cost + (step if allowed[r, c] else _TRESPASS * step)
                there = r * width + c
                if reached < costs[there]:
                    costs[there], parents[there] = reached, here
                    heapq.heappush(queue, (reached, there))
    return parents
