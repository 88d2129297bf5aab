"""Connected components of a plane, found on runs of pixels rather than on pixels.

Everything here is 4-connected: 8-connectivity fuses nuclei that only graze each other.
"""

from typing import Any

import numpy as np

from cellgauge.core.arrays import BoolArray, Box, IntArray
from cellgauge.imaging.kernels import kernel

ROW, START, STOP, VALUE = range(4)


def label(
    mask: BoolArray, min_area: int = 0, fill_holes: bool = False, border_area: int | None = None
) -> IntArray:
    """Label the objects of a 2D mask from 1, in raster order, as int32.

    Holes are filled first, if asked, so they count towards ``min_area``. Objects that touch the
    border need ``border_area`` instead, if it is given.
    """
    pixels = np.ascontiguousarray(mask, dtype=bool).view(np.uint8)
    runs = find_runs(pixels)
    if fill_holes:
        _fill_enclosed(runs, connect_runs(runs), *pixels.shape)
        runs = _join_equal_neighbours(runs)
    return _label_runs(runs, pixels.shape, min_area, border_area)


def label_pieces(labels: IntArray, min_area: int = 0, border_area: int | None = None) -> IntArray:
    """Give each connected piece of each id in a 2D int32 array an id of its own."""
    runs = find_runs(np.ascontiguousarray(labels, dtype=np.int32))
    return _label_runs(runs, labels.shape, min_area, border_area)


def fill_own_holes(labels: IntArray) -> IntArray:
    """Fill the holes that one object encloses by itself, and keep the gaps between several."""
    filled = np.array(labels, dtype=np.int32, order="C")
    runs = find_runs(filled)
    _fill_single_owner(runs, connect_runs(runs), filled)
    return filled


def object_boxes(labels: IntArray) -> dict[int, Box]:
    """Return the bounding box of each id in a 2D int32 array with small ids."""
    bounds = _bounds(find_runs(np.ascontiguousarray(labels, dtype=np.int32)))
    return {
        object_id: (slice(top, bottom), slice(left, right))
        for object_id, (top, bottom, left, right) in enumerate(bounds.tolist())
        if object_id and bottom
    }


def _label_runs(
    runs: IntArray, shape: tuple[int, ...], min_area: int, border_area: int | None
) -> IntArray:
    roots = connect_runs(runs)
    needed = np.full(len(runs), min_area, np.int64)
    if border_area is not None:
        needed[_reaches_border(runs, roots, *shape)] = border_area
    return _paint(runs, roots, needed, np.zeros(shape, np.int32))


@kernel
def find_runs(values: IntArray) -> IntArray:
    """Encode a plane as (row, start, stop, value) runs, background included."""
    height, width = values.shape
    per_row = np.ones(height, np.int64)
    for row in range(height):
        left, right = values[row, :-1], values[row, 1:]
        changes = 0
        for column in range(width - 1):
            changes += left[column] != right[column]
        per_row[row] += changes
    runs = np.empty((per_row.sum(), 4), np.int32)
    count = 0
    for row in range(height):
        line = values[row]
        start = 0
        for remaining in range(per_row[row], 0, -1):
            value = line[start]
            stop = start + 1 if remaining > 1 else width
            while stop < width and line[np.uint64(stop)] == value:
                stop += 1
            runs[count, ROW], runs[count, VALUE] = row, value
            runs[count, START], runs[count, STOP] = start, stop
            count += 1
            start = stop
    return runs


@kernel
def find_root(parent: IntArray, node: Any) -> int:
    """Return a node's root in a union-find forest, halving the path on the way."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def connect_runs(runs: IntArray) -> IntArray:
    """Return, for each run, the first run of its component of equal values."""
    parent = np.arange(len(runs))
    above, below = 0, np.searchsorted(runs[:, ROW], 1)
    # Runs tile every row, so two cursors a row apart always overlap.
    while below < len(runs):
        if runs[above, VALUE] == runs[below, VALUE]:
            first, second = find_root(parent, above), find_root(parent, below)
            parent[max(first, second)] = min(first, second)
        above_stop, below_stop = runs[above, STOP], runs[below, STOP]
        above += above_stop <= below_stop
        below += below_stop <= above_stop
    for run in range(len(runs)):
        parent[run] = parent[parent[run]]
    return parent


@kernel
def _reaches_border(runs: IntArray, roots: IntArray, height: int, width: int) -> BoolArray:
    reaches = np.zeros(len(runs), np.bool_)
    for run in range(len(runs)):
        row = runs[run, ROW]
        if row == 0 or row == height - 1 or runs[run, START] == 0 or runs[run, STOP] == width:
            reaches[roots[run]] = True
    return reaches


@kernel
def _fill_enclosed(runs: IntArray, roots: IntArray, height: int, width: int) -> None:
    is_open = _reaches_border(runs, roots, height, width)
    for run in range(len(runs)):
        if not is_open[roots[run]]:
            runs[run, VALUE] = 1


@kernel
def _fill_single_owner(runs: IntArray, roots: IntArray, labels: IntArray) -> None:
    stays = _reaches_border(runs, roots, labels.shape[0], labels.shape[1])
    for run in range(len(runs)):
        root = roots[run]
        if runs[run, VALUE] != 0 or stays[root]:
            continue
        owner = runs[root - 1, VALUE]
        shared = runs[run - 1, VALUE] != owner or runs[run + 1, VALUE] != owner
        for row in (runs[run, ROW] - 1, runs[run, ROW] + 1):
            for column in range(runs[run, START], runs[run, STOP]):
                shared |= labels[row, column] != 0 and labels[row, column] != owner
        stays[root] = shared
    for run in range(len(runs)):
        if runs[run, VALUE] == 0 and not stays[roots[run]]:
            for column in range(runs[run, START], runs[run, STOP]):
                labels[runs[run, ROW], column] = runs[roots[run] - 1, VALUE]


@kernel
def _join_equal_neighbours(runs: IntArray) -> IntArray:
    last = 0
    for run in range(1, len(runs)):
        if runs[run, START] > 0 and runs[run, VALUE] == runs[last, VALUE]:
            runs[last, STOP] = runs[run, STOP]
        else:
            last += 1
            for part in range(4):
                runs[last, part] = runs[run, part]
    return runs[: last + 1]


@kernel
def _paint(runs: IntArray, roots: IntArray, min_areas: IntArray, labels: IntArray) -> IntArray:
    areas = np.zeros(len(runs), np.int64)
    for run in range(len(runs)):
        areas[roots[run]] += runs[run, STOP] - runs[run, START]
    ids = np.zeros(len(runs), np.int32)
    count = 0
    for run in range(len(runs)):
        root = roots[run]
        if runs[run, VALUE] == 0 or areas[root] < min_areas[root]:
            continue
        if root == run:
            count += 1
            ids[root] = count
        labels[runs[run, ROW], runs[run, START] : runs[run, STOP]] = ids[root]
    return labels


@kernel
def _bounds(runs: IntArray) -> IntArray:
    bounds = np.zeros((runs[:, VALUE].max() + 1, 4), np.int64)
    for run in runs:
        box = bounds[run[VALUE]]
        if box[1] == 0:
            box[0], box[2] = run[ROW], run[START]
        box[1], box[2], box[3] = run[ROW] + 1, min(box[2], run[START]), max(box[3], run[STOP])
    return bounds
