"""Dividing objects among the peaks of a relief."""

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.components import find_root
from cellgauge.imaging.kernels import kernel


def peak_regions(
    objects: IntArray, relief: FloatArray, prominences: FloatArray, min_area: float
) -> IntArray:
    """Return, for each pixel of an object, the flat index of the peak that owns it; else −1.

    A peak keeps its region if it rises above the highest pass to a higher peak by its
    object's entry in ``prominences``, and if the region holds ``min_area`` pixels.
    """
    peaks = _climb(objects, relief)
    first, second, heights = _passes(objects, relief, peaks)
    order = np.argsort(-heights, kind="stable")
    first, second, heights = first[order], second[order], heights[order]
    needed = (heights + prominences[objects.ravel()[first]]).astype(np.float32)
    _merge(peaks, relief.ravel(), first, second, needed, min_area)
    return peaks.reshape(objects.shape)


@kernel
def _climb(objects: IntArray, relief: FloatArray) -> IntArray:
    """Lead each pixel uphill, within its object, to a local peak."""
    rows, columns = objects.shape
    peaks = np.empty(rows * columns, np.int32)
    for row in range(rows):
        for column in range(columns):
            best, height = -1, -np.inf
            if objects[row, column]:
                for down, across in ((-1, 0), (0, -1), (0, 0), (0, 1), (1, 0)):
                    r, c = row + down, column + across
                    inside = 0 <= r < rows and 0 <= c < columns
                    if inside and objects[r, c] == objects[row, column] and relief[r, c] > height:
                        best, height = r * columns + c, relief[r, c]
            peaks[row * columns + column] = best
    _point_at_roots(peaks)
    return peaks


@kernel
def _point_at_roots(parents: IntArray) -> None:
    for pixel in range(len(parents)):
        if parents[pixel] >= 0:
            parents[pixel] = find_root(parents, pixel)


@kernel
def _passes(
    objects: IntArray, relief: FloatArray, peaks: IntArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """List the neighbouring pixels of one object that climb to different peaks."""
    rows, columns = objects.shape
    first, second, heights = [], [], []
    for row in range(rows):
        for column in range(columns):
            if not objects[row, column]:
                continue
            for r, c in ((min(row + 1, rows - 1), column), (row, min(column + 1, columns - 1))):
                here, there = peaks[row * columns + column], peaks[r * columns + c]
                if here != there and objects[r, c] == objects[row, column]:
                    first.append(here)
                    second.append(there)
                    heights.append(min(relief[row, column], relief[r, c]))
    return np.array(first), np.array(second), np.array(heights)


@kernel
def _merge(
    peaks: IntArray,
    relief: FloatArray,
    first: IntArray,
    second: IntArray,
    needed: FloatArray,
    min_area: float,
) -> None:
    """Go down the passes, joining first the peaks below the height needed, then the small ones."""
    areas = np.zeros(len(peaks), np.int32)
    for peak in peaks:
        if peak >= 0:
            areas[peak] += 1
    for least_area in (0.0, min_area):
        for index in range(len(needed)):
            low, high = find_root(peaks, first[index]), find_root(peaks, second[index])
            if relief[low] > relief[high]:
                low, high = high, low
            faint = relief[low] < needed[index]
            if low != high and (faint or min(areas[low], areas[high]) < least_area):
                peaks[low] = high
                areas[high] += areas[low]
    _point_at_roots(peaks)
