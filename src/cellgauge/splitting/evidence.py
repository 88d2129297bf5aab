"""How strongly a cut looks like the border between two cells, rather than the waist of one.

Gharipour & Liew cut every clump that has a sane pair, which halves lobed nuclei. This test is
ours. Its weights are those of a logistic regression on candidate cuts in the real sets, rounded.
"""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.splitting.cutting import Piece
from cellgauge.splitting.pockets import local_depth

#: The dents at a cut's ends are measured under chords that reach this many diameters each way.
_DENT_REACHES = (0.15, 0.35)
#: An end on the image's border or on a cut is credited with this share of the other's dent.
_HIDDEN_SHARE = 0.7
#: The cells beside a cut are sampled this many diameters from it.
_BESIDE = 0.3
_SEAM_WEIGHT, _AREA_WEIGHT = 0.65, 0.25
#: A piece of this many cells surely holds several, so more area says no more.
_SEVERAL = 2.5


def evidence(piece: Piece, first: int, second: int, cut: IntArray) -> float:
    """Add up sharp dents at the cut's ends, a dark seam along it, and a piece too large for one.

    The sum is near 0 for a cut across an ellipse, and above 1 between most touching nuclei.
    """
    pixels, diameter = piece.clump.pixels, piece.clump.diameter
    dents = [_dent(piece, end) for end in (first, second)]
    if piece.is_hidden(first) != piece.is_hidden(second):
        seen, hidden = dents if piece.is_hidden(second) else dents[::-1]
        dents = [seen, max(hidden, _HIDDEN_SHARE * seen)]
    seam = _seam(pixels, cut, _BESIDE * diameter, piece.clump.background)
    return sum(dents) + _SEAM_WEIGHT * seam + _AREA_WEIGHT * math.log(min(piece.cells, _SEVERAL))


def _dent(piece: Piece, index: int) -> float:
    reaches = [max(round(reach * piece.clump.diameter), 3) for reach in _DENT_REACHES]
    return sum(_sharpness(piece.contour, index, reach) for reach in reaches) / len(reaches)


@kernel
def _sharpness(contour: IntArray, index: int, reach: int) -> float:
    """Return the depth over the reach of the deepest dent near a point: 0 if flat, 1 if a slit."""
    deepest = -np.inf
    for near in range(index - reach // 2, index + reach // 2 + 1):
        deepest = max(deepest, local_depth(contour, near, reach))
    return deepest / reach


@kernel
def _seam(pixels: FloatArray, cut: IntArray, beside: float, background: float) -> float:
    """Return the log of how much brighter the brighter side is than the middle of the cut."""
    height, width = pixels.shape
    down, right = cut[-1, 0] - cut[0, 0], cut[-1, 1] - cut[0, 1]
    scale = beside / max(math.sqrt(down**2 + right**2), 1.0)
    light = np.full(3, 1e-4)
    for step in range(len(cut) // 5, len(cut) - len(cut) // 5):
        for side in range(-1, 2):
            row = min(max(cut[step, 0] + round(side * scale * right), 0), height - 1)
            column = min(max(cut[step, 1] - round(side * scale * down), 0), width - 1)
            light[side + 1] += pixels[row, column] - background
    return min(max(math.log(max(light[0], light[2]) / light[1]), -0.5), 1.0)
