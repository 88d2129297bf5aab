"""The network's input pixels, and how they lie on a plane."""

import math
from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import Box, FloatArray, IntArray
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.resampling import resample
from cellgauge.network.unet import DIAMETER, STRIDE

#: Enlarging costs time, so it goes beyond twice only to bring nuclei up to this many pixels.
_LEAST_DIAMETER, _FINEST_STEP = 17.0, 0.25


def network_step(diameter: float) -> float:
    """Return the width, in an image's pixels, of the input pixels that suit such nuclei."""
    return max(diameter / DIAMETER, min(diameter / _LEAST_DIAMETER, 0.5), _FINEST_STEP)


class Grid(NamedTuple):
    """The network's input pixels: their number, and their width and corner in a plane's pixels."""

    shape: tuple[int, int]
    step: float
    corner: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def over(cls, plane: Plane) -> Self:
        """Cover a plane with the part of the whole image's grid that it lies on."""
        return cls.covering(plane.pixels.shape, network_step(plane.diameter), plane.origin)

    @classmethod
    def covering(
        cls, shape: tuple[int, ...], step: float, origin: tuple[int, int] = (0, 0)
    ) -> Self:
        """Cover an array that starts at ``origin`` in its image, with an even number of pixels."""
        top, left = (-(start % (STRIDE * step)) for start in origin)
        rows, columns = (2 * math.ceil(n / step / 2) for n in (shape[0] - top, shape[1] - left))
        return cls((rows, columns), step, (top, left))

    def sample(self, pixels: FloatArray, box: Box | None = None) -> FloatArray:
        """Resample a plane onto this grid, or onto a box of it."""
        box = box or tuple(slice(0, size) for size in self.shape)
        starts = [
            corner + side.start * self.step for corner, side in zip(self.corner, box, strict=True)
        ]
        return _resample_part(pixels, [side.stop - side.start for side in box], self.step, starts)

    def enlarge(self, values: FloatArray, shape: tuple[int, ...], top: int = 0) -> FloatArray:
        """Resample values on this grid onto the plane, or a band of this shape from row ``top``."""
        starts = [(top - self.corner[0]) / self.step, -self.corner[1] / self.step]
        return _resample_part(values, list(shape), 1 / self.step, starts)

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


def _resample_part(
    values: FloatArray, shape: list[int], step: float, starts: list[float]
) -> FloatArray:
    """Resample like ``resample``, but touch only the part of the array that is needed."""
    reach = math.ceil(step) + 1
    box = [
        slice(
            min(max(int(start) - reach, 0), size - 1), max(math.ceil(start + n * step) + reach, 1)
        )
        for start, n, size in zip(starts, shape, values.shape, strict=True)
    ]
    corner = tuple(start - side.start for start, side in zip(starts, box, strict=True))
    return resample(np.ascontiguousarray(values[tuple(box)]), tuple(shape), step, corner)
