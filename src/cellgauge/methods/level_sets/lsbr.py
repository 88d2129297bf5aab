"""The level set on Bayesian risk."""

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.regions import cell_prior, global_gaussian_force, log_odds
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared


def lsbr(start: Start, settings: LevelSetSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under the costs e = −ln(P·p(I)), with Gaussian p and estimated priors P.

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
    This is the Bayesian level set with a prior for each region, which is estimated by maximum
    likelihood in every round.

    References
    ----------
    .. [1] Chen, Pattern Recognit. 43:3699, 2010.
    """
    grid, values = start.grid, start.values

    def force(inside: BoolArray) -> FloatArray:
        log_ratios = global_gaussian_force(values, inside, shared)
        return log_ratios + log_odds(shared(cell_prior(log_ratios)))

    return grid.mask(evolve(grid, start.inside, force, settings, shared))


LSBR = Method(
    "lsbr",
    "Bayesian risk level set (LSBR)",
    "As for BLS, where cells cover little of the image and BLS draws them too wide.",
    from_start(lsbr),
    LevelSetSettings,
    group="baseline",
    cost=3,
    reach=2,
    subtracts_background=True,
    description="a level set that minimises the Bayesian risk",
    citation="Chen, Pattern Recognit. 43:3699, 2010",
)
