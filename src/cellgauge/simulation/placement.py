"""Finding room for cells: apart from the others, or pressed against one."""

import math

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.progress import steps
from cellgauge.imaging.kernels import kernel
from cellgauge.simulation.outlines import DIRECTIONS, outline_point, radius_towards
from cellgauge.simulation.settings import SimulationSettings

#: Cells handled between two chances to cancel.
BATCH = 500

_TRIES = 120
#: A cell that stands apart keeps this many of its radii clear.
_CLEARANCE = 1.2


def place_cells(
    outlines: FloatArray,
    shape: tuple[int, int],
    settings: SimulationSettings,
    rng: np.random.Generator,
) -> FloatArray:
    """Return a (row, column) centre for each outline; NaN for one that found no room."""
    centres = np.full((len(outlines), 2), np.nan)
    taken = np.zeros(shape, bool)
    clustered = rng.random(len(outlines)) < settings.clustering
    for start in steps(range(0, len(outlines), BATCH)):
        stop = min(start + BATCH, len(outlines))
        chances = rng.random((stop - start, _TRIES, 3))
        _place(outlines, clustered, settings.overlap, chances, start, centres, taken)
        if np.isnan(centres[start:stop]).all():
            break
    return centres


@kernel
def _place(
    outlines: FloatArray,
    clustered: BoolArray,
    overlap: float,
    chances: FloatArray,
    start: int,
    centres: FloatArray,
    taken: BoolArray,
) -> None:
    height, width = taken.shape
    for cell in range(start, start + len(chances)):
        outline = outlines[cell]
        for attempt in range(_TRIES):
            first, second, third = chances[cell - start, attempt]
            pressed = 1 - 2 * overlap * (0.25 + 0.75 * third)
            if clustered[cell] and cell > 0 and attempt < _TRIES // 2:
                neighbour = int(first * cell)
                down, right = math.sin(2 * math.pi * second), math.cos(2 * math.pi * second)
                distance = radius_towards(outlines[neighbour], down, right)
                distance += pressed * radius_towards(outline, -down, -right)
                row = centres[neighbour, 0] + distance * down
                column = centres[neighbour, 1] + distance * right
                clear = max(0.9 - 2 * overlap, 0.0)
            else:
                row, column = first * (height - 1), second * (width - 1)
                clear = _CLEARANCE if attempt < _TRIES * 3 // 4 else max(pressed, 0.0)
            within = 0 <= row <= height - 1 and 0 <= column <= width - 1
            if within and _is_free(taken, outline, row, column, clear):
                centres[cell, 0], centres[cell, 1] = row, column
                _take(taken, outline, row, column)
                break


@kernel
def _is_free(taken: BoolArray, outline: FloatArray, row: float, column: float, size: float) -> bool:
    """Probe rings of the outline scaled by ``size``; no earlier cell is small enough to hide."""
    height, width = taken.shape
    if taken[round(row), round(column)]:
        return False
    for ring in range(3, 0, -1):
        for direction in range(0, DIRECTIONS, 2):
            down, across = outline_point(outline, direction, size * ring / 3)
            r, c = round(row + down), round(column + across)
            if 0 <= r < height and 0 <= c < width and taken[r, c]:
                return False
    return True


@kernel
def _take(taken: BoolArray, outline: FloatArray, row: float, column: float) -> None:
    top, bottom, left, right = extent(outline, row, column, taken.shape[0], taken.shape[1])
    for r in range(top, bottom):
        for c in range(left, right):
            radius = radius_towards(outline, r - row, c - column)
            taken[r, c] |= (r - row) ** 2 + (c - column) ** 2 <= radius**2


@kernel
def extent(
    outline: FloatArray, row: float, column: float, height: int, width: int
) -> tuple[int, int, int, int]:
    """Return the top, bottom, left and right of a box that holds a placed outline."""
    top, bottom, left, right = row, row, column, column
    for direction in range(DIRECTIONS):
        for size in (0.6, 0.8, 1.0):  # A bent protrusion can bulge beyond its tip.
            down, across = outline_point(outline, direction, size)
            top, bottom = min(top, row + down), max(bottom, row + down)
            left, right = min(left, column + across), max(right, column + across)
    return (
        max(int(top) - 1, 0),
        min(int(bottom) + 3, height),
        max(int(left) - 1, 0),
        min(int(right) + 3, width),
    )
