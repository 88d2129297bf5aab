"""Outer contours of 4-connected objects, and straight lines across them.

A contour is an (n + 1, 2) array of boundary pixels. It runs clockwise on the screen from the
object's first pixel in raster order, which it repeats at the end.
"""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel


@kernel
def _holds(labels: IntArray, row: int, column: int, value: int) -> bool:
    height, width = labels.shape
    return 0 <= row < height and 0 <= column < width and labels[row, column] == value


@kernel
def trace(labels: IntArray, row: int, column: int, down: int, right: int) -> IntArray:
    """Walk round an object from one of its pixels, heading so that the outside is on the left."""
    value, start = labels[row, column], (row, column, down, right)
    width = labels.shape[1]
    visited = [row * width + column]
    while True:
        if not _holds(labels, row + down, column + right, value):
            down, right = right, -down
        else:
            row, column = row + down, column + right
            if _holds(labels, row - right, column + down, value):
                down, right = -right, down
                row, column = row + down, column + right
            visited.append(row * width + column)
        if (row, column, down, right) == start:
            break
    count = max(len(visited) - 1, 1)
    first = 0
    for index in range(count):
        if visited[index] < visited[first]:
            first = index
    contour = np.empty((count + 1, 2), np.int64)
    for index in range(count + 1):
        contour[index, 0], contour[index, 1] = divmod(visited[(first + index) % count], width)
    return contour


@kernel
def running_totals(contour: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return the arc length up to each point, and the area swept from the origin (shoelace)."""
    lengths, areas = np.zeros(len(contour)), np.zeros(len(contour))
    for i in range(1, len(contour)):
        r0, c0, r1, c1 = contour[i - 1, 0], contour[i - 1, 1], contour[i, 0], contour[i, 1]
        lengths[i] = lengths[i - 1] + math.sqrt((r1 - r0) ** 2 + (c1 - c0) ** 2)
        areas[i] = areas[i - 1] + (c0 * r1 - c1 * r0) / 2
    return lengths, areas


@kernel
def straight_line(contour: IntArray, first: int, second: int) -> IntArray:
    """Return the 8-connected pixels from one contour point to another."""
    row, column = contour[first, 0], contour[first, 1]
    down, right = contour[second, 0] - row, contour[second, 1] - column
    steps = max(abs(down), abs(right), 1)
    line = np.empty((steps + 1, 2), np.int64)
    for step in range(steps + 1):
        line[step, 0] = row + round(down * step / steps)
        line[step, 1] = column + round(right * step / steps)
    return line


@kernel
def stays_inside(mask: IntArray, contour: IntArray, first: int, second: int) -> bool:
    """Say whether the straight line between two contour points keeps to the mask."""
    line = straight_line(contour, first, second)
    for step in range(len(line)):  # noqa: SIM110 (numba has no generators)
        if not mask[line[step, 0], line[step, 1]]:
            return False
    return True
