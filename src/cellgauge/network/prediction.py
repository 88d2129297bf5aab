"""Running the network over a plane of any size and scale."""

import math
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.resampling import resample
from cellgauge.imaging.threads import parallel_map
from cellgauge.network.inputs import Conditions, network_inputs
from cellgauge.network.model import Model
from cellgauge.network.unet import DEPTH, DIAMETER, SEAM, STRIDE, run_network

#: Enlarging costs time, so it goes beyond twice only to bring nuclei up to this many pixels.
_LEAST_DIAMETER, _FINEST_STEP = 17.0, 0.25
_SEAM_WEIGHT = 0.5
#: The network's memory is bounded by running it on windows, each with a margin of context.
_WINDOW, _MARGIN = 80 * STRIDE, 4 * STRIDE


def coarsest_step(diameter: float) -> float:
    """Return the widest input pixel with which the network still sees such nuclei well."""
    return max(diameter / _LEAST_DIAMETER, _FINEST_STEP)


class Grid(NamedTuple):
    """The network's input pixels: their number, and their width and corner in a plane's pixels."""

    shape: tuple[int, int]
    step: float
    corner: tuple[float, float]

    @classmethod
    def over(cls, plane: Plane) -> Self:
        """Cover a plane with the part of the whole image's grid that it lies on."""
        step = max(plane.diameter / DIAMETER, min(coarsest_step(plane.diameter), 0.5))
        top, left = (-(start % (STRIDE * step)) for start in plane.origin)
        height, width = plane.pixels.shape
        rows, columns = (2 * math.ceil(size / step / 2) for size in (height - top, width - left))
        return cls((rows, columns), step, (top, left))

    def enlarge(self, values: FloatArray, shape: tuple[int, ...], top: int = 0) -> FloatArray:
        """Resample values on this grid onto the plane, or a band of this shape from row ``top``."""
        row, column = (top - self.corner[0]) / self.step, -self.corner[1] / self.step
        first = min(max(int(row) - 4, 0), len(values) - 1)
        last = math.ceil(row + shape[0] / self.step) + 4
        return resample(values[first:last], shape, 1 / self.step, (row - first, column))

    def coarse_centres(self, shape: tuple[int, ...]) -> list[IntArray]:
        """Return the plane's rows and columns under the centres of this grid's 2×2 blocks."""
        return [
            np.clip(start + np.arange(1, count, 2) * self.step, 0, size - 1).astype(np.intp)
            for start, count, size in zip(self.corner, self.shape, shape, strict=True)
        ]

    def coarse_labels(self, labels: IntArray) -> IntArray:
        """Return a plane's labels at the centres of this grid's 2×2 blocks."""
        rows, columns = self.coarse_centres(labels.shape)
        return labels[rows].take(columns, axis=1)


class Maps(NamedTuple):
    """The network's answers; all but the foreground have half of its input's resolution.

    Attributes
    ----------
    foreground
        The log odds that a pixel lies in a nucleus.
    coarse_foreground
        Their mean over 2×2 pixels.
    depth
        The distance from the nucleus's edge, as a fraction of the greatest in that nucleus.
    seam
        The probability that two nuclei meet here.
    """

    foreground: FloatArray
    coarse_foreground: FloatArray
    depth: FloatArray
    seam: FloatArray

    @property
    def relief(self) -> FloatArray:
        """A landscape with a hill of height 1 for each nucleus, and trenches along the seams."""
        return self.depth - _SEAM_WEIGHT * self.seam


def predict(plane: Plane, model: Model) -> Maps:
    """Run the network on ``Grid.over(plane)``; share the result through ``plane.derive``."""
    return run_scaled(plane.derive(scaled_pixels), plane.sample.derive(conditions_of), model)


def run_scaled(pixels: FloatArray, conditions: Conditions, model: Model) -> Maps:
    """Run the network on pixels that are already at its scale, with even sides."""
    rows, columns = pixels.shape
    fine = np.empty((rows, columns), np.float32)
    coarse = np.empty((3, rows // 2, columns // 2), np.float32)

    def run_window(corner: tuple[int, int]) -> None:
        top, left = corner
        above, before = min(top, _MARGIN), min(left, _MARGIN)
        bottom, right = min(top + _WINDOW, rows), min(left + _WINDOW, columns)
        window = pixels[top - above : bottom + _MARGIN, left - before : right + _MARGIN]
        outputs = run_network(network_inputs(window, conditions), model.layers).framed
        shift = 1 - (top - above) // 2, 1 - (left - before) // 2
        _unpack(outputs, *shift, top // 2, bottom // 2, left // 2, right // 2, fine, coarse)

    parallel_map(run_window, product(range(0, rows, _WINDOW), range(0, columns, _WINDOW)))
    coarse[1:] = 0.5 + 0.5 * np.tanh(0.5 * coarse[1:])  # The logistic function.
    return Maps(fine, *coarse)


def scaled_pixels(plane: Plane) -> FloatArray:
    """Resample a plane onto ``Grid.over(plane)``."""
    return resample(plane.pixels, *Grid.over(plane))


def conditions_of(plane: Plane) -> Conditions:
    """Measure a plane at the network's scale."""
    return Conditions.of(plane.derive(scaled_pixels))


@kernel
def _unpack(
    outputs: FloatArray,
    down: int,
    across: int,
    top: int,
    bottom: int,
    left: int,
    right: int,
    fine: FloatArray,
    coarse: FloatArray,
) -> None:
    for row in range(top, bottom):
        line = outputs[row + down, left + across :]
        upper, lower = fine[2 * row, 2 * left :], fine[2 * row + 1, 2 * left :]
        mean, depth, seam = coarse[0, row, left:], coarse[1, row, left:], coarse[2, row, left:]
        for at in range(right - left):
            upper[2 * at], upper[2 * at + 1] = line[at, 0], line[at, 1]
            lower[2 * at], lower[2 * at + 1] = line[at, 2], line[at, 3]
            mean[at] = (line[at, 0] + line[at, 1] + line[at, 2] + line[at, 3]) / np.float32(4)
            depth[at], seam[at] = line[at, DEPTH], line[at, SEAM]
