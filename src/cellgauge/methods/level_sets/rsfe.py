"""Region-scalable fitting energy (Li, Kao, Gore & Ding, IEEE TIP 17:1940, 2008)."""

from dataclasses import dataclass
from functools import partial

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.initial_contour import find_start, in_contrasts
from cellgauge.methods.level_sets.regions import LocalWindow, local_mean_force
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics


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


def rsfe(plane: Plane, settings: RsfeSettings, shared: Shared) -> BoolArray:
    """Evolve a contour that gives each pixel to the region with the nearer local mean."""
    grid = BinnedPlane.of(plane)
    start = find_start(grid, shared)
    values = in_contrasts(grid, start, shared)
    window = LocalWindow(values, values**2, settings.window * grid.diameter)
    force = partial(local_mean_force, window, shared=shared)
    return grid.mask(evolve(grid, start.inside, force, settings, shared))


RSFE = Method(
    "rsfe",
    "Region-scalable fitting (RSFE)",
    "The light is uneven, and outlines belong halfway up each cell's edge.",
    with_shared_statistics(rsfe),
    RsfeSettings,
    group="baseline",
    cost=4,
    reach=2,
)
