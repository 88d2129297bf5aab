"""The region of the scatter in which a mask is as good as a second person."""

from dataclasses import dataclass

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.metrics.matching import MISSED_BELOW, segmentation_distance

#: Keeps the hull from being flat when the two references agree exactly.
_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class AgreementRegion:
    """A convex polygon of (TET, TEE) ``corners``, anticlockwise."""

    corners: FloatArray

    def contains(self, tet: FloatArray, tee: FloatArray) -> BoolArray:
        """Return which scores lie in the region or on its edge."""
        inside = np.ones(len(tet), bool)
        for start, stop in zip(self.corners, np.roll(self.corners, -1, axis=0), strict=True):
            along = stop - start
            inside &= along[0] * (tee - start[1]) >= along[1] * (tet - start[0])
        return inside


def agreement_region(tet: FloatArray, tee: FloatArray) -> AgreementRegion | None:
    """Return the convex hull of a second reference's scores, and of every better score.

    Cells that it does not hold are left out, and so are outliers, by Tukey's fence on d_seg.
    The result is ``None`` if the two references share no cell.
    """
    scores = np.column_stack([tet, tee])[tet >= MISSED_BELOW]
    if not len(scores):
        return None
    d_seg = segmentation_distance(*scores.T)
    lower, upper = np.percentile(d_seg, [25, 75])
    usual = scores[d_seg <= upper + 1.5 * (upper - lower)] - _SLACK
    (least_tet, least_tee), best = usual.min(axis=0), 1 + _SLACK
    points = np.vstack([usual, [(least_tet, best), (best, best), (best, least_tee)]])
    return AgreementRegion(points[scipy.spatial.ConvexHull(points).vertices])
