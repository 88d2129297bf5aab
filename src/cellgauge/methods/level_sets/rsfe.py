"""Region-scalable fitting energy."""

from dataclasses import dataclass
from functools import partial

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import setting
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.regions import LocalWindow, local_mean_force
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared


@dataclass(frozen=True)
class RsfeSettings(LevelSetSettings):
    """Settings of the methods that fit local means."""

    window: float = setting(
        0.25,
        "The distance over which brightness is taken to be even. Less follows uneven light closer.",
        label="Evenly lit over",
        limits=(0.03, 3),
        unit="diameters",
        tune=(0.1, 0.25, 0.5, 1.0),
    )


def rsfe(start: Start, settings: RsfeSettings, shared: Shared) -> BoolArray:
    """Evolve a contour that gives each pixel to the region with the nearer local mean.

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
    The means are taken in a Gaussian window. Where a region is absent from the window, its mean is
    that of the whole image.

    References
    ----------
    .. [1] Li, Kao, Gore & Ding, IEEE Trans. Image Process. 17:1940, 2008.
    """
    grid, values = start.grid, start.values
    window = LocalWindow(values, values**2, settings.window * grid.diameter)
    force = partial(local_mean_force, window, shared=shared)
    return grid.mask(evolve(grid, start.inside, force, settings, shared))


RSFE = Method(
    "rsfe",
    "Region-scalable fitting (RSFE)",
    "The light is uneven, and outlines belong halfway up each cell's edge.",
    from_start(rsfe),
    RsfeSettings,
    group="baseline",
    cost=4,
    reach=2,
    subtracts_background=True,
    description="a level set with region-scalable fitting energy",
    citation="Li, Kao, Gore & Ding, IEEE Trans. Image Process. 17:1940, 2008",
)
