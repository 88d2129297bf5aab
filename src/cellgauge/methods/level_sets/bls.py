"""The Bayesian level set."""

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.regions import global_gaussian_force
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared


def bls(start: Start, settings: LevelSetSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under the costs e = ln σ² + (I − c)²/σ², with one c and σ per region.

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
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    Each region is one Gaussian over the whole image, so unlike Chan & Vese's method it lets cells
    vary more than the background.

    References
    ----------
    .. [1] Rousson & Deriche, IEEE Workshop on Motion and Video Computing, p. 56, 2002.
    """
    grid, values = start.grid, start.values

    def force(inside: BoolArray) -> FloatArray:
        return 2 * global_gaussian_force(values, inside, shared)

    return grid.mask(evolve(grid, start.inside, force, settings, shared))


BLS = Method(
    "bls",
    "Bayesian level set (BLS)",
    "Cells vary in brightness, on a flat and quiet background.",
    from_start(bls),
    LevelSetSettings,
    group="baseline",
    cost=3,
    reach=2,
    subtracts_background=True,
    description="a Bayesian level set",
    citation="Rousson & Deriche, IEEE Workshop on Motion and Video Computing, p. 56, 2002",
)
