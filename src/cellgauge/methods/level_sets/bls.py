"""The Bayesian level set (Rousson & Deriche, IEEE Workshop on Motion and Video Computing, 2002)."""

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.imaging.plane import Plane
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.initial_contour import find_start, in_contrasts
from cellgauge.methods.level_sets.regions import global_gaussian_force
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics


def bls(plane: Plane, settings: LevelSetSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under the costs e = ln σ² + (I − c)²/σ², with one c and σ per region."""
    grid = BinnedPlane.of(plane)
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
