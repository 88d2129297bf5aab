"""The level set on Bayesian risk (Chen, Pattern Recognition 43:3699, 2010)."""

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.plane import Plane
from cellgauge.segmentation.grid import Grid
from cellgauge.segmentation.level_set import LevelSetSettings, evolve
from cellgauge.segmentation.method import Method
from cellgauge.segmentation.regions import cell_prior, global_gaussian_force, log_odds
from cellgauge.segmentation.sharing import Shared, with_shared_statistics
from cellgauge.segmentation.start import find_start, in_contrasts


def lsbr(plane: Plane, settings: LevelSetSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under the costs e = −ln(P·p(I)), with Gaussian p and estimated priors P."""
    grid = Grid.of(plane)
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
