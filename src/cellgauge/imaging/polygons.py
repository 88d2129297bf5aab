"""From labels to polygons and back, exactly.

A ring is an (n, 2) array of (row, column) corners, not closed. Pixel (r, c) spans r to r + 1 and
c to c + 1, as in ImageJ and QuPath.
"""

import math
from collections.abc import Sequence

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import label_pieces
from cellgauge.imaging.kernels import kernel

#: An outer ring, then its holes.
Polygon = list[Array]


def trace_polygons(labels: IntArray) -> dict[int, list[Polygon]]:
    """Return each id's 4-connected pieces, outlined along pixel edges.

    No ring touches itself, so the polygons are valid simple features.
    """
    fits = labels.max() < 2**31
    compact = labels if fits else np.searchsorted(np.union1d(labels, labels.dtype.type(0)), labels)
    pieces = np.pad(label_pieces(compact), 1)
    edges = np.count_nonzero(pieces[1:] != pieces[:-1])
    # Each level edge lies on at most two rings, and a ring has two corners per level stretch.
    corners, rings = np.empty((4 * edges, 2), np.int32), np.empty((edges, 4), np.int64)
    count = _trace_rings(pieces, np.zeros(pieces.shape, bool), corners, rings)
    polygons: dict[int, Polygon] = {}
    cells: dict[int, list[Polygon]] = {}
    start = 0
    for piece, row, column, stop in rings[:count].tolist():
        if piece not in polygons:  # Raster order meets the outer ring first.
            polygons[piece] = []
            cells.setdefault(int(labels[row, column]), []).append(polygons[piece])
        polygons[piece].append(corners[start:stop])
        start = stop
    return dict(sorted(cells.items()))


def fill_rings(rings: Sequence[Array], shape: tuple[int, ...]) -> tuple[int, int, BoolArray]:
    """Return the top, left and mask of the pixels whose centres lie inside an odd number of rings.

    The mask covers only the rings' bounding box, cut to a plane of this shape.
    """
    corners = np.concatenate(rings, dtype=np.float64)
    stops = np.cumsum([len(ring) for ring in rings])
    return _fill_rings(corners, stops, shape[0], shape[1])


@kernel
def _trace_rings(pieces: IntArray, seen: BoolArray, corners: IntArray, rings: IntArray) -> int:
    """Walk round every ring of a padded plane, with the piece on the right hand."""
    corner_count = ring_count = 0
    for first_row in range(1, pieces.shape[0] - 1):
        for first_column in range(1, pieces.shape[1] - 1):
            piece = pieces[first_row, first_column]
            if piece == 0 or pieces[first_row - 1, first_column] == piece:
                continue
            row, column, down, right = first_row, first_column, 0, 1
            if seen[row, column]:
                continue
            while not (right == 1 and seen[row, column]):
                if right == 1:
                    seen[row, column] = True
                row, column = row + down, column + right
                ahead_left = pieces[row + (down - right - 1) // 2, column + (right + down - 1) // 2]
                ahead_right = pieces[
                    row + (down + right - 1) // 2, column + (right - down - 1) // 2
                ]
                if ahead_left == piece:
                    down, right = -right, down
                elif ahead_right != piece:
                    down, right = right, -down
                else:
                    continue
                corners[corner_count, 0], corners[corner_count, 1] = row - 1, column - 1
                corner_count += 1
            ring = rings[ring_count]
            ring[0], ring[1], ring[2], ring[3] = (
                piece,
                first_row - 1,
                first_column - 1,
                corner_count,
            )
            ring_count += 1
    return ring_count


@kernel
def _next_centre(position: float, low: int, high: int) -> int:
    """Return the first pixel whose centre lies past a position, from ``low`` to ``high``."""
    return math.floor(min(max(position + 0.5, low), high))


@kernel
def _fill_rings(
    corners: FloatArray, stops: IntArray, height: int, width: int
) -> tuple[int, int, BoolArray]:
    top, bottom, left, right = height, 0, width, 0
    for corner in range(len(corners)):
        row = _next_centre(corners[corner, 0], 0, height)
        column = _next_centre(corners[corner, 1], 0, width)
        top, bottom = min(top, row), max(bottom, row)
        left, right = min(left, column), max(right, column)
    inside = np.zeros((bottom - top, right - left), np.bool_)
    start = 0
    for stop in stops:
        for corner in range(start, stop):
            a, b = corners[corner], corners[corner + 1 if corner + 1 < stop else start]
            if a[0] > b[0]:
                a, b = b, a
            for row in range(_next_centre(a[0], top, bottom), _next_centre(b[0], top, bottom)):
                crossing = a[1] + (row + 0.5 - a[0]) * (b[1] - a[1]) / (b[0] - a[0])
                column = _next_centre(crossing, left, right)
                if column < right:
                    inside[row - top, column - left] ^= True
        start = stop
    for row in range(bottom - top):
        for column in range(1, right - left):
            inside[row, column] ^= inside[row, column - 1]
    return top, left, inside
