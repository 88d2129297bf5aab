"""Each cell's position, size and shape."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from cellgauge.core.arrays import Array, FloatArray, IntArray
from cellgauge.imaging.components import ROW, START, STOP, VALUE
from cellgauge.imaging.kernels import kernel
from cellgauge.measurements.bands import bands
from cellgauge.measurements.units import physical_name, size_columns

TOP, LEFT, BOTTOM, RIGHT = range(4)


@dataclass(frozen=True, eq=False)
class Shapes:
    """The cells of one plane or volume, in order of id.

    Attributes
    ----------
    labels
        The labels, renumbered if their ids are too large to index a table.
    indexes, ids
        Each cell's value in ``labels``, and the id that it was given with.
    area, centre, covariance
        The moments of its pixels.
    bounds
        Its top, left, bottom and right; the last two are exclusive.
    perimeter
        By Crofton's formula; in a volume, the sum over its planes.
    """

    labels: IntArray
    indexes: IntArray
    ids: IntArray
    area: IntArray
    centre: FloatArray
    covariance: FloatArray
    bounds: IntArray
    perimeter: FloatArray

    @classmethod
    def of(cls, labels: IntArray) -> Self:
        """Measure an array of ids, 0 for background."""
        ids, top = None, int(labels.max())
        if top > min(labels.size // 16 + 2**16, 2**22):
            ids = np.union1d(labels, labels.dtype.type(0))
            labels, top = np.searchsorted(ids, labels), len(ids) - 1
        # Entry (i, j) sums the products of 1, plane, row and column over a cell's pixels.
        moments, perimeter = np.zeros((top + 1, 4, 4)), np.zeros(top + 1)
        bounds = np.tile([*labels.shape[-2:], 0, 0], (top + 1, 1))
        for band in bands(labels.shape, context=1):
            rows = band.labels(labels)
            runs = band.runs(rows)
            _add_moments(runs, sum(band.plane), band.first, moments, bounds)
            add_perimeters(runs, rows, perimeter)
        cells = np.flatnonzero(moments[:, 0, 0])
        moments, axes = moments[cells], slice(-labels.ndim, None)
        area = moments[:, 0, 0]
        centre = moments[:, 0, axes] / area[:, None]
        covariance = moments[:, axes, axes] / area[:, None, None]
        covariance -= centre[:, :, None] * centre[:, None, :]
        ids = cells if ids is None else ids[cells]
        sizes = area.astype(np.int64)
        return cls(labels, cells, ids, sizes, centre, covariance, bounds[cells], perimeter[cells])

    def columns(self, spacing: tuple[float, ...] | None, unit: str | None) -> dict[str, Array]:
        """Return the table's columns in pixels, and in physical units given a size per axis."""
        ndim = self.labels.ndim
        columns: dict[str, Array] = {"label": self.ids}
        columns |= zip(("plane", "row", "column")[-ndim:], self.centre.T, strict=True)
        lengths = _lengths(self.area, self.covariance)
        columns |= {"area": self.area} | lengths
        if ndim == 2:
            columns["perimeter"] = self.perimeter
            columns["circularity"] = np.minimum(4 * math.pi * self.area / self.perimeter**2, 1)
        if spacing:
            size = self.area * math.prod(spacing)
            lengths = _lengths(size, self.covariance * np.outer(spacing, spacing))
            if ndim == 2 and math.isclose(*spacing, rel_tol=0.01):
                lengths["perimeter"] = self.perimeter * math.sqrt(math.prod(spacing))
            columns |= size_columns(self.area, spacing, unit)
            columns |= {physical_name(name, unit): values for name, values in lengths.items()}
        major, minor = lengths["major_axis"], lengths["minor_axis"]
        ratio = np.divide(minor, major, out=np.ones(len(major)), where=major > 0)
        columns["eccentricity"] = np.sqrt(1 - ratio**2)
        columns["border"] = (self.bounds == [0, 0, *self.labels.shape[-2:]]).any(axis=1)
        return columns


def _lengths(size: Array, covariance: FloatArray) -> dict[str, Array]:
    """Give the ball of equal size, and the ellipse or ellipsoid of equal second moments."""
    ndim = covariance.shape[-1]
    axes = 2 * np.sqrt((ndim + 2) * np.maximum(np.linalg.eigvalsh(covariance), 0))
    diameter = (2 * ndim * size / math.pi) ** (1 / ndim)
    return {"diameter": diameter, "major_axis": axes[:, -1], "minor_axis": axes[:, 0]}


@kernel
def _add_moments(
    runs: IntArray, plane: int, first_row: int, moments: FloatArray, bounds: IntArray
) -> None:
    middle = np.ones(4)
    for run in runs:
        cell, row, length = run[VALUE], run[ROW] + first_row, float(run[STOP] - run[START])
        middle[1], middle[2], middle[3] = plane, row, run[START] + (length - 1) / 2
        for i in range(4):
            for j in range(4):
                moments[cell, i, j] += length * middle[i] * middle[j]
        moments[cell, 3, 3] += length * (length * length - 1) / 12
        box = bounds[cell]
        box[TOP], box[BOTTOM] = min(box[TOP], row), max(box[BOTTOM], row + 1)
        box[LEFT], box[RIGHT] = min(box[LEFT], run[START]), max(box[RIGHT], run[STOP])


@kernel
def add_perimeters(runs: IntArray, labels: IntArray, perimeters: FloatArray) -> None:
    """Apply Crofton's formula: count where rows, columns and both diagonals enter a cell."""
    for run in runs:
        cell, row, start, stop = run[VALUE], run[ROW], run[START], run[STOP]
        straight, slanted = 1 + stop - start, 2 * (stop - start)
        if row > 0:
            for column in range(max(start - 1, 0), min(stop + 1, labels.shape[1])):
                if labels[row - 1, column] == cell:
                    straight -= start <= column < stop
                    slanted -= (column + 1 < stop) + (column > start)
        perimeters[cell] += np.pi / 4 * (straight + slanted / np.sqrt(2))
