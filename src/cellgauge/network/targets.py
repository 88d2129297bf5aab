"""What the network should answer for a crop, and how much each answer counts."""

import numpy as np
import scipy

from cellgauge.core.arrays import Array, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.network.crops import Crop
from cellgauge.network.unet import (
    ANSWERS,
    DEPTH,
    DIAMETER,
    FOREGROUND,
    POSITION,
    SEAM,
    SIZE,
    SIZE_OCTAVES,
)

#: A pixel this close to another nucleus lies on a seam.
_SEAM_REACH = 2


def targets(crop: Crop) -> tuple[FloatArray, FloatArray]:
    """Return the wanted probabilities and their weights, each (rows / 2, columns / 2, ANSWERS)."""
    labels = crop.labels
    rows, columns = (size // 2 for size in labels.shape)
    wanted, weights = np.empty((2, rows, columns, ANSWERS), np.float32)
    inside, seam = _halved(labels > 0), _halved(_seams(labels))
    owners = np.maximum.reduce([labels[down::2, right::2] for down in (0, 1) for right in (0, 1)])
    octaves = np.clip(np.log2(crop.diameters / DIAMETER), SIZE_OCTAVES[0], SIZE_OCTAVES[-1])
    size_shares = np.maximum(1 - np.abs(octaves[:, None] - SIZE_OCTAVES), 0).astype(np.float32)

    blocks = crop.foreground.reshape(rows, 2, columns, 2).swapaxes(1, 2)
    wanted[..., FOREGROUND] = blocks.reshape(rows, columns, 4)
    wanted[..., DEPTH] = _halved(relative_depth(labels))
    wanted[..., SEAM] = seam
    wanted[..., POSITION] = _positions(owners, np.nan_to_num(crop.heights))
    wanted[..., SIZE] = size_shares[owners] * inside[..., None]

    # A small nucleus counts as one in F1 too, so its few pixels and those around it weigh more.
    smallness = np.clip(np.median(crop.diameters) / crop.diameters, 1, 2.5).astype(np.float32)
    smallness[0] = 1
    emphasis = scipy.ndimage.maximum_filter(smallness[owners], 5)
    weights[..., FOREGROUND] = 0.25 * emphasis[..., None]
    weights[..., DEPTH] = 2 * emphasis * (1 + inside + 2 * seam)
    weights[..., SEAM] = 1.5 * emphasis
    weights[..., POSITION] = (inside * emphasis)[..., None]
    weights[..., POSITION.start] *= 2 * np.isfinite(crop.heights)[owners]
    weights[..., SIZE] = 0.15
    weights *= _halved(crop.known)[..., None]
    return wanted, weights


def _halved(values: Array) -> FloatArray:
    pairs = np.add(values[::2], values[1::2], dtype=np.float32)
    return (pairs[:, ::2] + pairs[:, 1::2]) / 4


@kernel
def _positions(labels: IntArray, heights: FloatArray) -> FloatArray:
    """Return where each pixel lies in its object's box, from 0 to 1 along z, rows and columns."""
    first = np.full((len(heights), 2), labels.size)
    last = np.zeros_like(first)
    rows, columns = labels.shape
    for row in range(rows):
        for column in range(columns):
            own = labels[row, column]
            first[own, 0], last[own, 0] = min(first[own, 0], row), max(last[own, 0], row)
            first[own, 1], last[own, 1] = min(first[own, 1], column), max(last[own, 1], column)
    positions, extents = np.empty((rows, columns, 3), np.float32), last - first + 1
    for row in range(rows):
        for column in range(columns):
            own = labels[row, column]
            positions[row, column, 0] = heights[own]
            positions[row, column, 1] = (row - first[own, 0] + 0.5) / extents[own, 0]
            positions[row, column, 2] = (column - first[own, 1] + 0.5) / extents[own, 1]
    return positions


@kernel
def relative_depth(labels: IntArray) -> FloatArray:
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
def _seams(labels: IntArray) -> FloatArray:
    """Mark the pixels that have two different objects within reach."""
    rows, columns = labels.shape
    marked = np.zeros(labels.shape, np.float32)
    for row in range(rows):
        # Each column's lowest and highest id within reach; background is neither.
        highest = np.zeros(columns + 2 * _SEAM_REACH, np.int32)
        lowest = highest + np.int32(1 << 30)
        for r in range(max(row - _SEAM_REACH, 0), min(row + _SEAM_REACH + 1, rows)):
            for column in range(columns):
                at, own = column + _SEAM_REACH, labels[r, column]
                lowest[at] = min(lowest[at], own if own else 1 << 30)
                highest[at] = max(highest[at], own)
        for column in range(columns):
            low, high = 1 << 30, 0
            for at in range(column, column + 2 * _SEAM_REACH + 1):
                low, high = min(low, lowest[at]), max(high, highest[at])
            marked[row, column] = low < high
    return marked
