"""Labelling a large plane in overlapping tiles, without seams."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, product

import numpy as np
import scipy

from cellgauge.core.arrays import Box, IntArray, box_within, grow_box
from cellgauge.core.progress import steps
from cellgauge.imaging.threads import parallel_map, worker_count

TILE_SIDE = 2048
#: Tiles start on multiples of this, so that methods' coarse grids line up between them.
_ALIGNMENT = 64
#: Bounds the memory on machines with many cores; the rest of the cores work inside each tile.
_MAX_TILES_AT_ONCE = 4
#: In pixels, which is 2 GB.
_MAX_LABELS_IN_MEMORY = 500_000_000


def new_labels(shape: Sequence[int]) -> IntArray:
    """Return zeroed int32 labels; very large ones are kept in a temporary file, not in memory."""
    if math.prod(shape) <= _MAX_LABELS_IN_MEMORY:
        return np.zeros(shape, np.int32)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, np.int32, "w+", shape=tuple(shape)))


def whole_box(shape: tuple[int, ...]) -> Box:
    """Return the box that covers an array."""
    return tuple(slice(0, size) for size in shape)


def clip_box(box: Box, bounds: Box) -> Box:
    """Return the part of a box inside another; if there is none, an empty box on its side."""
    return tuple(
        slice(*(min(max(end, limit.start), limit.stop) for end in (side.start, side.stop)))
        for side, limit in zip(box, bounds, strict=True)
    )


def window_around(core: Box, margin: float, shape: tuple[int, ...]) -> Box:
    """Return the aligned window that gives a box this margin."""
    return tuple(
        slice(side.start // _ALIGNMENT * _ALIGNMENT, side.stop)
        for side in grow_box(core, math.ceil(margin), shape)
    )


def tile_cores(shape: tuple[int, ...], side: int) -> list[Box]:
    """Cut a plane into squares; the last ones may be smaller."""
    return list(
        product(*([slice(at, min(at + side, n)) for at in range(0, n, side)] for n in shape))
    )


def in_batches(cores: list[Box]) -> Iterator[tuple[Box, ...]]:
    """Yield as many tiles at a time as may be worked on at once, reporting progress."""
    return steps(list(batched(cores, min(worker_count(), _MAX_TILES_AT_ONCE), strict=False)))


def label_in_tiles(
    label_window: Callable[[Box], IntArray], out: IntArray, margin: float, side: int = TILE_SIDE
) -> None:
    """Fill ``out`` with ids from 1, calling ``label_window`` on one overlapping window at a time.

    Each tile writes only its core. Objects on the two sides of a seam then become one where both
    tiles saw the same object along it, so even one far larger than the margin stays whole.
    Tiles cut the first two axes, and take any further one whole.
    """
    shape = out.shape[:2]
    cores = tile_cores(shape, max(side, 2 * math.ceil(margin)))

    def label_with_rim(core: Box) -> IntArray:
        window = window_around(core, margin, shape)
        return label_window(window)[box_within(grow_box(core, 1, shape), window)]

    count = 0
    seams: dict[tuple[int, int, int], list[IntArray]] = {}
    for batch in in_batches(cores):
        for core, local in zip(batch, parallel_map(label_with_rim, batch), strict=True):
            ids = np.where(local > 0, local + count, 0)
            count += int(local.max())
            inner = box_within(core, grow_box(core, 1, shape))
            out[core] = ids[inner]
            _record_seams(seams, ids, core, inner, shape)
    joined = _join_across(list(seams.values()), count)
    for core in cores:
        out[core] = joined[out[core]]


def _record_seams(
    seams: dict[tuple[int, int, int], list[IntArray]],
    ids: IntArray,
    core: Box,
    inner: Box,
    shape: tuple[int, ...],
) -> None:
    """File a tile's view of the two lines of pixels that flank each of its seams."""
    for axis, along in ((0, 1), (1, 0)):
        lines = np.moveaxis(ids, axis, 0)[:, inner[along]]
        for position, flanks in ((core[axis].start, lines[:2]), (core[axis].stop, lines[-2:])):
            if 0 < position < shape[axis]:
                seams.setdefault((axis, position, core[along].start), []).append(flanks.flatten())


def _join_across(seams: list[list[IntArray]], count: int) -> IntArray:
    """Return the table from the tiles' ids to joined ids."""
    links: list[IntArray] = [np.zeros((2, 0), np.int32)]
    for first, second in seams:
        pairs, shared = np.unique([first, second], axis=1, return_counts=True)
        sizes = [
            np.bincount(side, shared)[side] for side in np.unique_inverse(pairs).inverse_indices
        ]
        links.append(pairs[:, (pairs > 0).all(axis=0) & (2 * shared > np.minimum(*sizes))])
    ends = np.hstack(links)
    graph = scipy.sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count + 1,) * 2)
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.int32)
