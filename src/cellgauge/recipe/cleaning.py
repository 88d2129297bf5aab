"""Dropping small objects and those on the border."""

import numpy as np

from cellgauge.core.arrays import IntArray

_CHUNK_PIXELS = 4_000_000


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
