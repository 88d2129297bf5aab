"""Dropping debris: objects that are both much smaller and more blurred than the image's cells."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.methods.tile_statistics import Shared

#: A small cell in focus is as crisp as a large one, so it stays above this ratio.
_SOFT = 0.85

AREA, PEAK, RIM_LENGTH, RIM_DROP = range(4)


def find_debris(
    signal: FloatArray, inside: BoolArray, largest_area: float, shared: Shared
) -> BoolArray:
    """Mark the soft-edged objects under an area, in an image whose background is 0.

    The true size of an object on the border is unknown, so it is never debris.
    """
    objects = label(inside, fill_holes=True)
    sums = np.zeros((4, objects.max() + 1))
    _measure(objects, signal, sums)
    # The share of an object's height that is lost within a few pixels of its outline.
    crispness = sums[RIM_DROP] / np.maximum(sums[RIM_LENGTH] * sums[PEAK], 1e-6)
    is_large = sums[AREA] >= max(largest_area, 1)
    typical = shared(np.median(crispness[is_large]) if is_large.any() else 0.0)
    is_debris = ~is_large & (crispness < _SOFT * typical)
    is_debris[0] = is_debris[objects[[0, -1]]] = is_debris[objects[:, [0, -1]]] = False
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
            sums[PEAK, own] = max(sums[PEAK, own], pixels[row, column])
            if not (1 < row < height - 2 and 1 < column < width - 2):
                continue
            for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                if objects[row + down, column + right] == 0:
                    beyond = pixels[row + 2 * down, column + 2 * right]
                    sums[RIM_LENGTH, own] += 1
                    sums[RIM_DROP, own] += pixels[row - 2 * down, column - 2 * right] - beyond
