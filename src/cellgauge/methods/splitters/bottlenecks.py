"""Pairs of contour points that lie close across a clump but far along it (eqs. 26 and 27)."""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.methods.splitters.contours import stays_inside
from cellgauge.methods.splitters.cutting import Piece
from cellgauge.methods.splitters.pockets import FIRST, LAST, distance

#: No cut is longer than this many diameters.
_LONGEST_CUT = 1.6
#: Points that are closer along the contour, in diameters, belong to the same bottleneck.
_SAME_NECK = 0.15


def bottlenecks(piece: Piece, limit: float) -> list[tuple[float, int, int]]:
    """Return (cost, first, second) for each distinct pair under a cost ``limit``, best first."""
    diameter = piece.clump.diameter
    costs, partners = _best_partners(
        piece.uncut, piece.contour, piece.lengths, piece.pockets, limit, _LONGEST_CUT * diameter
    )
    firsts = np.flatnonzero(_local_minima(costs, max(round(_SAME_NECK * diameter), 2)))
    pairs = zip(costs[firsts].tolist(), firsts.tolist(), partners[firsts].tolist(), strict=True)
    return sorted({(cost, min(a, b), max(a, b)) for cost, a, b in pairs})


@kernel
def _best_partners(
    uncut: IntArray,
    contour: IntArray,
    lengths: FloatArray,
    pockets: IntArray,
    limit: float,
    longest: float,
) -> tuple[FloatArray, IntArray]:
    """Pair each point of a pocket with one of another pocket, or of the contour that faces it."""
    count = len(contour) - 1
    costs, partners = np.full(count, np.inf), np.full(count, -1)
    in_pocket = np.zeros(count, np.bool_)
    for pocket in range(len(pockets)):
        for a in range(pockets[pocket, FIRST] + 1, pockets[pocket, LAST]):
            in_pocket[a] = True
    for pocket in range(len(pockets)):
        first, last = pockets[pocket, FIRST], pockets[pocket, LAST]
        down, right = contour[last, 0] - contour[first, 0], contour[last, 1] - contour[first, 1]
        for a in range(first + 1, last):
            best, index = limit, last
            while index <= first + count:
                b = index % count
                across, along = distance(contour, a, b), abs(lengths[b] - lengths[a])
                arc = min(along, lengths[count] - along)
                # A step moves at most √2, so none of the skipped points can do better.
                slack = max(across - longest, (across - best * arc) / (1 + best))
                index += max(int(slack / math.sqrt(2)), 1)
                if slack >= 0:
                    continue
                shadow = (contour[b, 0] - contour[first, 0]) * down
                shadow += (contour[b, 1] - contour[first, 1]) * right
                faces = 0 <= shadow <= down**2 + right**2
                if (in_pocket[b] or faces) and stays_inside(uncut, contour, a, b):
                    best = costs[a] = across / arc  # eq. 26
                    partners[a] = b
    return costs, partners


@kernel
def _local_minima(costs: FloatArray, reach: int) -> IntArray:
    lowest = np.zeros(len(costs), np.int64)
    for index in range(len(costs)):
        lowest[index] = costs[index] < np.inf
        for step in range(1, reach + 1):
            before, after = costs[(index - step) % len(costs)], costs[(index + step) % len(costs)]
            if before <= costs[index] or after < costs[index]:
                lowest[index] = False
                break
    return lowest
