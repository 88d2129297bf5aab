"""The watershed of the distance transform."""

from dataclasses import dataclass

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.peaks import peak_regions
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.splitter import Splitter
from cellgauge.methods.splitters.clumps import Clump, cell_area, smallest_setting, split_clumps


@dataclass(frozen=True)
class WatershedSplitSettings(Settings):
    """Settings of the distance watershed."""

    depth: float = setting(
        0.03,
        "How much thicker than its neck a lobe must be to count as a cell.",
        label="Caution in cutting",
        limits=(0, 1),
        unit="diameters",
        tune=(0.01, 0.02, 0.03, 0.05, 0.08, 0.12),
    )
    smoothing: float = setting(
        0.03,
        "Smooths the distances first.",
        label="Shape smoothing",
        limits=(0, 0.5),
        unit="diameters",
        rare=True,
    )
    smallest: float = smallest_setting()


def watershed(objects: IntArray, plane: Plane, settings: WatershedSplitSettings) -> IntArray:
    """Give each clump a cell for every peak of its distance from the background.

    Parameters
    ----------
    objects : ndarray of int32, shape (rows, columns)
        Connected objects, which may be clumps; 0 is background.
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : WatershedSplitSettings
        The least prominence of a peak, the smoothing, and the smallest piece.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        The same foreground, with an id for each cell.

    Notes
    -----
    Only shape counts, not intensity. A peak must stand ``depth`` above the neck that joins it to a
    higher one, which keeps elongated cells whole.

    References
    ----------
    .. [1] Vincent & Soille, IEEE Trans. Pattern Anal. Mach. Intell. 13:583, 1991.
    """
    depth = max(settings.depth * plane.diameter, 0.3)
    smallest = settings.smallest * cell_area(plane.diameter)

    def divide(clump: Clump) -> IntArray:
        heights = gaussian(_distances(clump), settings.smoothing * plane.diameter)
        peaks = peak_regions(clump.mask.astype(np.int32), heights, np.full(2, depth), smallest)
        return (peaks + 1).astype(np.int32)

    # The distance within a convex object has one peak, so only dented objects are looked at.
    return split_clumps(objects, plane, depth, divide)


def _distances(clump: Clump) -> FloatArray:
    """Return the distance from the background; the image's border counts as half an edge.

    As no edge at all, it would hide the neck between two cells that it cuts.
    """
    own = clump.mask & ~clump.holes
    distances = scipy.ndimage.distance_transform_edt(own)
    rows, columns = (np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1)) for n in own.shape)
    return (distances + np.minimum(distances, np.minimum.outer(rows, columns))) / 2


DISTANCE_WATERSHED = Splitter(
    "watershed",
    "Distance watershed",
    "Cells are round and of one size, and the image shows no seam between them.",
    watershed,
    WatershedSplitSettings,
    description="a watershed of the distance transform",
    citation="Vincent & Soille, IEEE Trans. Pattern Anal. Mach. Intell. 13:583, 1991",
)
