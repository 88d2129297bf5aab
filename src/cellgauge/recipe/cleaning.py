"""The last stage: moving outlines, and dropping small or border objects."""

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.imaging.components import fill_own_holes, label_pieces
from cellgauge.imaging.outlines import move_outlines
from cellgauge.recipe.common import CommonSettings

_CHUNK_PIXELS = 4_000_000


def clean(cells: IntArray, common: CommonSettings, diameter: float, has_holes: bool) -> IntArray:
    """Return a new array of a plane's cells, numbered from 1, with the common settings applied."""
    min_area = common.smallest_area(diameter)
    cells = label_pieces(fill_own_holes(cells) if has_holes else cells, min_area)
    if common.edge:
        cells = move_outlines(cells, common.edge * diameter)
    if common.edge < 0:
        drop_objects(cells, min_area)
    return cells


def drop_objects(labels: IntArray, min_size: int = 1, on_border: bool = False) -> None:
    """Drop small objects, and those on the sides if asked, and renumber from 1, all in place.

    The array is C-contiguous, and is worked on in chunks so that a slide needs no second copy.
    """
    chunks = np.array_split(labels.reshape(-1), labels.size // _CHUNK_PIXELS + 1)
    count = int(labels.max()) + 1
    sizes = sum((np.bincount(ids[ids > 0], minlength=count) for ids in chunks), np.zeros(count))
    keep = sizes >= max(min_size, 1)
    if on_border:
        keep[labels[..., [0, -1], :]] = keep[labels[..., [0, -1]]] = False
    renumbered = (np.cumsum(keep) * keep).astype(labels.dtype)
    for ids in chunks:
        cells = ids > 0
        ids[cells] = renumbered[ids[cells]]
