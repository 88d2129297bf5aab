"""Holes that are gaps between the cells of a cluster, rather than nucleoli.

A hole counts as a gap once a dent in the contour points at it. A cut from the dent then opens it,
and its rim becomes part of the contour, with dents of its own.
"""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.components import label, object_boxes
from cellgauge.imaging.kernels import kernel
from cellgauge.methods.splitters.clumps import Clump
from cellgauge.methods.splitters.concavities import local_concavities
from cellgauge.methods.splitters.contours import straight_line

#: In diameters: the reach of the chord over a dent, and the longest cut from it to a gap.
_CHORD, _LONGEST = 0.25, 0.8
#: The least depth of such a dent, as a share of the chord's reach.
_SHARPNESS = 0.4
#: The angles, in radians from a dent's direction, along which it looks.
_FAN = np.linspace(-0.5, 0.5, 21)


class Gaps:
    """The holes of a clump that are not yet open."""

    def __init__(self, clump: Clump) -> None:
        self._holes = label(clump.holes)
        self._boxes = object_boxes(self._holes)
        self._reach = max(round(_CHORD * clump.diameter), 3)
        self._longest = round(_LONGEST * clump.diameter)

    def open(self, uncut: IntArray, contour: IntArray) -> list[IntArray]:
        """Erase the holes that dents point at, and return the shortest cut that leads into each."""
        dents = local_concavities(contour, self._reach, _SHARPNESS * self._reach)
        headings = np.arctan2(*dents.inward.T)[:, None] + _FAN
        hits = _nearest_hits(uncut, self._holes, dents.points, headings, self._longest)
        rays = np.stack([dents.points, hits], axis=1)[hits[:, 0] >= 0]
        cuts = []
        for ray in sorted(rays, key=lambda ends: math.dist(*ends)):
            if key := int(self._holes[tuple(ray[1])]):
                box = self._boxes[key]
                gap = self._holes[box] == key
                uncut[box][gap] = self._holes[box][gap] = 0
                cuts.append(straight_line(ray, 0, 1))
        return cuts


@kernel
def _nearest_hits(
    uncut: IntArray, holes: IntArray, starts: IntArray, headings: FloatArray, longest: int
) -> IntArray:
    """Return the nearest pixel of a hole that each fan of rays meets within the mask; else −1."""
    height, width = uncut.shape
    hits = np.full((len(starts), 2), -1)
    for dent in range(len(starts)):
        reach = longest
        for heading in headings[dent]:
            down, right = math.sin(heading), math.cos(heading)
            for length in range(1, reach + 1):
                row = starts[dent, 0] + round(length * down)
                column = starts[dent, 1] + round(length * right)
                if not (0 <= row < height and 0 <= column < width and uncut[row, column]):
                    break
                if holes[row, column]:
                    hits[dent, 0], hits[dent, 1], reach = row, column, length - 1
                    break
    return hits
