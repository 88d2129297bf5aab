"""From an evaluation's rows to its pixels, and back."""

from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import BoolArray, Box, IntArray
from cellgauge.metrics.parts import Part
from cellgauge.metrics.result import Evaluation

MISSED_PIXEL, ADDED_PIXEL, SHARED_PIXEL = 1, 2, 3


class Item(NamedTuple):
    """A reference cell or an added object. It names the same thing after an edit."""

    frame: int
    plane: int | None
    label: int
    added: bool = False


class ItemPixels(NamedTuple):
    """The pixels of a cell and of its estimate, inside a box of their frame."""

    box: Box
    cell: BoolArray
    estimate: BoolArray


def item_of_row(evaluation: Evaluation, row: int) -> Item:
    """Name a row of ``cells``; the rows of ``added_objects`` follow on after those."""
    for added in (False, True):
        for part in evaluation.parts:
            labels = _labels(part, added)
            if row < len(labels):
                return Item(part.frame, part.plane, int(labels[row]), added)
            row -= len(labels)
    raise IndexError(row)


def row_of_item(evaluation: Evaluation, item: Item) -> int | None:
    """Undo :func:`item_of_row`; ``None`` if the evaluation has no such item."""
    before = len(evaluation.counted) if item.added else 0
    for part in evaluation.parts:
        labels = _labels(part, item.added)
        if _holds(part, item) and len(found := np.flatnonzero(labels == item.label)):
            return before + int(found[0])
        before += len(labels)
    return None


def item_at(evaluation: Evaluation, frame: int, pixel: tuple[int, ...]) -> Item | None:
    """Return the cell at a pixel of a frame, else the cell or added object of the mask there."""
    for part in evaluation.parts:
        one, table = part.matching, part.matching.table
        inside = all(s.start <= at < s.stop for s, at in zip(table.box, pixel, strict=True))
        if part.frame != frame or not inside:
            continue
        box = tuple(slice(at, at + 1) for at in pixel)
        pair = table.paint(np.arange(len(table.cell)), box).item()
        cell, mask_object = table.cell[pair], table.object[pair]
        if not cell and mask_object:
            if one.is_added[mask_object - 1]:
                return Item(frame, part.plane, int(table.object_ids[mask_object]), added=True)
            cell = one.of_objects.closest[mask_object - 1]
        if cell:
            return Item(frame, part.plane, int(table.cell_ids[cell]))
    return None


def pixels_of(evaluation: Evaluation, item: Item) -> ItemPixels:
    """Return the pixels of an item that the evaluation holds."""
    one = next(part.matching for part in evaluation.parts if _holds(part, item))
    table = one.table
    if item.added:
        in_estimate = table.object_ids[table.object] == item.label
        in_cell = np.zeros_like(in_estimate)
    else:
        in_cell = table.cell_ids[table.cell] == item.label
        in_estimate = np.isin(table.object, table.object[in_cell & one.in_estimate])
    box = table.pairs[in_cell | in_estimate].box()
    return ItemPixels(box, table.paint(in_cell, box), table.paint(in_estimate, box))


def error_pixels(part: Part) -> IntArray:
    """Paint the missed, added and shared pixels. What may be an undrawn cell is left out."""
    one, table = part.matching, part.matching.table
    is_judged = np.append(False, (one.of_objects.assigned > 0) | one.object_in_complete)
    in_cell, in_object = table.cell > 0, table.object > 0
    kinds = [in_cell & in_object, in_cell, is_judged[table.object]]
    return table.paint(np.select(kinds, [SHARED_PIXEL, MISSED_PIXEL, ADDED_PIXEL]).astype(np.uint8))


def _labels(part: Part, added: bool) -> IntArray:
    table = part.matching.table
    return table.object_ids[1:][part.matching.is_added] if added else table.cell_ids[1:]


def _holds(part: Part, item: Item) -> bool:
    return (part.frame, part.plane) == (item.frame, item.plane)
