"""What the two watershed methods of Coelho, Shariff & Murphy (ISBI 2009) share."""

import numpy as np
import scipy
import skimage as ski

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.imaging.outlines import move_outlines
from cellgauge.methods.binned_plane import BinnedPlane


def basins(relief: Array, heights: Array, inside: BoolArray) -> IntArray:
    """Flood a relief from the regional maxima of ``heights``, within a mask."""
    raised = np.pad(np.where(inside, heights + 1, 0), 1)
    peaks = ski.morphology.local_maxima(raised)[1:-1, 1:-1] & inside
    seeds = scipy.ndimage.label(peaks, np.ones((3, 3)))[0]
    return ski.segmentation.watershed(relief, seeds, mask=inside)


def above_mean(grid: BinnedPlane, zones: IntArray, smooth: FloatArray, mean: float) -> IntArray:
    """Return the plane's labels: the zones, where the image and its blur both exceed the mean.

    The blur alone would draw a sparse field's cells too wide by more than its σ.
    """
    labels = grid.labels(move_outlines(zones, 1.5), smooth - np.float32(mean))
    labels *= grid.plane.pixels > mean
    return labels
