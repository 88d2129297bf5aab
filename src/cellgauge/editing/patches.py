"""Random patches, which make a partial reference a fair sample, and the score that they give."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from cellgauge.core.arrays import Array, Box, FloatArray, box_within
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.editing.edit import Edit, Region, cell_at, corner, joint_box, shift_box
from cellgauge.metrics.confidence import Interval, mean_interval
from cellgauge.metrics.evaluation import evaluate


class PatchScore(NamedTuple):
    """The match error in the complete patches.

    ``error`` is NaN where they hold nothing, and ``interval`` needs two of them that do.
    """

    cells: int
    error: float
    interval: Interval | None


def next_patch(
    shape: tuple[int, ...], side: int, taken: Sequence[Box], random: np.random.Generator
) -> Box:
    """Draw a box from a grid over the plane, leaving out those that are mostly taken.

    On a grid every pixel is equally likely to be drawn, at the border too, and none twice.
    """
    stops = [np.linspace(0, size, max(round(size / side), 1) + 1).astype(int) for size in shape]
    sides = [[slice(*ends) for ends in pairwise(axis.tolist())] for axis in stops]
    tiles = list(product(*sides))
    for index in random.permutation(len(tiles)):
        tile = tiles[index]
        if 2 * sum(_shared_area(tile, box) for box in taken) < _shared_area(tile, tile):
            return tile
    raise InputError("Every patch of this plane is complete.")


def copy_cells(
    labels: Array, mask: Array, box: Box, complete: Sequence[Box], first_id: int
) -> Edit:
    """Return the edit that copies in every cell of a mask that reaches into a box.

    The user has decided already on objects that are mostly drawn over, or whose centre lies in a
    complete box, so those stay out. The new ids count up from ``first_id``.
    """
    cells: list[Region] = []
    left = np.asarray(mask[box]) != 0
    while left.any():
        cell = cell_at(mask, tuple(np.unravel_index(left.argmax(), left.shape) + corner(box)))
        around = joint_box(box, cell.box)
        left &= ~cell.within(around)[box_within(box, around)]
        free = cell.mask & (np.asarray(labels[cell.box]) == 0)
        centre = np.argwhere(cell.mask).mean(axis=0) + corner(cell.box)
        if 2 * free.sum() > cell.mask.sum() and not any(holds(each, centre) for each in complete):
            cells.append(Region(cell.box, free))
    around = joint_box(box, *(cell.box for cell in cells))
    patch = np.array(labels[around], np.int64)
    for new_id, cell in enumerate(cells, first_id):
        patch[box_within(cell.box, around)][cell.mask] = new_id
    return Edit(around, patch)


def empty_box(false_object: Region, *others: Array) -> Box:
    """Return a box that covers most of a false object, and no other cell of these labels."""
    taken = np.any([np.asarray(labels[false_object.box]) != 0 for labels in others], axis=0)
    taken &= ~false_object.mask
    depth = ndi.distance_transform_edt(np.pad(false_object.mask, 1))[1:-1, 1:-1]
    ends = np.add.outer(np.unravel_index(depth.argmax(), depth.shape), (0, 1))
    for _, axis, end in product(range(max(taken.shape)), (0, 1), (0, 1)):
        grown = ends.copy()
        grown[axis, end] = np.clip(ends[axis, end] + 2 * end - 1, 0, taken.shape[axis])
        if not taken[slice(*grown[0]), slice(*grown[1])].any():
            ends = grown
    return shift_box(tuple(slice(*side) for side in ends), corner(false_object.box))


def score_patches(
    planes: Sequence[tuple[Array, Array, Sequence[Box]]],
) -> PatchScore:
    """Score masks within complete boxes, given as (mask, reference, boxes) for each plane.

    A cell or a false object belongs to the box that holds its centre. Cells drawn elsewhere were
    not chosen at random, so they are left out.
    """
    errors: list[float] = []
    groups: list[int] = []
    cells = boxes_before = 0
    for mask, labels, boxes in planes:
        result = evaluate(mask, Reference(labels, complete=tuple(boxes)))
        of_cells = _holders(result.columns, boxes)[result.counted]
        holders = np.append(of_cells, _holders(result.added_columns, boxes)[result.counted_added])
        errors += result.match_errors[holders >= 0].tolist()
        groups += (holders[holders >= 0] + boxes_before).tolist()
        cells += int((of_cells >= 0).sum())
        boxes_before += len(boxes)
    return PatchScore(
        cells, float(np.mean(errors or np.nan)), mean_interval(errors, groups, bounds=(0, 1))
    )


def holds(box: Box, point: Iterable[float | FloatArray]) -> Array:
    """Tell whether a point, or each of an array of points, lies in a box."""
    sides = zip(box, point, strict=True)
    return np.all([(s.start - 0.5 <= at) & (at < s.stop - 0.5) for s, at in sides], axis=0)


def _holders(columns: Mapping[str, Array], boxes: Sequence[Box]) -> Array:
    """Return the index of the box that holds each centre, or −1."""
    holders = np.full(len(columns["row"]), -1)
    for index, box in enumerate(boxes):
        holders[holds(box, (columns["row"], columns["column"]))] = index
    return holders


def _shared_area(first: Box, second: Box) -> int:
    rows, columns = (
        max(min(one.stop, other.stop) - max(one.start, other.start), 0)
        for one, other in zip(first, second, strict=True)
    )
    return rows * columns
