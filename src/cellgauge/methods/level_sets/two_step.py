"""The two-step convex method."""

from functools import partial

from cellgauge.core.arrays import BoolArray
from cellgauge.core.progress import span
from cellgauge.methods.level_sets.convex import minimise, rounded
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.neighbourhoods import Neighbourhoods
from cellgauge.methods.level_sets.regions import LocalWindow, local_mean_force
from cellgauge.methods.level_sets.rsfe import RsfeSettings
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared


def two_step(start: Start, settings: RsfeSettings, shared: Shared) -> BoolArray:
    """Find objects by region-scalable costs, then outline each by Gaussian costs around it.

    Parameters
    ----------
    start : Start
        The first contour, and the binned image in units of the cells' contrast.
    settings : RsfeSettings
        The window of the local means, the weight of the contour's length, and the most rounds.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    Each step minimises a convex relaxation of its energy by split Bregman iteration. The order of
    the steps and the solver are our reading of the paper.

    References
    ----------
    .. [1] Bergeest & Rohr, Med. Image Anal. 16:1436, 2012.
    """
    grid, values = start.grid, start.values
    window = LocalWindow(values, values**2, settings.window * grid.diameter)
    with span(0, 0.5):
        force = partial(local_mean_force, window, shared=shared)
        inside = minimise(grid, start.inside, force, settings, shared)
    with span(0.5, 1):
        around = Neighbourhoods(grid, values, inside)
        inside = minimise(grid, inside, around.gaussian_force, settings, shared)
    return grid.mask(rounded(grid, inside))


TWO_STEP = Method(
    "two_step",
    "Two-step convex",
    "The light is uneven, and nuclei stand apart.",
    from_start(two_step),
    RsfeSettings,
    group="baseline",
    cost=9,
    reach=3,
    subtracts_background=True,
    description="two-step convex energy minimisation",
    citation="Bergeest & Rohr, Med. Image Anal. 16:1436, 2012",
)
