"""The pockets between a contour and its convex hull."""

import math

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel

#: The columns of a table of pockets: contour indices of the chord's ends and the deepest point.
FIRST, DEEPEST, LAST = range(3)

#: A digital straight line strays up to a pixel from its chord, so shallower pockets mean nothing.
MIN_DEPTH = 1.0


@kernel
def turn(contour: IntArray, first: int, second: int, third: int) -> int:
    """Return twice the area of a triangle of contour points; it is positive if clockwise."""
    down, right = contour[second, 0] - contour[first, 0], contour[second, 1] - contour[first, 1]
    to_row, to_column = contour[third, 0] - contour[first, 0], contour[third, 1] - contour[first, 1]
    return right * to_row - down * to_column


@kernel
def distance(contour: IntArray, first: int, second: int) -> float:
    """Return the length of the straight line between two contour points."""
    down, right = contour[second, 0] - contour[first, 0], contour[second, 1] - contour[first, 1]
    return math.sqrt(down**2 + right**2)


@kernel
def local_depth(contour: IntArray, index: int, reach: int) -> float:
    """Return a point's depth below the chord between the points ``reach`` before and after it."""
    count = len(contour) - 1
    first, last = (index - reach) % count, (index + reach) % count
    return turn(contour, first, last, index % count) / max(distance(contour, first, last), 1.0)


@kernel
def on_hull(contour: IntArray) -> BoolArray:
    """Mark the contour points on the convex hull: a monotone chain over the ends of each row."""
    top = bottom = contour[0, 0]
    for index in range(len(contour)):
        bottom = max(bottom, contour[index, 0])
    marked = np.zeros(len(contour), np.bool_)
    marked[0] = marked[-1] = True
    for side in (1, -1):
        ends = np.full(bottom - top + 1, -1)
        reaches = np.empty(len(ends), np.int64)
        for index in range(len(contour) - 1):
            row = contour[index, 0] - top
            # A strip one pixel wide is walked twice: take the outer side, told by its direction.
            descent = contour[index + 1, 0] - contour[index - 1 if index else -2, 0]
            reach = side * (5 * contour[index, 1] + descent)
            if ends[row] < 0 or reach > reaches[row]:
                ends[row], reaches[row] = index, reach
        size = 0
        for row in range(len(ends)):
            end = ends[row]
            while size > 1 and side * turn(contour, ends[size - 2], ends[size - 1], end) < 0:
                size -= 1
            ends[size] = end
            size += 1
        for link in range(size):
            marked[ends[link]] = True
    return marked


@kernel
def find_pockets(contour: IntArray, min_depth: float) -> tuple[IntArray, FloatArray]:
    """Return the pockets deeper than ``min_depth`` pixels, in contour order, and their depths.

    A contour that comes back to within a pixel of the hull, as along a row of cells, ends a pocket.
    """
    hull = on_hull(contour)
    pockets = np.empty((len(contour) // 2, 3), np.int64)
    depths = np.empty(len(pockets))
    count = first = 0
    for last in range(1, len(contour)):
        if not hull[last]:
            continue
        chord = max(distance(contour, first, last), 1.0)
        start, is_open = first, False
        for index in range(first + 1, last):
            depth = turn(contour, first, last, index) / chord
            if depth <= MIN_DEPTH:
                is_open = False
                start = index if count and pockets[count - 1, LAST] == last else first
            elif depth > min_depth and not is_open:
                if start != first:
                    pockets[count - 1, LAST] = start
                pockets[count, FIRST], pockets[count, LAST], depths[count] = start, last, 0.0
                count, is_open = count + 1, True
            if is_open and depth > depths[count - 1]:
                pockets[count - 1, DEEPEST], depths[count - 1] = index, depth
        first = last
    return pockets[:count], depths[:count]
