"""Masks whose values are not ids: class maps, a few values reused, or 0/255 with soft edges."""

import numpy as np
import skimage

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.reference import WHITES
from cellgauge.imaging.components import label_pieces

#: With more values than this, a mask is taken to have one per cell.
_MAX_CLASSES = 32
#: Smaller pieces are slivers of a cell, as where outlines overlapped.
_MIN_PIECE_AREA = 9
_PIECES_PER_VALUE = 1.5
_SAMPLED_ROWS = 128


def soft_foreground(values: IntArray, largest: int) -> BoolArray | None:
    """Return the foreground of a black and white mask that was smoothed or resized."""
    if largest not in WHITES:
        return None
    plane = _fullest_plane(values)
    # Greys lie only on slopes. Cells with ids of their own are flat inside.
    inner = plane[1:-1, 1:-1]
    is_flat = (inner == plane[:-2, :-2]) & (inner == plane[2:, 2:]) & (inner == plane[2:, :-2])
    flat = inner[is_flat & (inner == plane[:-2, 2:]) & (inner > largest // 16)]
    is_soft = flat.size and np.mean(flat > largest - largest // 128 - 1) > 0.98
    return values > largest // 2 if is_soft and len(np.unique(plane)) > 4 else None


def background_class(values: IntArray) -> int:
    """Return the value that stands for background: 0, unless a class map has no 0."""
    plane = _fullest_plane(values)
    if not (_has_few_values(plane) and values.all()):
        return 0
    border = np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
    present, counts = np.unique(border, return_counts=True)
    commonest = int(present[counts.argmax()])
    others = np.where(plane == commonest, 0, plane)
    is_surrounded = len(present) == 1 and others.any()
    return commonest if is_surrounded or values_repeat(others) else 0


def values_repeat(values: IntArray, may_be_many: bool = False) -> bool:
    """Tell whether each value marks several separate cells."""
    plane = _fullest_plane(values)
    if not (may_be_many or _has_few_values(plane)):
        return False
    present, compact = np.unique(plane, return_inverse=True)
    pieces = label_pieces(compact + bool(present[0]), _MIN_PIECE_AREA).max()
    return bool(pieces > _PIECES_PER_VALUE * np.count_nonzero(present))


def label_patches(values: IntArray, axes: str | None) -> IntArray:
    """Give each connected patch of one value an id, frame by frame in a time series."""
    if not axes or "T" not in axes:
        return skimage.measure.label(values, connectivity=1).astype(np.int32)
    # Neighbouring frames get opposite signs, so that no patch spans two.
    signs = np.where(np.indices(values.shape, sparse=True)[axes.index("T")] % 2, -1, 1)
    return label_patches(values * signs, None)


def _has_few_values(plane: IntArray) -> bool:
    rows = plane[:: max(len(plane) // _SAMPLED_ROWS, 1)]
    return len(np.unique(rows[:, 1:][rows[:, 1:] != rows[:, :-1]])) <= _MAX_CLASSES


def _fullest_plane(values: IntArray) -> IntArray:
    planes = values.reshape(-1, *values.shape[-2:])
    return planes[0] if len(planes) == 1 else max(planes, key=np.count_nonzero)
