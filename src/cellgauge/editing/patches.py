"""Random patches, which make a partial reference a fair sample, and the score that they give."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, Box, FloatArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.metrics.confidence import Interval, mean_interval
from cellgauge.metrics.evaluation import evaluate


class PatchScore(NamedTuple):
    """The match error in the complete patches; ``interval`` needs two of them with cells."""

    cells: int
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
    raise InputError("No patch is left: untick “Only some cells are drawn”.")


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
    return PatchScore(cells, mean_interval(errors, groups, bounds=(0, 1)))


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
