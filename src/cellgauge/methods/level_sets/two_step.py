"""The two-step convex method (Bergeest & Rohr, Medical Image Analysis 16:1436, 2012)."""

from functools import partial

from cellgauge.core.arrays import BoolArray
from cellgauge.core.progress import span
from cellgauge.imaging.plane import Plane
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.convex import minimise, rounded
from cellgauge.methods.level_sets.initial_contour import find_start, in_contrasts
from cellgauge.methods.level_sets.neighbourhoods import Neighbourhoods
from cellgauge.methods.level_sets.regions import LocalWindow, local_mean_force
from cellgauge.methods.level_sets.rsfe import RsfeSettings
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics


def two_step(plane: Plane, settings: RsfeSettings, shared: Shared) -> BoolArray:
    """Find objects by region-scalable costs, then outline each by Gaussian costs around it."""
    grid = BinnedPlane.of(plane)
    start = find_start(grid, shared)
    values = in_contrasts(grid, start, shared)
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
    with_shared_statistics(two_step),
    RsfeSettings,
    group="baseline",
    cost=9,
    reach=3,
)
