"""Measuring the typical nucleus: the network looks at several scales, and the surest one wins."""

import math
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import Box, FloatArray
from cellgauge.imaging.diameter import FALLBACK_DIAMETER, blob_strength, estimate_diameter
from cellgauge.imaging.masks import mask_level
from cellgauge.imaging.resampling import resample
from cellgauge.imaging.threads import parallel_map
from cellgauge.network.grid import Grid, network_step
from cellgauge.network.inputs import Conditions, network_inputs
from cellgauge.network.model import Model
from cellgauge.network.unet import DIAMETER, FOREGROUND, SIZE, SIZE_OCTAVES, logistic, run_network

#: The network tells sizes over a range of four times, so these steps leave no gap.
_STEPS = (20.0, 5.0, 1.25, 0.4)
#: At each scale it sees this many squares of this side, where the image is most blob-like.
_SQUARES, _SIDE = 4, 96
#: A stack needs more, so that its nuclei outnumber the blobs of its out-of-focus planes; but not
#: where it is enlarged, and the grain of its noise would add to the count.
_SQUARES_IN_STACKS = 20
#: This many nuclei settle the scale, so that finer ones need not be tried; but not if they are
#: under this share of its size, where clumps and out-of-focus light of smaller ones look alike.
_ENOUGH_NUCLEI, _SETTLED_SIZE = 8.0, 0.6
#: Small nuclei that touch pass for larger ones, so they are measured again, magnified to this.
_MAGNIFIED_DIAMETER = 44.0
#: Less than this is no sighting at all.
_LEAST_NUCLEI = 0.1
#: How far from its own scale the network tells a nucleus.
_TRUSTED_OCTAVES = 1.35
_SURENESS_POWER = 2


class _Sighting(NamedTuple):
    """The typical diameter of the nuclei seen at one scale, and how many were surely seen."""

    diameter: float
    nuclei: float


_nuclei_seen = attrgetter("nuclei")


def measure_diameter(
    pixels: FloatArray, noise: float, model: Model, is_stack: bool = False
) -> float:
    """Return the typical nucleus's diameter in pixels.

    Nuclei are counted, not weighed by area or brightness, so no one large thing can decide.
    """
    if mask_level(pixels) is not None:
        return estimate_diameter(pixels, noise)
    best = _Sighting(FALLBACK_DIAMETER, _LEAST_NUCLEI)
    look = partial(_look, pixels, model, is_stack)
    if model.diameter:
        # A model that has learnt a few cells tells sizes best near theirs.
        best = max(best, look(network_step(model.diameter)), key=_nuclei_seen)
        if best.nuclei > _ENOUGH_NUCLEI / 2:
            return best.diameter * model.size_factor
    for step in _STEPS:
        if max(pixels.shape) / step >= DIAMETER:
            best = max(best, look(step), key=_nuclei_seen)
        if best.nuclei >= _ENOUGH_NUCLEI and best.diameter > _SETTLED_SIZE * step * DIAMETER:
            break
    if best.diameter < DIAMETER:
        closer = look(max(best.diameter / _MAGNIFIED_DIAMETER, _STEPS[-1]))
        best = closer if closer.nuclei > 5 * _LEAST_NUCLEI else best
    return best.diameter * model.size_factor


def _look(pixels: FloatArray, model: Model, is_stack: bool, step: float) -> _Sighting:
    count = _SQUARES_IN_STACKS if is_stack and step > 1 else _SQUARES
    grid = Grid.covering(pixels.shape, step)
    if math.prod(grid.shape) <= count * _SIDE**2:
        squares = [grid.sample(pixels)]
    else:
        squares = [grid.sample(pixels, box) for box in _promising_squares(pixels, grid, count)]
    conditions = Conditions.of(np.vstack(squares))
    shares = np.vstack(parallel_map(partial(_size_shares, conditions, model), squares))
    if not len(shares):
        return _Sighting(FALLBACK_DIAMETER, 0.0)
    octaves = shares @ SIZE_OCTAVES / shares.sum(axis=1)
    widths = DIAMETER * 2**octaves
    # The network is sure where it puts all its belief in two neighbouring sizes.
    sureness = np.minimum((shares[:, 1:] + shares[:, :-1]).max(axis=1), 1) ** _SURENESS_POWER
    nuclei = sureness * 2**2 / (np.pi / 4 * widths**2)
    # A mean rather than a median lands between two sizes of nucleus, where both can be seen.
    typical = np.average(octaves, weights=nuclei * widths + 1e-12)
    seen = nuclei[np.abs(octaves) < _TRUSTED_OCTAVES].sum()
    return _Sighting(float(step * DIAMETER * 2**typical), float(seen))


def _size_shares(conditions: Conditions, model: Model, square: FloatArray) -> FloatArray:
    """Return the network's belief in each size, for each 2×2 block of foreground."""
    outputs = run_network(network_inputs(square[None], conditions), model.layers)
    answers = outputs.values[: len(square) // 2, : square.shape[1] // 2]
    return logistic(answers[..., SIZE][answers[..., FOREGROUND.start] > 0])


def _promising_squares(pixels: FloatArray, grid: Grid, count: int) -> list[Box]:
    """Return the squares of a grid that hold most blobs of the size that the network sees."""
    shrink = 6
    shape = tuple(math.ceil(size / shrink) for size in grid.shape)
    strength = blob_strength(resample(pixels, shape, shrink * grid.step))
    starts = [
        np.linspace(0, max(size - _SIDE, 0), math.ceil(size / _SIDE)).astype(int)
        for size in grid.shape
    ]
    sums = np.add.reduceat(np.add.reduceat(strength, starts[0] // shrink), starts[1] // shrink, 1)
    best = np.unravel_index(np.argsort(-sums, axis=None, kind="stable")[:count], sums.shape)
    return [
        tuple(slice(at, min(at + _SIDE, size)) for at, size in zip(corner, grid.shape, strict=True))
        for corner in zip(starts[0][best[0]].tolist(), starts[1][best[1]].tolist(), strict=True)
    ]
