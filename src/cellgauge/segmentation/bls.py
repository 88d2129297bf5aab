"""The Bayesian level set (Rousson & Deriche, IEEE Workshop on Motion and Video Computing, 2002)."""

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.plane import Plane
from cellgauge.segmentation.grid import Grid
from cellgauge.segmentation.level_set import LevelSetSettings, evolve
from cellgauge.segmentation.method import Method
from cellgauge.segmentation.regions import global_gaussian_force
from cellgauge.segmentation.sharing import Shared, with_shared_statistics
from cellgauge.segmentation.start import find_start, in_contrasts


def bls(plane: Plane, settings: LevelSetSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under the costs e = ln σ² + (I − c)²/σ², with one c and σ per region."""
    grid = Grid.of(plane)
    start = find_start(grid, shared)
    values = in_contrasts(grid, start, shared)

    def force(inside: BoolArray) -> FloatArray:
        return 2 * global_gaussian_force(values, inside, shared)

    return grid.mask(evolve(grid, start.inside, force, settings, shared))


BLS = Method(
    "bls",
    "Bayesian level set (BLS)",
    "Cells vary in brightness, on a flat and quiet background.",
    with_shared_statistics(bls),
    LevelSetSettings,
    group="baseline",
    cost=3,
    reach=2,
)
