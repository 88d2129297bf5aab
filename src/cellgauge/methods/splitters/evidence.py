"""How strongly a cut looks like the border between two cells, rather than the waist of one.

Gharipour & Liew cut every clump that has a sane pair, which halves lobed nuclei. This test is
ours. Its weights are those of a logistic regression on candidate cuts in the real sets, rounded.
"""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.methods.splitters.cutting import Piece
from cellgauge.methods.splitters.pockets import distance, local_depth

_SEAM_WEIGHT, _NECK_WEIGHT, _AREA_WEIGHT = 0.85, 0.6, 0.4
#: The dents at a cut's ends are measured under chords that reach this many diameters each way.
_DENT_REACHES = (0.15, 0.35)
#: An end on the image's border or on a cut is credited with this share of the other's dent.
_HIDDEN_SHARE = 0.7
#: The image is sampled on this many lines each side of a cut, out to this many diameters.
_LINES, _BESIDE = 3, 0.3
#: Where the image varies by less than the first share of its brightness, as in saturated cells,
#: it could not show a seam, so a typical one is assumed. From the second share on, none is.
_FLAT, _TEXTURED = 0.025, 0.05
_TYPICAL_SEAM = 0.6
#: A piece of this many cells surely holds several, so more area says no more.
_SEVERAL = 2.5


def evidence(piece: Piece, first: int, second: int, cut: IntArray) -> float:
    """Add up sharp dents at the ends, a dark seam, a narrow neck, and a piece too large for one.

    The sum is near 0 for a cut across an ellipse, and above 1.5 between most touching nuclei.
    """
    dents = [_dent(piece, end) for end in (first, second)]
    if piece.is_hidden(first) != piece.is_hidden(second):
        seen, hidden = dents if piece.is_hidden(second) else dents[::-1]
        dents = [seen, max(hidden, _HIDDEN_SHARE * seen)]
    lobe_width = 2 * math.sqrt(piece.smaller_part(first, second) / math.pi)
    return (
        sum(dents)
        + _SEAM_WEIGHT * _seam(piece, cut)
        + _NECK_WEIGHT * (1 - distance(piece.contour, first, second) / lobe_width)
        + _AREA_WEIGHT * math.log(min(piece.cells, _SEVERAL))
    )


def _dent(piece: Piece, index: int) -> float:
    reaches = [max(round(reach * piece.clump.diameter), 3) for reach in _DENT_REACHES]
    return sum(_sharpness(piece.contour, index, reach) for reach in reaches) / len(reaches)


def _seam(piece: Piece, cut: IntArray) -> float:
    """Return the log of how much brighter the brighter side is than the middle of the cut."""
    clump = piece.clump
    strip = _strip(clump.pixels, cut, _BESIDE * clump.diameter) + (1e-5 - clump.background)
    lines = strip.mean(axis=0)
    seam = min(max(math.log(max(lines[0], lines[-1]) / lines[_LINES]), -0.5), 1.0)
    # The covariance of neighbouring lines measures texture and leaves out noise.
    ripple = strip / lines.mean() - 1
    texture = math.sqrt(max(np.mean(ripple[:, 1:] * ripple[:, :-1]), 0))
    flatness = min((_TEXTURED - texture) / (_TEXTURED - _FLAT), 1)
    return max(seam, flatness * _TYPICAL_SEAM) if flatness > 0 else seam


@kernel
def _sharpness(contour: IntArray, index: int, reach: int) -> float:
    """Return the depth over the reach of the deepest dent near a point: 0 if flat, 1 if a slit."""
    deepest = -np.inf
    for near in range(index - reach // 2, index + reach // 2 + 1):
        deepest = max(deepest, local_depth(contour, near, reach))
    return deepest / reach


@kernel
def _strip(pixels: FloatArray, cut: IntArray, beside: float) -> FloatArray:
    """Sample the middle of a cut, and copies of it shifted sideways: a column for each."""
    height, width = pixels.shape
    down, right = cut[-1, 0] - cut[0, 0], cut[-1, 1] - cut[0, 1]
    spacing = beside / _LINES / max(math.sqrt(down**2 + right**2), 1.0)
    skipped = len(cut) // 5
    strip = np.empty((len(cut) - 2 * skipped, 2 * _LINES + 1))
    for step in range(len(strip)):
        for line in range(-_LINES, _LINES + 1):
            row = min(max(cut[skipped + step, 0] + round(line * spacing * right), 0), height - 1)
            column = min(max(cut[skipped + step, 1] - round(line * spacing * down), 0), width - 1)
            strip[step, line + _LINES] = pixels[row, column]
    return strip
