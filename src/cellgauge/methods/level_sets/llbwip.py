"""The local level set on Bayesian risk and weighted image patches (Gharipour & Liew 2016).

Each region is a Gaussian with mean b·v and variance Σ, where the bias b and Σ vary smoothly. A
pixel's cost is the region's negative log posterior, averaged over the pixel's weighted patch.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.settings import setting
from cellgauge.imaging.binning import enlarge
from cellgauge.methods.level_sets.debris import find_debris
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.patches import patch_moments
from cellgauge.methods.level_sets.regions import (
    FALLBACK,
    TINY,
    LocalWindow,
    cell_prior,
    gaussian_coefficients,
    log_odds,
    overall_ratio,
)
from cellgauge.methods.level_sets.solver import LevelSetSettings, evolve
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared

#: The background's level once it is flattened, in contrasts; a bias needs something to multiply.
_PEDESTAL = 0.1
#: Beside an object of more than 1/_GLARE times the usual contrast, the variances' floor rises with
#: its brightness, which keeps the outline out of its halo.
_GLARE = 0.6


@dataclass(frozen=True)
class LlbwipSettings(LevelSetSettings):
    """Settings of LLBWIP."""

    window: float = setting(
        0.25,
        "The distance over which brightness is taken to be even. Less follows uneven light closer.",
        label="Evenly lit over",
        limits=(0.1, 3),
        unit="diameters",
        tune=(0.25, 0.4, 0.6, 1.0),
    )
    spread: float = setting(
        0.04,
        "The least that a region varies, as a share of the cells' contrast. More draws tighter.",
        label="Outline tightness",
        limits=(0.005, 0.5),
        tune=(0.02, 0.04, 0.07, 0.11, 0.16, 0.25),
    )
    debris: float = setting(
        0.33,
        "Blurred objects under this share of a typical cell's area are dropped; 0 keeps them all.",
        label="Drop debris under",
        limits=(0, 1),
        tune=(0.0, 0.33, 0.5),
    )
    patch: Literal[3, 5, 7] = setting(
        3,
        "The side of the weighted patch (q). Larger ones suit noisier images.",
        label="Noise averaging",
        rare=True,
    )


def llbwip(start: Start, settings: LlbwipSettings, shared: Shared) -> BoolArray:
    """Evolve a contour under local Gaussian costs of weighted patches.

    Parameters
    ----------
    start : Start
        The first contour, and the binned image in units of the cells' contrast.
    settings : LlbwipSettings
        The window of the bias and variances, their floor, the patch, and the size of debris.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    The cost is eq. 12 of the paper. The bias and the variances (eqs. 18 to 20) are estimated in a
    window much wider than the patch, since on the patch alone the bias absorbs the image. Dropping
    debris and trimming plain background are additions to the paper.

    References
    ----------
    .. [1] Gharipour & Liew, Pattern Recognit. 58:1, 2016.
    """
    grid, flat = start.grid, start.values
    values, squares = patch_moments(
        np.maximum(flat, 0) + np.float32(_PEDESTAL), settings.patch, 255 * float(start.contrast)
    )
    window = LocalWindow(values, squares, settings.window * grid.diameter)
    model = LocalGaussians(window, settings.spread, shared)
    phi = evolve(grid, start.inside, model.force, settings, shared)
    debris_area = settings.debris * np.pi / 4 * grid.diameter**2
    phi[find_debris(flat, phi > 0, debris_area, shared)] = -1
    return _trim(grid.mask(phi), start, settings.spread)


def _trim(cells: BoolArray, start: Start, spread: float) -> BoolArray:
    """Drop pixels that are plainly background, which binning and patches add to a sharp edge."""
    grid, plane = start.grid, start.grid.plane
    allowance = np.float32(spread * start.contrast - 2 * plane.noise)
    if allowance > 0:
        cells &= plane.pixels > enlarge(start.background + allowance, grid.factor, cells.shape)
    return cells


class LocalGaussians:
    """The two regions' model, refined a little at each call of :meth:`force`."""

    def __init__(self, window: LocalWindow, spread: float, shared: Shared) -> None:
        self._window, self._floor, self._shared = window, spread**2, shared
        self.bias = np.ones((1, 1), np.float32)
        self.variances = np.array([0.25, self._floor], np.float32).reshape(2, 1, 1)

    def force(self, inside: BoolArray) -> FloatArray:
        """Refit the model to the regions, and return e₂ − e₁ (eqs. 12 and 22)."""
        means = self.refit(*self._window.moments(inside))
        force = self._window.force(gaussian_coefficients(means, self.variances))
        force += log_odds(self._shared(cell_prior(force)))
        return force

    def refit(self, size: FloatArray, total: FloatArray, squares: FloatArray) -> FloatArray:
        """Update v, b and Σ in turn from the windowed moments, and return the means b·v."""
        weight = self.bias / self.variances
        levels = self._shared(overall_ratio(weight * total, weight * self.bias * size))  # Eq. 20.
        weight = levels / self.variances
        self.bias = (weight * total).sum(0) / ((weight * levels * size).sum(0) + TINY)  # Eq. 19.
        means = self.bias * levels
        residuals = np.maximum(squares - 2 * means * total + means**2 * size, 0)
        overall = self._shared(overall_ratio(residuals, size))
        self.variances = (residuals + FALLBACK * overall) / (size + FALLBACK)  # Eq. 18.
        brightness = total[0] / (size[0] + FALLBACK)
        self.variances += self._floor * np.maximum(1, _GLARE * brightness) ** 2
        return means


LLBWIP = Method(
    "llbwip",
    "LLBWIP",
    "Nuclei differ in brightness, or the light or the background is uneven.",
    from_start(llbwip),
    LlbwipSettings,
    cost=4,
    reach=3,
    subtracts_background=True,
    description="a local level set based on Bayesian risk and weighted image patches (LLBWIP)",
    citation="Gharipour & Liew, Pattern Recognit. 58:1, 2016",
)
