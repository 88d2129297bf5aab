"""Masks and references that hold one value for all their cells."""

from typing import NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.reference import WHITES
from cellgauge.imaging.components import label
from cellgauge.metrics.overlap import OverlapTable

#: A lone drawn cell may have stray pixels, up to this part of its area.
_STRAY_PIXELS = 0.05


class Labelled(NamedTuple):
    """A table in which each cell and object has its own id, and which sides were binary."""

    table: OverlapTable
    binary_mask: bool
    binary_reference: bool


def label_binary(table: OverlapTable, known_binary: bool, judge_splits: bool) -> Labelled:
    """Give the connected pieces of a side that holds a single value ids of their own.

    A lone id in one piece is simply a cell, such as the first that a user draws. A binary
    reference fuses touching cells, so the mask's are fused too unless ``judge_splits``.
    """
    is_cell, is_object = table.cell > 0, table.object > 0
    strays = 0.0 if table.complete is True or known_binary else _STRAY_PIXELS
    white = len(table.cell_ids) == 2 and table.cell_ids[1] in WHITES
    cut_reference = len(table.cell_ids) == 2 and _in_pieces(table, is_cell, 0 if white else strays)
    binary_reference = known_binary or white or cut_reference
    binary_mask = len(table.object_ids) == 2 and _in_pieces(table, is_object, 0)
    cut_mask = binary_mask or (binary_reference and not judge_splits and len(table.object_ids) > 2)
    if cut_mask or cut_reference:
        table = table.recounted(
            _pieces(table.paint(is_object))
            if cut_mask
            else table.paint(table.object_ids[table.object]),
            _pieces(table.paint(is_cell))
            if cut_reference
            else table.paint(table.cell_ids[table.cell]),
        )
    return Labelled(table, binary_mask, binary_reference)


def _in_pieces(table: OverlapTable, rows: BoolArray, strays: float) -> bool:
    pieces = _pieces(table.paint(rows, table.pairs[rows].box()))
    if pieces.max() == 1 or not strays:
        return bool(pieces.max() > 1)
    areas = np.bincount(pieces[pieces > 0])
    return bool(areas.max() < (1 - strays) * areas.sum())


def _pieces(foreground: BoolArray) -> IntArray:
    return label(foreground) if foreground.ndim == 2 else scipy.ndimage.label(foreground)[0]
