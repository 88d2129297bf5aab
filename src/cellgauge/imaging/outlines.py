"""Moving the outlines of labelled objects."""

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.imaging.kernels import kernel


def move_outlines(labels: IntArray, distance: float) -> IntArray:
    """Grow (above 0) or shrink (below 0) each object of a 2D int32 array by a distance in pixels.

    Growing gives background to the nearest object. Shrinking also opens the seams between objects
    that touch. The image's border is no outline.
    """
    return _move(np.ascontiguousarray(labels), abs(float(distance)), distance > 0)


@kernel
def _move(labels: IntArray, radius: float, grow: bool) -> IntArray:
    height, width = labels.shape
    moved = labels.copy()
    nearest = np.zeros((height, width), np.int32)  # Squared distance; 0 where nothing reached.
    reach = int(radius)
    for row in range(height):
        above, below = labels[max(row - 1, 0)], labels[min(row + 1, height - 1)]
        for column in range(width):
            own = labels[row, column]
            if grow and own == 0:
                continue
            # A pixel can be the nearest of its kind only towards the sides where its kind ends.
            up = reach * (above[column] != own)
            down = reach * (below[column] != own)
            left = reach * (labels[row, max(column - 1, 0)] != own)
            right = reach * (labels[row, min(column + 1, width - 1)] != own)
            if up + down + left + right == 0:
                continue
            for r in range(max(row - up, 0), min(row + down + 1, height)):
                for c in range(max(column - left, 0), min(column + right + 1, width)):
                    squared = (r - row) ** 2 + (c - column) ** 2
                    if squared > radius * radius or labels[r, c] == own:
                        continue
                    if not grow:
                        moved[r, c] = 0
                    elif labels[r, c] == 0 and not 0 < nearest[r, c] <= squared:
                        moved[r, c], nearest[r, c] = own, squared
    return moved
