"""The default splitter: it cuts where the network sees one nucleus end and the next begin."""

import math
from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.peaks import peak_regions
from cellgauge.imaging.plane import Plane
from cellgauge.methods.auto.cuts import cut_objects
from cellgauge.methods.splitter import Splitter
from cellgauge.network.grid import Grid
from cellgauge.network.model import Model
from cellgauge.network.prediction import predict

#: How far a nucleus's centre must rise above the pass to its neighbour, in full depths.
#: An object the size of one nucleus is more likely lobed than double, and a clump the reverse.
_CLUMP_SIZES, _PROMINENCES = (1.0, 4.0), (0.55, 0.3)
#: No piece is cut off that is narrower than this many diameters.
_SMALLEST_PIECE = 0.33
#: Below this share of the objects, the network does not see what the mask shows.
_LEAST_SEEN = 0.2


@dataclass(frozen=True)
class AutoSplitSettings(Settings):
    """Settings of the default splitter."""

    splitting: float = setting(
        0.0,
        "Splits touching cells more readily (above 0) or less readily (below 0).",
        label="Split touching cells",
        limits=(-1, 1),
        tune=(-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0),
    )


def split_auto(
    objects: IntArray, plane: Plane, settings: AutoSplitSettings, model: Model
) -> IntArray:
    """Give each peak of the predicted depth its own part of the object that it lies in.

    Parameters
    ----------
    objects
        Labels of connected clumps, from any method.
    plane, model
        The image under them, and the network that reads it.
    settings
        ``splitting`` scales the prominence that a peak needs.

    Returns
    -------
    cells : ndarray of int32
        The same foreground, with a new id for each piece of a clump that was cut.

    Notes
    -----
    This is a watershed with a threshold on the peaks' prominence, or dynamics [1]_. If the image
    shows nothing under the objects, the network reads their silhouettes instead.

    References
    ----------
    .. [1] Grimaud, Proc. SPIE 1769:292, 1992.
    """
    grid, maps = Grid.over(plane), plane.derive(predict, model)
    step = 2 * grid.step
    owners = grid.coarse_labels(objects)
    seen = maps.coarse_foreground[owners > 0] > 0
    if seen.sum() < _LEAST_SEEN * len(seen):
        # The image says nothing of these objects, so their shapes alone decide.
        shapes = (objects > 0).astype(np.float32)
        maps = predict(Plane(shapes, plane.diameter, origin=plane.origin), model)

    cell_area = math.pi / 4 * (plane.diameter / step) ** 2
    clump_sizes = np.bincount(owners[owners > 0], minlength=1) / cell_area
    prominences = np.interp(clump_sizes, _CLUMP_SIZES, _PROMINENCES) * 2.5**-settings.splitting
    min_area = _SMALLEST_PIECE**2 * cell_area
    regions = peak_regions(owners, maps.relief, prominences, min_area)

    peaks = np.flatnonzero(regions.ravel() == np.arange(regions.size, dtype=np.int32))
    areas = np.bincount(np.searchsorted(peaks, regions[regions >= 0]), minlength=len(peaks))
    peaks = peaks[areas >= min_area]
    peak_owners = owners.ravel()[peaks]
    peaks = peaks[np.bincount(peak_owners)[peak_owners] > 1]
    peak_rows, peak_columns = np.unravel_index(peaks, regions.shape)
    rows, columns = grid.coarse_centres(objects.shape)
    seeds = np.column_stack([rows[peak_rows], columns[peak_columns], peaks])
    return cut_objects(objects, owners, regions, seeds, int(objects.max()) + 1, step, grid.corner)


AUTO_SPLITTER = Splitter(
    "auto",
    "Auto",
    "Nuclei touch, with or without a notch or a dark seam between them.",
    split_auto,
    AutoSplitSettings,
    uses_model=True,
    description="a watershed of the distance map that the network predicts",
)
