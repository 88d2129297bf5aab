"""The convex solver of the two-step and three-step methods, by split Bregman iteration.

For a fixed force it finds the global minimum of ν·Σ|∇u| − Σ force·u over 0 ≤ u ≤ 1, and the
region is u > ½ (Chan, Esedoglu & Nikolova 2006; Goldstein, Bresson & Osher 2010). γ is 1.
"""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.solver import (
    Force,
    LevelSetSettings,
    f32,
    has_settled,
    mirror_border,
)
from cellgauge.methods.tile_statistics import Shared

_SWEEPS_PER_ROUND = 4


class Relaxation:
    """The membership u, with a mirrored border, and the solver's state between forces."""

    def __init__(self, inside: BoolArray) -> None:
        self._padded = np.pad(inside, 1, mode="edge").astype(f32)
        self._bregman = np.zeros(inside.shape, f32), np.zeros(inside.shape, f32)
        self._source = np.empty(inside.shape, f32)

    @property
    def membership(self) -> FloatArray:
        """U without its border."""
        return self._padded[1:-1, 1:-1]

    def solve(self, force: FloatArray, length_weight: float, sweeps: int) -> None:
        """Move towards the minimum for this force."""
        gain = f32(1 / max(length_weight, 1e-3))
        for _ in range(sweeps):
            _shrink_gradients(self._padded, *self._bregman, force, gain, self._source)
            _relax(self._padded, self._source)
            mirror_border(self._padded)


def minimise(
    grid: BinnedPlane, inside: BoolArray, force: Force, settings: LevelSetSettings, shared: Shared
) -> BoolArray:
    """Alternate between a model's force and its minimum, and return the region on the grid."""
    relaxation = Relaxation(inside)
    for done in range(settings.iterations):
        checkpoint(done / settings.iterations)
        if not shared(inside.any()):  # No model can be fitted to an empty region.
            break
        relaxation.solve(force(inside), settings.smoothness * grid.diameter, _SWEEPS_PER_ROUND)
        before, inside = inside, relaxation.membership > 0.5
        if shared(has_settled(before, inside)):
            break
    return inside


def rounded(grid: BinnedPlane, inside: BoolArray) -> FloatArray:
    """Return a field that is positive in the region, and shows no steps when it is enlarged."""
    return gaussian(inside, 0.6 if grid.factor > 1 else 0) - f32(0.5)


@vector_kernel
def _shrink_gradients(
    u: FloatArray,
    bregman_down: FloatArray,
    bregman_right: FloatArray,
    force: FloatArray,
    gain: float,
    source: FloatArray,
) -> None:
    """Update d and b, and leave what the next sweep needs of them: gain·force − div(d − b)."""
    height, width = force.shape
    downs, rights = np.zeros((2, width), f32), np.zeros(width + 1, f32)
    kept = np.empty(width, f32)
    # Each loop touches few arrays, or it would not vectorise.
    for row in range(height):
        level, below = u[row + 1, 1:], u[row + 2, 1:]
        down, above, right = downs[row % 2], downs[1 - row % 2], rights[1:]
        for column in range(width):
            down[column] = below[column] - level[column] + bregman_down[row, column]
        for column in range(width):
            right[column] = level[column + 1] - level[column] + bregman_right[row, column]
        # Shrinking z = ∇u + b by 1 leaves the new b = kept·z and d = z − b.
        for column in range(width):
            kept[column] = f32(1) / np.sqrt(max(down[column] ** 2 + right[column] ** 2, f32(1)))
        for part, bregman in ((down, bregman_down[row]), (right, bregman_right[row])):
            for column in range(width):
                bregman[column] = kept[column] * part[column]
                part[column] -= f32(2) * bregman[column]
        for column in range(width):
            outflow = down[column] - above[column] + rights[column + 1] - rights[column]
            source[row, column] = gain * force[row, column] - outflow


@vector_kernel
def _relax(u: FloatArray, source: FloatArray) -> None:
    """Take one red-black Gauss-Seidel sweep; the black pixels follow a row behind the red."""
    height, width = source.shape
    line, alternate = np.empty(width, f32), np.zeros(width + 1, f32)
    for column in range(0, width + 1, 2):
        alternate[column] = 1
    for lead in range(height + 1):
        chosen = alternate[lead % 2 :]
        for row in range(min(lead, height - 1), max(lead - 1, 0) - 1, -1):
            above, level, below, pushes = u[row], u[row + 1], u[row + 2], source[row]
            # Solving the whole row and keeping half of it is quicker, since it vectorises.
            for column in range(width):
                around = above[column + 1] + below[column + 1] + level[column] + level[column + 2]
                line[column] = min(max(f32(0.25) * (around + pushes[column]), f32(0)), f32(1))
            for column in range(width):
                level[column + 1] += chosen[column] * (line[column] - level[column + 1])
