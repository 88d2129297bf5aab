"""Sets of pixels reduced to a few numbers, which can be pooled without the pixels."""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, Box, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel

# The columns of a footprint. After these come, for each axis, the sum of the coordinates; then
# for each axis the lowest coordinate; then for each axis the highest.
_AREA, _COMPLETE, _SUMS = range(3)
_NOWHERE = 2**62


@dataclass(frozen=True)
class Footprints:
    """The area, centre and bounds of each of several sets of pixels."""

    rows: IntArray

    @classmethod
    def of_runs(cls, starts: IntArray, complete: BoolArray, band: Box) -> Footprints:
        """Describe the runs that tile a band of rows, given where each starts in raster order."""
        corner = np.array([side.start for side in band])
        height, width = (side.stop - side.start for side in band[-2:])
        return cls(_describe_runs(starts, complete, corner, height, width))

    def pooled(self, groups: IntArray, count: int) -> Footprints:
        """Unite the sets that share a group, numbered from 0 to ``count - 1``."""
        return Footprints(_pool(self.rows, groups, count))

    def __getitem__(self, which: slice | Array) -> Footprints:
        return Footprints(self.rows[which])

    @property
    def area(self) -> IntArray:
        """The number of pixels."""
        return self.rows[:, _AREA]

    @property
    def complete_area(self) -> IntArray:
        """The number of pixels that lie where the reference is complete."""
        return self.rows[:, _COMPLETE]

    @property
    def centre(self) -> FloatArray:
        """The centroid, with a column per axis."""
        return self._per_axis(0) / self.area[:, None]

    @property
    def lowest(self) -> IntArray:
        """The lowest coordinate along each axis."""
        return self._per_axis(1)

    @property
    def highest(self) -> IntArray:
        """The highest coordinate along each axis."""
        return self._per_axis(2)

    def touches_sides(self, frame: Box) -> BoolArray:
        """Whether a set reaches the first or last row or column. End planes do not count."""
        rows, columns = frame[-2:]
        return _touch_sides(self.rows, rows.start, columns.start, rows.stop - 1, columns.stop - 1)

    def box(self) -> Box:
        """Return the box that holds all the sets."""
        lowest, highest = self.lowest.min(axis=0), self.highest.max(axis=0)
        return tuple(map(slice, lowest.tolist(), (highest + 1).tolist()))

    def _per_axis(self, block: int) -> IntArray:
        ndim = (self.rows.shape[1] - _SUMS) // 3
        return self.rows[:, _SUMS + block * ndim : _SUMS + (block + 1) * ndim]


@kernel
def _describe_runs(
    starts: IntArray, complete: BoolArray, corner: IntArray, height: int, width: int
) -> IntArray:
    ndim = len(corner)
    rows = np.empty((len(starts), _SUMS + 3 * ndim), np.int64)
    line = 0
    for run in range(len(starts)):
        length = (starts[run + 1] if run + 1 < len(starts) else height * width) - starts[run]
        line += starts[run] >= (line + 1) * width
        rows[run, _AREA], rows[run, _COMPLETE] = length, length * complete[run]
        for axis in range(ndim):
            first = last = corner[axis]
            if axis == ndim - 2:
                first = last = first + line
            elif axis == ndim - 1:
                first += starts[run] - line * width
                last = first + length - 1
            rows[run, _SUMS + axis] = (first + last) * length // 2
            rows[run, _SUMS + ndim + axis], rows[run, _SUMS + 2 * ndim + axis] = first, last
    return rows


@kernel
def _pool(rows: IntArray, groups: IntArray, count: int) -> IntArray:
    ndim = (rows.shape[1] - _SUMS) // 3
    lowest, highest = _SUMS + ndim, _SUMS + 2 * ndim
    pooled = np.zeros((count, rows.shape[1]), np.int64)
    for group in range(count):
        for axis in range(ndim):
            pooled[group, lowest + axis] = _NOWHERE
    for row in range(len(rows)):
        part, whole = rows[row], pooled[groups[row]]
        whole[_AREA] += part[_AREA]
        whole[_COMPLETE] += part[_COMPLETE]
        for axis in range(ndim):
            total, low, high = (
                np.uint64(_SUMS + axis),
                np.uint64(lowest + axis),
                np.uint64(highest + axis),
            )
            whole[total] += part[total]
            whole[low], whole[high] = min(whole[low], part[low]), max(whole[high], part[high])
    return pooled


@kernel
def _touch_sides(rows: IntArray, top: int, left: int, bottom: int, right: int) -> BoolArray:
    ndim = (rows.shape[1] - _SUMS) // 3
    touches = np.empty(len(rows), np.bool_)
    for row in range(len(rows)):
        starts = rows[row, -ndim - 2] == top or rows[row, -ndim - 1] == left
        touches[row] = starts or rows[row, -2] == bottom or rows[row, -1] == right
    return touches
