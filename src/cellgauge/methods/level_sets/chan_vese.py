"""Active contours without edges."""

from dataclasses import dataclass

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.settings import setting
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.regions import (
    fit_gaussians,
    mean_coefficients,
    quadratic_force,
    whole_moments,
)
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared


@dataclass(frozen=True)
class ChanVeseSettings(LevelSetSettings):
    """Settings of Chan & Vese's method."""

    balance: float = setting(
        3.0,
        "The background's weight against the cells' (λ₂/λ₁). At 1, outlines lie halfway up edges.",
        label="Reach into dim edges",
        limits=(0.1, 100),
        tune=(1.0, 2.0, 3.0, 6.0, 12.0),
    )


def chan_vese(start: Start, settings: ChanVeseSettings, shared: Shared) -> BoolArray:
    """Evolve a contour that gives each pixel to the region with the nearer mean.

    Parameters
    ----------
    start : Start
        The first contour, and the binned image in units of the cells' contrast.
    settings : ChanVeseSettings
        The weights of the background and of the contour's length, and the most rounds.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    A region with mean c costs (I − c)² per pixel. ``balance`` is the paper's λ₂/λ₁, and is above 1
    by default because people draw outlines below half height.

    References
    ----------
    .. [1] Chan & Vese, IEEE Trans. Image Process. 10:266, 2001.
    """
    grid, values = start.grid, start.values

    def force(inside: BoolArray) -> FloatArray:
        means, _ = fit_gaussians(shared(whole_moments(inside, values)))
        return quadratic_force(values, mean_coefficients(means, settings.balance), means[1])

    return grid.mask(evolve(grid, start.inside, force, settings, shared))


CHAN_VESE = Method(
    "chan_vese",
    "Chan-Vese",
    "Cells are evenly bright but noisy, so that a threshold leaves ragged outlines.",
    from_start(chan_vese),
    ChanVeseSettings,
    cost=3,
    reach=2,
    subtracts_background=True,
    description="the Chan-Vese active contour",
    citation="Chan & Vese, IEEE Trans. Image Process. 10:266, 2001",
)
