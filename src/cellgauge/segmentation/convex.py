"""The convex solver of the two-step and three-step methods, by split Bregman iteration.

For a fixed force it finds the global minimum of ν·Σ|∇u| − Σ force·u over 0 ≤ u ≤ 1, and the
region is u > ½ (Chan, Esedoglu & Nikolova 2006; Goldstein, Bresson & Osher 2010). γ is 1.
"""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.smoothing import gaussian
from cellgauge.segmentation.grid import Grid
from cellgauge.segmentation.level_set import Force, LevelSetSettings, has_settled, mirror_border
from cellgauge.segmentation.sharing import Shared

f32 = np.float32

_SWEEPS_PER_ROUND = 4


class Relaxation:
    """The membership u, with a mirrored border, and the solver's state between forces."""

    def __init__(self, inside: BoolArray) -> None:
        self._padded = np.pad(inside, 1, mode="edge").astype(f32)
        self._bregman = np.zeros((2, *self._padded.shape), f32)
        self._targets = np.zeros_like(self._bregman)  # d − b

    @property
    def membership(self) -> FloatArray:
        """U without its border."""
        return self._padded[1:-1, 1:-1]

    def solve(self, force: FloatArray, length_weight: float, sweeps: int) -> None:
        """Move towards the minimum for this force."""
        gain = f32(1 / max(length_weight, 1e-3))
        for _ in range(sweeps):
            _shrink_gradients(self._padded, *self._bregman, *self._targets)
            for colour in range(2):
                _relax(self._padded, *self._targets, force, gain, colour)
                mirror_border(self._padded)


def minimise(
    grid: Grid, inside: BoolArray, force: Force, settings: LevelSetSettings, shared: Shared
) -> BoolArray:
    """Alternate between a model's force and its minimum, and return the region on the grid."""
    relaxation = Relaxation(inside)
    for done in range(settings.iterations):
        checkpoint(done / settings.iterations)
        relaxation.solve(force(inside), settings.smoothness * grid.diameter, _SWEEPS_PER_ROUND)
        before, inside = inside, relaxation.membership > 0.5
        if shared(has_settled(before, inside)):
            break
    return inside


def rounded(grid: Grid, inside: BoolArray) -> FloatArray:
    """Return a field that is positive in the region, and shows no steps when it is enlarged."""
    return gaussian(inside, 0.6 if grid.factor > 1 else 0) - f32(0.5)


@vector_kernel
def _shrink_gradients(
    u: FloatArray,
    bregman_down: FloatArray,
    bregman_right: FloatArray,
    target_down: FloatArray,
    target_right: FloatArray,
) -> None:
    for row in range(u.shape[0] - 2):
        for column in range(u.shape[1] - 2):
            at = row + 1, column + 1
            down = u[row + 2, column + 1] - u[at] + bregman_down[at]
            right = u[row + 1, column + 2] - u[at] + bregman_right[at]
            # Shrinking z = ∇u + b by 1 leaves d = (1 − kept)·z and the new b = kept·z.
            kept = f32(1) / np.sqrt(max(down * down + right * right, f32(1)))
            bregman_down[at], bregman_right[at] = kept * down, kept * right
            target_down[at] = (f32(1) - f32(2) * kept) * down
            target_right[at] = (f32(1) - f32(2) * kept) * right


@vector_kernel
def _relax(
    u: FloatArray,
    target_down: FloatArray,
    target_right: FloatArray,
    force: FloatArray,
    gain: float,
    colour: int,
) -> None:
    """Update the pixels of one colour of the chequerboard by Gauss-Seidel."""
    height, width = force.shape
    line = np.empty(width, f32)
    for row in range(height):
        # Solving the whole row and keeping half of it is quicker, since it vectorises.
        for column in range(width):
            at = row + 1, column + 1
            above, left = (row, column + 1), (row + 1, column)
            around = u[above] + u[left] + u[row + 2, column + 1] + u[row + 1, column + 2]
            outflow = target_down[at] - target_down[above] + target_right[at] - target_right[left]
            solved = f32(0.25) * (around + gain * force[row, column] - outflow)
            line[column] = min(max(solved, f32(0)), f32(1))
        for column in range(width):
            old = u[row + 1, column + 1]
            u[row + 1, column + 1] = line[column] if (row + column) & 1 == colour else old
