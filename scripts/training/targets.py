"""What the network should answer for a label image."""

import numpy as np

from cellgauge.imaging.kernels import kernel

#: A pixel this close to another nucleus lies on a seam.
SEAM_REACH = 2


@kernel
def depth(labels):
    """Return each pixel's distance from its object's edge, as a fraction of the largest."""
    rows, columns = labels.shape
    distance = np.where(labels > 0, np.float32(rows), np.float32(0))
    for sign in (1, -1):
        for row in range(rows) if sign > 0 else range(rows - 1, -1, -1):
            for column in range(columns) if sign > 0 else range(columns - 1, -1, -1):
                if labels[row, column] == 0:
                    continue
                for down, right, length in ((0, 1, 1.0), (1, 0, 1.0), (1, 1, 1.4), (1, -1, 1.4)):
                    r, c = row - sign * down, column - sign * right
                    if 0 <= r < rows and 0 <= c < columns:
                        beyond = distance[r, c] if labels[r, c] == labels[row, column] else 0.0
                        distance[row, column] = min(distance[row, column], beyond + length)
    deepest = np.ones(labels.max() + 1, np.float32)
    for row in range(rows):
        for column in range(columns):
            deepest[labels[row, column]] = max(deepest[labels[row, column]], distance[row, column])
    for row in range(rows):
        for column in range(columns):
            distance[row, column] /= deepest[labels[row, column]]
    return distance


@kernel
def seams(labels):
    """Mark the pixels that have two different objects within reach."""
    rows, columns = labels.shape
    marked = np.zeros(labels.shape, np.float32)
    for row in range(rows):
        for column in range(columns):
            lowest, highest = 1 << 30, 0
            for r in range(max(row - SEAM_REACH, 0), min(row + SEAM_REACH + 1, rows)):
                for c in range(max(column - SEAM_REACH, 0), min(column + SEAM_REACH + 1, columns)):
                    lowest = min(lowest, labels[r, c] or lowest)
                    highest = max(highest, labels[r, c])
            marked[row, column] = lowest < highest
    return marked
