"""Active contours without edges (Chan & Vese, IEEE TIP 10:266, 2001)."""

from dataclasses import dataclass

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.settings import setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.initial_contour import find_start, in_contrasts
from cellgauge.methods.level_sets.regions import (
    fit_gaussians,
    mean_coefficients,
    quadratic_force,
    whole_moments,
)
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics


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


def chan_vese(plane: Plane, settings: ChanVeseSettings, shared: Shared) -> BoolArray:
    """Evolve a contour that gives each pixel to the region with the nearer mean."""
    grid = BinnedPlane.of(plane)
    start = find_start(grid, shared)
    values = in_contrasts(grid, start, shared)

    def force(inside: BoolArray) -> FloatArray:
        means, _ = fit_gaussians(shared(whole_moments(inside, values)))
        return quadratic_force(values, mean_coefficients(means, settings.balance), means[1])

    return grid.mask(evolve(grid, start.inside, force, settings, shared))


CHAN_VESE = Method(
    "chan_vese",
    "Chan-Vese",
    "Cells are evenly bright but noisy, so that a threshold leaves ragged outlines.",
    with_shared_statistics(chan_vese),
    ChanVeseSettings,
    cost=3,
    reach=2,
)
