"""Running the network over a plane of any size and scale."""

import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import Box, FloatArray, box_within, grow_box
from cellgauge.imaging.diameter import busiest_corner
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.threads import parallel_map
from cellgauge.network.grid import Grid
from cellgauge.network.inputs import Conditions, network_inputs
from cellgauge.network.model import Model
from cellgauge.network.unet import DEPTH, SEAM, SIZE, STRIDE, logistic, run_network

#: The network's memory is bounded by running it on windows, each with a margin of context.
_WINDOW, _MARGIN = 44 * STRIDE, 3 * STRIDE
#: The side of the part of a large image in which its sharpness is measured, in input pixels.
_CONDITIONS_SIDE = 1024
_SEAM_WEIGHT = 0.2


class Maps(NamedTuple):
    """The network's answers; all maps but the foreground have half of its input's resolution.

    Attributes
    ----------
    foreground
        The log odds that a pixel lies in a nucleus.
    coarse_foreground
        Their mean over 2×2 pixels.
    relief
        A hill of height 1 for each nucleus: the distance from its edge, as a share of the
        greatest, less a little where two nuclei meet.
    size_areas
        The area of the nuclei of each size in ``SIZE_OCTAVES``, up to a constant.
    """

    foreground: FloatArray
    coarse_foreground: FloatArray
    relief: FloatArray
    size_areas: FloatArray


def predict(plane: Plane, model: Model) -> Maps:
    """Run the network on ``Grid.over(plane)``; share the result through ``plane.derive``."""
    grid, conditions = Grid.over(plane), plane.sample.derive(conditions_of)
    planes = [plane.pixels, *plane.neighbours()]
    fine = np.empty(grid.shape, np.float32)
    coarse = np.empty((2, *(size // 2 for size in grid.shape)), np.float32)

    def run_window(core: Box) -> FloatArray:
        window = grow_box(core, _MARGIN, grid.shape)
        pixels = np.stack([grid.sample(each, window) for each in planes])
        outputs = run_network(network_inputs(pixels, conditions), model.layers)
        answers = outputs.values[_halved(box_within(core, window))]
        mean, relief = coarse[:, *_halved(core)]
        depth, seam = _unpack(answers, fine[core], mean)
        relief[:] = logistic(depth) - _SEAM_WEIGHT * logistic(seam)
        return logistic(answers[::4, ::4, SIZE][mean[::4, ::4] > 0]).sum(axis=0)

    areas = parallel_map(run_window, product(*map(_spans, grid.shape)))
    return Maps(fine, coarse[0], coarse[1], np.sum(areas, 0))


def conditions_of(plane: Plane) -> Conditions:
    """Measure a plane at the network's scale, or the busiest part of a large one."""
    grid = Grid.over(plane)
    corner = busiest_corner(plane.pixels, _CONDITIONS_SIDE * grid.step)
    box = tuple(
        slice(first := int(start / grid.step), min(first + _CONDITIONS_SIDE, size))
        for start, size in zip(corner, grid.shape, strict=True)
    )
    return Conditions.of(grid.sample(plane.pixels, box))


def _spans(size: int) -> list[slice]:
    """Divide a side into nearly equal windows that start on the deepest layer's pixels."""
    length = math.ceil(size / math.ceil(size / _WINDOW) / STRIDE) * STRIDE
    return [slice(*ends) for ends in pairwise([*range(0, size, length), size])]


def _halved(box: Box) -> Box:
    return tuple(slice(side.start // 2, side.stop // 2) for side in box)


@kernel
def _unpack(answers: FloatArray, fine: FloatArray, mean: FloatArray) -> FloatArray:
    """Spread the foreground's four channels over 2×2 pixels, and return depth and seam."""
    rows, columns = mean.shape
    others = np.empty((2, rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            total = np.float32(0)
            for corner in range(4):
                log_odds = answers[row, column, corner]
                fine[2 * row + corner // 2, 2 * column + corner % 2] = log_odds
                total += log_odds
            mean[row, column] = total / 4
            others[0, row, column] = answers[row, column, DEPTH]
            others[1, row, column] = answers[row, column, SEAM]
    return others
