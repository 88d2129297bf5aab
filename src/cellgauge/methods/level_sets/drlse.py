"""Distance-regularised level set evolution (Li, Xu, Gui & Fox, IEEE TIP 19:3243, 2010).

An edge-based contour starts outside the cells and shrinks until the edge indicator g stops it:

    φ ← φ + μ·div(d(|∇φ|)·∇φ) + Δt·δ(φ)·(λ·div(g·n) − α·g)

The paper's φ is negative inside; ours is positive, as in every other level set here.
"""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.level_sets.initial_contour import Start, from_start
from cellgauge.methods.level_sets.solver import (
    DISTANCE_WEIGHT,
    LevelSet,
    divergence,
    f32,
    laplacian,
)
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared

_LENGTH_WEIGHT = 5.0
_EPSILON = 1.5
_TIME_STEP = 1.0
#: The last rounds run with α = 0, which lets the contour settle into the edge's valley.
_SETTLING_ROUNDS = 2
#: How far outside the first guess the contour starts, in diameters.
_HEAD_START = 0.1


@dataclass(frozen=True)
class DrlseSettings(Settings):
    """Settings of DRLSE."""

    pressure: float = setting(
        1.5,
        "How hard the outline is pushed inwards (α). More passes over faint edges.",
        label="Inward push",
        limits=(0, 10),
        tune=(0.5, 1.5, 3.0),
    )
    edge_gain: float = setting(
        25.0,
        "The cells' contrast in grey levels, as the edge indicator sees it. More stops earlier.",
        label="Edge sensitivity",
        limits=(1, 255),
        tune=(12.0, 25.0, 50.0, 100.0),
    )
    blur: float = setting(
        0.03,
        "Smooths the image before edges are measured.",
        label="Smoothing",
        limits=(0, 0.5),
        unit="diameters",
        rare=True,
    )
    iterations: int = setting(
        8, "The rounds of shrinking.", label="Rounds", limits=(1, 500), rare=True
    )


def drlse(start: Start, settings: DrlseSettings, shared: Shared) -> BoolArray:
    """Shrink a contour from just outside the first guess onto the cells' edges.

    Parameters
    ----------
    start : Start
        The first contour, and the binned image in units of the cells' contrast.
    settings : DrlseSettings
        The inward pressure, the edge indicator's gain and blur, and the number of rounds.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    The contour can only shrink, so it recovers no cell that the first contour lacks. λ, α and ε are
    those of the authors' demonstration.

    References
    ----------
    .. [1] Li, Xu, Gui & Fox, IEEE Trans. Image Process. 19:3243, 2010.
    """
    grid, grey = start.grid, start.values * f32(settings.edge_gain)
    indicator = edge_indicator(gaussian(grey, settings.blur * grid.diameter))
    around = move_outlines(start.inside.astype(np.int32), max(_HEAD_START * grid.diameter, 1))
    level_set = LevelSet(around > 0)
    flux = np.zeros((2, *indicator.shape), f32)
    pressures = [settings.pressure] * settings.iterations + [0] * _SETTLING_ROUNDS
    for done, pressure in enumerate(pressures):
        checkpoint(done / len(pressures))
        level_set.advance(edge_step, indicator, *flux, f32(pressure))
    return grid.mask(level_set.phi)


def edge_indicator(smooth: FloatArray) -> FloatArray:
    """Return g = 1/(1 + |∇I|²), with a border of one pixel."""
    down, right = np.gradient(np.pad(smooth, 1, mode="edge"))
    return np.reciprocal(1 + down**2 + right**2)


@vector_kernel
def edge_step(
    phi: FloatArray,
    normal_down: FloatArray,
    normal_right: FloatArray,
    next_phi: FloatArray,
    indicator: FloatArray,
    flux_down: FloatArray,
    flux_right: FloatArray,
    pressure: float,
) -> None:
    """Take one step, with the first term as div((d − 1)·∇φ) + ∇²φ."""
    height, width = phi.shape[0] - 2, phi.shape[1] - 2
    for row in range(height):
        for column in range(width):
            down = f32(0.5) * (phi[row + 2, column + 1] - phi[row, column + 1])
            right = f32(0.5) * (phi[row + 1, column + 2] - phi[row + 1, column])
            excess = _diffusion_rate(np.sqrt(down * down + right * right)) - f32(1)
            flux_down[row + 1, column + 1] = excess * down
            flux_right[row + 1, column + 1] = excess * right
    for row in range(height):
        for column in range(width):
            at = row + 1, column + 1
            slope_down = f32(0.5) * (indicator[row + 2, column + 1] - indicator[row, column + 1])
            slope_right = f32(0.5) * (indicator[row + 1, column + 2] - indicator[row + 1, column])
            attraction = slope_down * normal_down[at] + slope_right * normal_right[at]
            curvature = divergence(normal_down, normal_right, row, column)
            length = f32(_LENGTH_WEIGHT) * (attraction + indicator[at] * curvature)
            push = f32(_TIME_STEP) * _dirac(phi[at]) * (length - pressure * indicator[at])
            spread = divergence(flux_down, flux_right, row, column) + laplacian(phi, row, column)
            next_phi[at] = phi[at] + push + f32(DISTANCE_WEIGHT) * spread


@vector_kernel
def _diffusion_rate(slope: float) -> float:
    """Return d(s) of the double-well potential: sin(2πs)/(2πs) up to 1, and 1 − 1/s beyond."""
    # sin(2πs) = 2·sin(πs)·cos(πs), and sin(πs) = cos(π·(s − ½)).
    low = min(max(slope, f32(0.01)), f32(1))
    well = _cos_pi(low - f32(0.5)) * _cos_pi(low) / (f32(np.pi) * low)
    return well + f32(1) - f32(1) / max(slope, f32(1))


@vector_kernel
def _dirac(phi: float) -> float:
    return (f32(1) + _cos_pi(min(abs(phi) / f32(_EPSILON), f32(1)))) / f32(2 * _EPSILON)


@vector_kernel
def _cos_pi(turns: float) -> float:
    """Return cos(π·turns), for |turns| ≤ 1, as a series that vectorises where ``cos`` does not."""
    angle = f32(np.pi) * (f32(0.5) - abs(turns))
    square, series = angle * angle, f32(1)
    for order in range(10, 0, -2):
        series = f32(1) - series * square / f32(order * (order + 1))
    return angle * series


DRLSE = Method(
    "drlse",
    "Edge-based level set (DRLSE)",
    "Cells have crisp edges all round, whatever their brightness inside.",
    from_start(drlse),
    DrlseSettings,
    group="baseline",
    cost=7,
    reach=2,
    subtracts_background=True,
    description="distance-regularised level set evolution",
    citation="Li, Xu, Gui & Fox, IEEE Trans. Image Process. 19:3243, 2010",
)
