"""Concavity points with the direction in which each one points into its object."""

from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.splitting.contours import straight_line
from cellgauge.splitting.cutting import Piece
from cellgauge.splitting.pockets import DEEPEST, FIRST, LAST, local_depth


class Concavities(NamedTuple):
    """Per concavity: contour index, (row, column), depth below its chord and a unit vector."""

    indices: IntArray
    points: IntArray
    depths: FloatArray
    inward: FloatArray


def hull_concavities(piece: Piece) -> Concavities:
    """Return the deepest point of each pocket of the convex hull."""
    return _from_chords(piece.contour, piece.pockets, piece.depths)


def local_concavities(piece: Piece, reach: int, min_depth: float) -> Concavities:
    """Return the points deepest below a chord that spans ``reach`` contour points each way."""
    return _from_chords(piece.contour, *_local_chords(piece.contour, reach, min_depth))


def cut_ahead(piece: Piece, found: Concavities, which: int, smallest: float) -> IntArray | None:
    """Return the cut from a concavity along its direction to the far contour, if it is sane."""
    offsets, inward = piece.contour - found.points[which], found.inward[which]
    ahead, aside = offsets @ inward, offsets @ (inward[1], -inward[0])
    crossings = np.flatnonzero((ahead > 1.5) & (np.abs(aside) <= 0.75))
    if not len(crossings):
        return None
    first, second = found.indices[which], crossings[ahead[crossings].argmin()]
    is_sane = piece.can_cut(first, second, smallest)
    return straight_line(piece.contour, first, second) if is_sane else None


def _from_chords(contour: IntArray, chords: IntArray, depths: FloatArray) -> Concavities:
    points = contour[chords[:, DEEPEST]]
    inward = points - (contour[chords[:, FIRST]] + contour[chords[:, LAST]]) / 2
    return Concavities(chords[:, DEEPEST], points, depths, inward / np.hypot(*inward.T)[:, None])


@kernel
def _local_chords(contour: IntArray, reach: int, min_depth: float) -> tuple[IntArray, FloatArray]:
    count = len(contour) - 1
    below = np.empty(count)
    for index in range(count):
        below[index] = local_depth(contour, index, reach)
    chords, depths = np.empty((count, 3), np.int64), np.empty(count)
    found = 0
    for index in range(count):
        is_deepest = below[index] > min_depth
        for step in range(1, reach + 1 if is_deepest else 0):
            is_deepest &= below[(index - step) % count] < below[index]
            is_deepest &= below[(index + step) % count] <= below[index]
        if is_deepest:
            chords[found, FIRST], chords[found, LAST] = (
                (index - reach) % count,
                (index + reach) % count,
            )
            chords[found, DEEPEST], depths[found] = index, below[index]
            found += 1
    return chords[:found], depths[:found]
