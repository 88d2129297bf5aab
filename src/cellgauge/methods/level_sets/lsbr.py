"""The level set on Bayesian risk (Chen, Pattern Recognition 43:3699, 2010)."""

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.plane import Plane
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.initial_contour import find_start, in_contrasts
from cellgauge.methods.level_sets.regions import cell_prior, global_gaussian_force, log_odds
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics


def lsbr(plane: Plane, settings: LevelSetSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under the costs e = −ln(P·p(I)), with Gaussian p and estimated priors P."""
    grid = BinnedPlane.of(plane)
    start = find_start(grid, shared)
    values = in_contrasts(grid, start, shared)

    def force(inside: BoolArray) -> FloatArray:
        log_ratios = global_gaussian_force(values, inside, shared)
        return log_ratios + log_odds(shared(cell_prior(log_ratios)))

    return grid.mask(evolve(grid, start.inside, force, settings, shared))


LSBR = Method(
    "lsbr",
    "Bayesian risk level set (LSBR)",
    "As for BLS, where cells cover little of the image and BLS draws them too wide.",
    with_shared_statistics(lsbr),
    LevelSetSettings,
    group="baseline",
    cost=3,
    reach=2,
)
