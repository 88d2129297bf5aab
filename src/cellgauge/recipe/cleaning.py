"""Dropping small objects and those on the border."""

import numpy as np

from cellgauge.core.arrays import IntArray

_CHUNK_PIXELS = 4_000_000


def drop_objects(labels: IntArray, min_size: int, border_size: float) -> None:
    """Drop small objects and renumber from 1, in place. Those on the sides need ``border_size``.

    The array is C-contiguous, and is worked on in chunks so that a slide needs no second copy.
    """
    chunks = np.array_split(labels.reshape(-1), labels.size // _CHUNK_PIXELS + 1)
    count = int(labels.max()) + 1
    sizes = sum((np.bincount(ids[ids > 0], minlength=count) for ids in chunks), np.zeros(count))
    needed = np.full(count, min_size, float)
    needed[labels[..., [0, -1], :]] = needed[labels[..., [0, -1]]] = border_size
    keep = sizes >= np.maximum(needed, 1)
    renumbered = (np.cumsum(keep) * keep).astype(labels.dtype)
    for ids in chunks:
        cells = ids > 0
        ids[cells] = renumbered[ids[cells]]
