"""Dropping debris: objects that are both much smaller and more blurred than the image's cells."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.segmentation.grid import Grid
from cellgauge.segmentation.sharing import Shared

#: A small cell in focus is at least as crisp as a large one, so it stays well above this ratio.
_SOFT = 0.95

AREA, INTENSITY, RIM_LENGTH, RIM_DROP, RIM_OUTSIDE = range(5)


def find_debris(grid: Grid, inside: BoolArray, largest: float, shared: Shared) -> BoolArray:
    """Mark the soft-edged objects under this share of a typical cell's area.

    The true size of an object on the border is unknown, so it is never debris.
    """
    objects = label(inside, fill_holes=True)
    sums = np.zeros((5, objects.max() + 1))
    _measure(objects, grid.pixels, sums)
    area, intensity, length, drop, outside = sums[:, 1:]
    length = np.maximum(length, 1)
    # The share of an object's height above its surroundings that is lost across its outline.
    crispness = drop / length / np.maximum(intensity / area - outside / length, 1e-6)
    is_small = area < largest * np.pi / 4 * grid.diameter**2
    typical = shared(np.median(crispness[~is_small]) if not is_small.all() else -np.inf)
    is_debris = np.r_[False, is_small & (crispness < _SOFT * typical)]
    is_debris[objects[[0, -1]]] = is_debris[objects[:, [0, -1]]] = False
    return is_debris.take(objects)


@kernel
def _measure(objects: IntArray, pixels: FloatArray, sums: FloatArray) -> None:
    height, width = objects.shape
    for row in range(height):
        for column in range(width):
            own = objects[row, column]
            if own == 0:
                continue
            sums[AREA, own] += 1
            sums[INTENSITY, own] += pixels[row, column]
            if not (1 < row < height - 2 and 1 < column < width - 2):
                continue
            for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                if objects[row + down, column + right] == 0:
                    beyond = pixels[row + 2 * down, column + 2 * right]
                    sums[RIM_LENGTH, own] += 1
                    sums[RIM_DROP, own] += pixels[row - down, column - right] - beyond
                    sums[RIM_OUTSIDE, own] += beyond
