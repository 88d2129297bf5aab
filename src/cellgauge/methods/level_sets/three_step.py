"""The three-step convex method."""

from functools import partial

import numpy as np
import skimage as ski

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.progress import span
from cellgauge.imaging.components import label, object_boxes
from cellgauge.methods.level_sets.convex import minimise, rounded
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.neighbourhoods import Neighbourhoods
from cellgauge.methods.level_sets.regions import global_gaussian_force
from cellgauge.methods.level_sets.solver import LevelSetSettings
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared

#: A bright core counts as a nucleus from this area, in squared diameters.
_MIN_CORE = 0.2


def three_step(start: Start, settings: LevelSetSettings, shared: Shared) -> IntArray:
    """Fit Gaussian costs to the image and then around each object, and divide it among its cores.

    Parameters
    ----------
    start : Start
        The first contour, and the binned image in units of the cells' contrast.
    settings : LevelSetSettings
        The weight of the contour's length, and the most rounds.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        An id for each object, and 0 for background.

    Notes
    -----
    The cores come from Chan & Vese's costs, which draw tighter and so open dim seams. The third
    step only divides objects, and removes no pixels.

    References
    ----------
    .. [1] Bergeest & Rohr, Med. Image Anal. 16:1436, 2012.
    """
    grid, values = start.grid, start.values
    with span(0, 0.3):
        force = partial(global_gaussian_force, values, shared=shared)
        inside = minimise(grid, start.inside, force, settings, shared)
    with span(0.3, 0.6):
        around = Neighbourhoods(grid, values, inside)
        inside = minimise(grid, inside, around.gaussian_force, settings, shared)
    with span(0.6, 0.9):
        around = Neighbourhoods(grid, values, inside)
        bright = minimise(grid, inside, around.mean_force, settings, shared)
    cores = label(bright & inside, round(_MIN_CORE * grid.diameter**2))
    return grid.labels(_divide(around.zones, cores, inside), rounded(grid, inside))


def _divide(zones: IntArray, cores: IntArray, inside: BoolArray) -> IntArray:
    """Share each object that has several cores among them, and keep the others whole."""
    zone_of_core = np.zeros(cores.max() + 1, np.intp)
    zone_of_core[cores[cores > 0]] = zones[cores > 0]
    is_clump = np.bincount(zone_of_core[1:], minlength=zones.max() + 1) > 1
    divided = zones.copy()
    for zone, box in object_boxes(zones).items():
        if is_clump[zone]:
            own = zones[box] == zone
            shares = ski.segmentation.watershed(~inside[box], cores[box] * own, mask=own)
            divided[box][own] = len(is_clump) + shares[own]
    return divided


THREE_STEP = Method(
    "three_step",
    "Three-step convex",
    "Nuclei vary in brightness and touch along dim seams, on a flat background.",
    from_start(three_step),
    LevelSetSettings,
    group="baseline",
    cost=10,
    reach=3,
    subtracts_background=True,
    description="three-step convex energy minimisation",
    citation="Bergeest & Rohr, Med. Image Anal. 16:1436, 2012",
)
