"""The solver that every level set shares: the scheme of Li et al., with φ > 0 inside cells.

It alternates between a model's force, which depends on the regions, and a few explicit steps of

    φ ← φ + δ(φ)·(force + ν·κ) + μ·(∇²φ − κ)

with Δt folded into the weights. Forces are capped and φ is bounded, so that each step can move
the contour by most of a pixel and yet stay stable. Arrays carry a mirrored border of one pixel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.tile_statistics import Shared

#: Keeps a kernel's constants single, since one double halves the width of its vectors.
f32: Any = np.float32

#: ``force(inside)`` is the cost of background less the cost of cell, at each pixel.
Force = Callable[[BoolArray], FloatArray]

STEPS_PER_ROUND = 5
#: μ·Δt, the weight of the term that keeps φ a distance function; the scheme is stable below 1/4.
DISTANCE_WEIGHT = 0.2
_TIME_STEP = 2.0
_MAX_FORCE = 4.0
_MAX_PHI = 3.0
#: The contour has settled when a round moves it by less than this many diameters on average.
_SETTLED = 0.001


@dataclass(frozen=True)
class LevelSetSettings(Settings):
    """Settings that the level sets and the convex methods share."""

    smoothness: float = setting(
        0.04,
        "The cost of an outline's length. More gives rounder cells and fewer specks.",
        label="Outline smoothness",
        limits=(0, 0.2),
        unit="diameters",
        tune=(0.01, 0.04, 0.12),
    )
    iterations: int = setting(
        10,
        "The most rounds of measuring the regions and moving the outline.",
        label="Most rounds",
        limits=(1, 500),
        rare=True,
    )


class LevelSet:
    """φ, with the room that a step needs."""

    def __init__(self, inside: BoolArray) -> None:
        self.padded = np.pad(inside, 1, mode="edge") * f32(4) - f32(2)
        self._next = np.empty_like(self.padded)
        self._normals = np.zeros((2, *self.padded.shape), f32)

    @property
    def phi(self) -> FloatArray:
        """φ without its border."""
        return self.padded[1:-1, 1:-1]

    def advance(self, step: Callable[..., None], *terms: object) -> None:
        """Take a round of ``step(phi, normal_down, normal_right, next_phi, *terms)``."""
        for _ in range(STEPS_PER_ROUND):
            _unit_normals(self.padded, *self._normals)
            step(self.padded, *self._normals, self._next, *terms)
            mirror_border(self._next)
            self.padded, self._next = self._next, self.padded


def evolve(
    grid: BinnedPlane, inside: BoolArray, force: Force, settings: LevelSetSettings, shared: Shared
) -> FloatArray:
    """Move a first contour under a region model's force, and return φ."""
    level_set = LevelSet(inside)
    length_weight = f32(settings.smoothness * grid.diameter)
    for done in range(settings.iterations):
        checkpoint(done / settings.iterations)
        if not shared(inside.any()):  # No model can be fitted to an empty region.
            break
        level_set.advance(region_step, force(inside), length_weight)
        before, inside = inside, level_set.phi > 0
        if shared(has_settled(before, inside)):
            break
    return level_set.phi


def has_settled(before: BoolArray, after: BoolArray) -> bool:
    """Tell whether the contour hardly moved; a disc's area changes by 4·shift/diameter."""
    return bool(np.count_nonzero(before != after) <= 4 * _SETTLED * np.count_nonzero(before))


@vector_kernel
def region_step(
    phi: FloatArray,
    normal_down: FloatArray,
    normal_right: FloatArray,
    next_phi: FloatArray,
    force: FloatArray,
    length_weight: float,
) -> None:
    """Take one step of Gharipour & Liew's eq. 21, with ε = 1."""
    # A stiff length term slows the clock, since an explicit step would overshoot.
    time_step = min(f32(_TIME_STEP), f32(3) / (length_weight + f32(1e-6)))
    cap = f32(_MAX_FORCE * _TIME_STEP) / time_step
    for row in range(force.shape[0]):
        for column in range(force.shape[1]):
            here = phi[row + 1, column + 1]
            curvature = divergence(normal_down, normal_right, row, column)
            dirac = f32(1 / np.pi) / (f32(1) + here * here)
            push = min(max(force[row, column], -cap), cap) + length_weight * curvature
            regulariser = f32(DISTANCE_WEIGHT) * (laplacian(phi, row, column) - curvature)
            moved = here + time_step * dirac * push + regulariser
            next_phi[row + 1, column + 1] = min(max(moved, f32(-_MAX_PHI)), f32(_MAX_PHI))


@vector_kernel
def divergence(down: FloatArray, right: FloatArray, row: int, column: int) -> float:
    """Return a padded vector field's divergence at an unpadded position."""
    vertical = down[row + 2, column + 1] - down[row, column + 1]
    return f32(0.5) * (vertical + right[row + 1, column + 2] - right[row + 1, column])


@vector_kernel
def laplacian(phi: FloatArray, row: int, column: int) -> float:
    """Return a padded field's five-point Laplacian at an unpadded position."""
    vertical = phi[row, column + 1] + phi[row + 2, column + 1]
    horizontal = phi[row + 1, column] + phi[row + 1, column + 2]
    return vertical + horizontal - f32(4) * phi[row + 1, column + 1]


@vector_kernel
def _unit_normals(phi: FloatArray, normal_down: FloatArray, normal_right: FloatArray) -> None:
    for row in range(phi.shape[0] - 2):
        for column in range(phi.shape[1] - 2):
            down = phi[row + 2, column + 1] - phi[row, column + 1]
            right = phi[row + 1, column + 2] - phi[row + 1, column]
            scale = f32(1) / np.sqrt(down * down + right * right + f32(1e-4))
            normal_down[row + 1, column + 1] = down * scale
            normal_right[row + 1, column + 1] = right * scale


def mirror_border(padded: FloatArray) -> None:
    """Copy the outermost pixels into the border, so that nothing flows across it."""
    padded[:, 0], padded[:, -1] = padded[:, 1], padded[:, -2]
    padded[0], padded[-1] = padded[1], padded[-2]
