"""Estimating the distance between a stack's planes, where its file does not give one."""

import math
from typing import Any

import numpy as np

from cellgauge.imaging.calibration import normalise
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian

#: The estimate reads at most this many pairs of planes, and a central square of this side.
_PAIRS, _SIDE = 12, 768
#: In diameters. Smoothing leaves the cells' shapes, and removes most of their texture and noise.
_SIGMA = 1 / 8


def estimate_z_step(stack: Any, sample: Plane) -> float:
    """Return the shift across, in pixels, that changes the image as much as one plane does.

    This takes cells to be about as deep as wide. Blur along z makes the estimate too small, so it
    serves for joining planes, and never for a volume.
    """
    depth, *shape = stack.shape
    box = [slice(max(size - _SIDE, 0) // 2, (size + _SIDE) // 2) for size in shape]
    sigma = _SIGMA * sample.diameter
    shifts = np.unique(np.geomspace(1, max(min(sample.diameter, shape[1] - 1), 1), 8).astype(int))
    if depth < 2 or shape[1] < 2:
        return 1.0
    along, across = [], []
    for z in np.unique(np.linspace(0, depth - 2, _PAIRS).astype(int)).tolist():
        here, next_ = (
            gaussian(normalise(stack[at, *box], sample.scale), sigma) for at in (z, z + 1)
        )
        along.append(np.mean(np.square(next_ - here)))
        across.append([np.mean(np.square(here[:, s:] - here[:, :-s])) for s in shifts])
    # Noise differs from plane to plane, but hardly between a smoothed plane's neighbouring pixels.
    noise = 2 * sample.noise**2 / max(4 * math.pi * sigma**2, 1)
    changes = np.maximum.accumulate(np.mean(across, axis=0))
    return round(float(np.interp(np.mean(along) - noise, changes, shifts)), 1)
