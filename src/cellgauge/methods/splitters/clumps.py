"""What every splitter shares: pick out the objects with a dent, divide each, and relabel."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray, grow_box
from cellgauge.core.progress import steps
from cellgauge.core.settings import setting
from cellgauge.imaging.components import label, label_pieces, object_boxes
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.methods.splitters.contours import trace
from cellgauge.methods.splitters.pockets import find_pockets

#: No piece is smaller than this share of a typical cell, so the default size filter keeps all.
SMALLEST_PIECE = 0.12


class Clump(NamedTuple):
    """An object's filled mask and the image, in its box grown by a pixel where there is room."""

    mask: BoolArray
    holes: BoolArray
    pixels: FloatArray
    background: float
    diameter: float


def smallest_setting(default: float = 0.2) -> Any:
    """Declare the area of the smallest piece that a cut may leave."""
    return setting(
        default,
        "No cut leaves a piece smaller than this share of a typical cell.",
        label="Smallest piece",
        limits=(SMALLEST_PIECE, 2),
        tune=(SMALLEST_PIECE, 0.2, 0.35, 0.5),
        rare=True,
    )


def cell_area(diameter: float) -> float:
    """Return the area of a round cell."""
    return math.pi * diameter**2 / 4


def make_clump(own: BoolArray, pixels: FloatArray, diameter: float) -> Clump:
    """Describe an object from its own pixels and the image in the same box."""
    filled = label(own, fill_holes=True) > 0
    return Clump(filled, filled & ~own, np.ascontiguousarray(pixels), float(pixels.min()), diameter)


def split_clumps(
    objects: IntArray, plane: Plane, min_depth: float, divide: Callable[[Clump], IntArray | None]
) -> IntArray:
    """Divide each object that has a pocket deeper than ``min_depth`` pixels.

    ``divide`` returns int32 labels of the pieces, or ``None`` to leave the clump whole. Pixels
    that it leaves at 0, and slivers, go to the nearest piece, so no foreground is lost.
    """
    cells = np.array(objects, dtype=np.int32, order="C")
    boxes = object_boxes(cells)
    corners = [(key, rows.start, columns.start) for key, (rows, columns) in boxes.items()]
    starts = np.array(corners, np.int64).reshape(-1, 3)
    next_id = max(boxes, default=0) + 1
    smallest = math.ceil(SMALLEST_PIECE * cell_area(plane.diameter))
    for key in steps(starts[_is_dented(cells, starts, min_depth), 0].tolist()):
        box = grow_box(boxes[key], 1, cells.shape)
        own = cells[box] == key
        if np.count_nonzero(own) < 2 * smallest:
            continue
        pieces = divide(make_clump(own, plane.pixels[box], plane.diameter))
        if pieces is None:
            continue
        pieces = label_pieces(pieces * own, smallest)
        if (count := int(pieces.max())) > 1:
            _grow(pieces, own)
            cells[box][pieces > 1] = pieces[pieces > 1] + (next_id - 2)
            next_id += count - 1
    return cells


@kernel
def _is_dented(labels: IntArray, starts: IntArray, min_depth: float) -> BoolArray:
    dented = np.zeros(len(starts), np.bool_)
    down, right = 0, 1
    for index in range(len(starts)):
        key, row, column = starts[index, 0], starts[index, 1], starts[index, 2]
        while labels[row, column] != key:
            column += 1
        dented[index] = len(find_pockets(trace(labels, row, column, down, right), min_depth)[1]) > 0
    return dented


@kernel
def _grow(pieces: IntArray, own: BoolArray) -> None:
    """Spread the pieces over the rest of the object, breadth first."""
    height, width = pieces.shape
    queue = np.empty(height * width, np.int64)
    head = tail = 0
    for row in range(height):
        for column in range(width):
            queue[tail] = row * width + column
            tail += pieces[row, column] > 0
    while head < tail:
        row, column = divmod(queue[head], width)
        head += 1
        for r, c in ((row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)):
            if 0 <= r < height and 0 <= c < width and own[r, c] and pieces[r, c] == 0:
                pieces[r, c] = pieces[row, column]
                queue[tail] = r * width + c
                tail += 1
