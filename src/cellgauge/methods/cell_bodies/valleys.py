"""The cost of crossing the dark lines between cells."""

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.smoothing import gaussian

#: In nuclear diameters: the width of the lines, and the blur that a nucleus spills around itself.
_SIGMA, _SPILL = 0.05, 0.06
#: The cost of a pixel per unit of the log signal's curvature, in nuclear diameters.
_GAIN = 0.8
#: Adding this share of a cell's brightness keeps the logarithm from magnifying the background.
_LOG_OFFSET = 0.1


def valley_cost(
    signal: FloatArray, nuclei: IntArray, brightness: float, diameter: float
) -> IntArray:
    """Return a uint8 cost per pixel of one plane: 1 where it is flat, and more along dark lines."""
    checkpoint()
    # Smoothing leaves the nuclei out, or a bright one would look as if a valley enclosed it.
    weights = (move_outlines(nuclei, _SPILL * diameter) == 0) + np.float32(1e-3)
    sigma = _SIGMA * diameter
    relief = gaussian(signal * weights, sigma) / gaussian(weights, sigma)
    relief = np.log(relief.clip(0) + np.float32(_LOG_OFFSET * brightness))
    cost = np.empty(signal.shape, np.uint8)
    _charge_curvature(np.pad(relief, 1, mode="edge"), np.float32(_GAIN * diameter**2), cost)
    return cost


@vector_kernel
def _charge_curvature(relief: FloatArray, gain: np.float32, cost: IntArray) -> None:
    """Charge for the larger eigenvalue of the Hessian, which peaks along a valley."""
    half = np.float32(0.5)
    for row in range(cost.shape[0]):
        above, line, below, out = relief[row], relief[row + 1], relief[row + 2], cost[row]
        for at in range(cost.shape[1]):
            down = half * (above[at + 1] + below[at + 1]) - line[at + 1]
            across = half * (line[at] + line[at + 2]) - line[at + 1]
            twist = half * half * (above[at] - above[at + 2] - below[at] + below[at + 2])
            curvature = down + across + np.sqrt((down - across) * (down - across) + twist * twist)
            out[at] = np.uint8(min(max(gain * curvature, np.float32(0)), np.float32(254))) + 1
