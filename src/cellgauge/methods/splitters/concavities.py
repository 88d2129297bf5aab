"""Concavity points with the direction in which each one points into its object."""

from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.methods.splitters.pockets import DEEPEST, FIRST, LAST, local_depth


class Concavities(NamedTuple):
    """Per concavity: contour index, (row, column), depth below its chord and a unit vector."""

    indices: IntArray
    points: IntArray
    depths: FloatArray
    inward: FloatArray


def local_concavities(contour: IntArray, reach: int, min_depth: float) -> Concavities:
    """Return the points deepest below a chord that spans ``reach`` contour points each way."""
    return pocket_concavities(contour, *_local_chords(contour, reach, min_depth))


def pocket_concavities(contour: IntArray, chords: IntArray, depths: FloatArray) -> Concavities:
    """Return the deepest point of each pocket in a table of them."""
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
