"""Dropping objects: the small, those on the border, and those outside a measurement's range."""

import numpy as np

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.image import Image
from cellgauge.measurements.ranges import within
from cellgauge.measurements.table import measure_columns
from cellgauge.recipe.stages import Stages

_CHUNK_PIXELS = 4_000_000


def drop_objects(labels: IntArray, min_size: int, border_size: float) -> None:
    """Drop small objects and renumber from 1, in place. Those on the sides need ``border_size``."""
    count = int(labels.max()) + 1
    sizes = sum(
        (np.bincount(ids[ids > 0], minlength=count) for ids in _chunks(labels)), np.zeros(count)
    )
    needed = np.where(_on_border(labels, count), border_size, min_size)
    keep = sizes >= np.maximum(needed, 1)
    relabel(labels, np.cumsum(keep) * keep)


def kept_cells(stages: Stages, cells: IntArray, nuclei: IntArray | None, image: Image) -> BoolArray:
    """Mark the ids that are in the recipe's ranges, and off the border if it asks for that."""
    count = int(cells.max()) + 1
    keep = np.arange(count) > 0
    if stages.common.drop_border:
        keep &= ~_on_border(cells, count)
    if stages.keep:
        wants_een = any(each.column == "een" for each in stages.keep)
        edge_channel = (stages.outlined_channel or 0) if wants_een else None
        table = measure_columns(cells, image, nuclei=nuclei, edge_channel=edge_channel)
        passed = table["label"][within(table, stages.keep)]
        keep &= np.isin(np.arange(count), passed)
    return keep


def relabel(labels: IntArray, new_ids: IntArray) -> None:
    """Replace each id of a C-contiguous array by its entry in a table, in place."""
    new_ids = new_ids.astype(labels.dtype)
    for ids in _chunks(labels):
        cells = ids > 0
        ids[cells] = new_ids[ids[cells]]


def _chunks(labels: IntArray) -> list[IntArray]:
    """Return views that cover an array, so that a slide needs no second copy."""
    return np.array_split(labels.reshape(-1), labels.size // _CHUNK_PIXELS + 1)


def _on_border(labels: IntArray, count: int) -> BoolArray:
    touches = np.zeros(count, bool)
    touches[labels[..., [0, -1], :]] = touches[labels[..., [0, -1]]] = True
    return touches
