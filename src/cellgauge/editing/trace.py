"""A live wire: the line that clings to a cell's edge between two clicks on it."""

from collections.abc import Sequence

import numpy as np
import skimage as ski

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.core.errors import InputError
from cellgauge.editing.edit import Edit, Point, add_cell, box_around, enclosed
from cellgauge.editing.window import read_window
from cellgauge.imaging.smoothing import gaussian

#: The search is coarsened to at most this many pixels a side, so a long wire is as quick.
_MOST_PIXELS = 256
#: The cost of a step on a perfect edge; more gives a straighter wire.
_LENGTH_COST = 0.02
#: A slope of the log intensity at which an edge is half as attractive as any.
_HALF_SLOPE = 0.05


def live_wire(image: Array, start: Point, end: Point) -> FloatArray:
    """Return the (row, column) points of the edge from one click to the next.

    The wire seeks steep slopes of the log intensity, at the brightness of its two ends. The clicks
    thus say which edge is meant: a faint margin wins over the bright body beside it.
    """
    clicks = np.clip([start, end], 0, np.subtract(image.shape, 1))
    box = box_around(clicks, max(0.6 * np.linalg.norm(clicks[1] - clicks[0]), 20), image.shape)
    window = read_window(image, box, 1 + max(s.stop - s.start for s in box) // _MOST_PIXELS)
    ends = np.clip(np.rint(window.to_window(clicks)), 0, np.subtract(window.pixels.shape, 1))
    ends = ends.astype(int)
    path, _ = ski.graph.route_through_array(_step_costs(window.pixels, ends), *ends)
    return np.vstack([clicks[0], window.to_image(np.array(path))[1:-1], clicks[1]])


def trace(image: Array, labels: Array, clicks: Sequence[Point], new_id: int) -> Edit:
    """Return the edit that adds the cell with these clicks on its edge, in their order round it."""
    ends = zip(clicks, [*clicks[1:], *clicks[:1]], strict=True)
    return add_traced(labels, [live_wire(image, start, end) for start, end in ends], new_id)


def add_traced(labels: Array, wires: Sequence[FloatArray], new_id: int) -> Edit:
    """Return the edit that fills a loop of wires, less the cells already drawn."""
    region = enclosed(np.vstack(wires), labels.shape) if len(wires) > 2 else None
    if region is None or not region.mask.any():
        raise InputError("Click at least three points around the cell before closing the line.")
    return add_cell(labels, region, new_id)


def _step_costs(pixels: FloatArray, ends: Array) -> FloatArray:
    smooth = gaussian(pixels, 1.2)
    signal = np.maximum(smooth - np.percentile(smooth, 15), 0)
    noise = np.median(np.abs(pixels - smooth)) + 1e-4
    at_ends = tuple(ends.T)
    level = np.log(signal + 0.15 * signal[at_ends].mean() + 2 * noise)

    rows, columns = np.indices(level.shape, sparse=True)
    from_start, from_end = (np.hypot(rows - row, columns - column) for row, column in ends)
    first, last = level[at_ends]
    expected = first + (last - first) * from_start / (from_start + from_end + 1e-6)
    off_level = np.minimum(np.abs(level - expected), 1.5)

    slope = np.hypot(*np.gradient(np.pad(level, 1, mode="edge")))[1:-1, 1:-1]
    flatness = (_HALF_SLOPE / (slope + _HALF_SLOPE)) ** 2
    return _LENGTH_COST + 0.2 * off_level + 0.5 * flatness
