"""Each cell's position, size, shape and brightness. No reference is needed."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, FloatArray, IntArray
from cellgauge.core.progress import checkpoint, unreported
from cellgauge.imaging.components import ROW, START, STOP, VALUE, find_runs
from cellgauge.imaging.kernels import kernel
from cellgauge.metrics.edges import measure_edges
from cellgauge.metrics.units import physical_name

Columns = dict[str, Array]

#: Rows are taken this many pixels at a time, so that a slide is never copied whole.
_BAND_PIXELS = 2**21
_TOP, _BOTTOM, _LEFT, _RIGHT = range(4)
_COUNT, _TOTAL, _BRIGHTEST = range(3)


def cell_properties(
    labels: IntArray,
    channels: Mapping[str, Any],
    edge_channel: Any,
    spacing: tuple[float, ...] | None = None,
    unit: str | None = None,
) -> Columns:
    """Measure every cell of one plane or volume.

    Parameters
    ----------
    labels : (rows, columns) or (planes, rows, columns) array
        An id per cell.
    channels
        Arrays of that shape, by the ending for their columns' names, such as ``"_DAPI"``.
    edge_channel
        The array on which to measure EEN.
    spacing, unit
        The pixel size, which adds columns in physical units.

    Returns
    -------
    dict
        An array per column, with an entry per cell in order of ``label``.
    """
    ids = None
    if labels.max() > labels.size:
        ids = np.union1d(labels, labels.dtype.type(0))
        labels = np.searchsorted(ids, labels)
    count = int(labels.max()) + 1
    # Entry (i, j) sums the products of 1, plane, row and column over a cell's pixels.
    moments, perimeters = np.zeros((count, 4, 4)), np.zeros(count)
    bounds = np.tile([labels.shape[-2], 0, labels.shape[-1], 0], (count, 1))
    light = np.tile([0, 0, -np.inf], (len(channels), count, 1))
    for plane, top, stop in _bands(labels.shape):
        context = max(top - 1, 0)
        band = np.require(labels[plane][context:stop], np.int32, ["C", "W"])
        runs = find_runs(band)
        runs = runs[(runs[:, VALUE] > 0) & (runs[:, ROW] >= top - context)]
        _add_shapes(runs, sum(plane), context, moments, bounds)
        _add_perimeters(runs, band, perimeters)
        for sums, channel in zip(light, channels.values(), strict=True):
            pixels = np.asarray(channel[(*plane, slice(context, stop))])
            exact = np.promote_types(pixels.dtype, np.float32).newbyteorder("=")
            _add_light(runs, np.require(pixels, exact, ["C", "W"]), sums)

    cells = np.flatnonzero(moments[:, 0, 0])
    moments, bounds = moments[cells], bounds[cells]
    area = moments[:, 0, 0]
    centre = moments[:, 0, -labels.ndim :] / area[:, None]
    covariance = moments[:, -labels.ndim :, -labels.ndim :] / area[:, None, None]
    covariance -= centre[:, :, None] * centre[:, None, :]
    columns: Columns = {"label": cells if ids is None else ids[cells]}
    columns |= dict(zip(("plane", "row", "column")[-labels.ndim :], centre.T, strict=True))
    columns |= _size_columns(area, covariance, perimeters[cells], spacing, unit)
    columns["border"] = (bounds == [0, labels.shape[-2], 0, labels.shape[-1]]).any(axis=1)
    for ending, sums in zip(channels, light[:, cells], strict=True):
        sums[sums[:, _COUNT] == 0] = np.nan
        columns[f"mean_intensity{ending}"] = sums[:, _TOTAL] / sums[:, _COUNT]
        columns[f"max_intensity{ending}"] = sums[:, _BRIGHTEST]
        columns[f"total_intensity{ending}"] = sums[:, _TOTAL]
    columns["een"] = _een(labels, edge_channel, cells, centre, bounds)
    return columns


def _bands(shape: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], int, int]]:
    height = _band_height(shape)
    for plane in np.ndindex(shape[:-2]):
        for top in range(0, shape[-2], height):
            checkpoint()
            yield plane, top, top + height


def _band_height(shape: tuple[int, ...]) -> int:
    return max(_BAND_PIXELS // shape[-1], 1)


def _size_columns(
    area: FloatArray,
    covariance: FloatArray,
    perimeter: FloatArray,
    spacing: tuple[float, ...] | None,
    unit: str | None,
) -> Columns:
    ndim = covariance.shape[-1]
    columns = {"area": area.astype(np.int64)} | _lengths(area, covariance)
    true_lengths = columns
    if ndim == 2:
        columns["perimeter"] = perimeter
        columns["circularity"] = np.minimum(4 * math.pi * area / perimeter**2, 1)
    if spacing:
        size = area * math.prod(spacing)
        true_lengths = _lengths(size, covariance * np.outer(spacing, spacing))
        if ndim == 2 and math.isclose(*spacing, rel_tol=0.01):
            true_lengths["perimeter"] = perimeter * math.sqrt(math.prod(spacing))
        columns[physical_name("area" if ndim == 2 else "volume", unit, ndim)] = size
        columns |= {physical_name(name, unit): values for name, values in true_lengths.items()}
    major, minor = true_lengths["major_axis"], true_lengths["minor_axis"]
    ratio = np.divide(minor, major, out=np.ones(len(area)), where=major > 0)
    return columns | {"eccentricity": np.sqrt(1 - ratio**2)}


def _lengths(size: FloatArray, covariance: FloatArray) -> Columns:
    """Give the ball of equal size, and the ellipse or ellipsoid of equal second moments."""
    ndim = covariance.shape[-1]
    axes = 2 * np.sqrt((ndim + 2) * np.maximum(np.linalg.eigvalsh(covariance), 0))
    diameter = (2 * ndim * size / math.pi) ** (1 / ndim)
    return {"diameter": diameter, "major_axis": axes[:, -1], "minor_axis": axes[:, 0]}


def _een(
    labels: IntArray, pixels: Any, cells: IntArray, centre: FloatArray, bounds: IntArray
) -> FloatArray:
    """Measure each cell on the plane of its centre, a band of rows at a time."""
    een = np.full(len(cells), np.nan)
    places = np.rint(centre[:, :-1]).astype(int)
    places[:, -1] //= _band_height(labels.shape)
    for place in sorted(set(map(tuple, places.tolist()))):
        here = np.flatnonzero((places == place).all(axis=1))
        tops, bottoms = bounds[here, _TOP], bounds[here, _BOTTOM]
        margin = 4 + (bottoms - tops).max()
        top, plane = max(tops.min() - margin, 0), place[:-1]
        rows = slice(top, bottoms.max() + margin)
        band = np.require(labels[plane][rows], np.int32, ["C", "W"])
        boxes = bounds[here][:, [_TOP, _LEFT, _BOTTOM, _RIGHT]] - [top, 0, top, 0]
        with unreported():
            regions = np.column_stack([cells[here], boxes])
            een[here] = measure_edges(band, np.asarray(pixels[(*plane, rows)]), regions)[2]
    return een


@kernel
def _add_shapes(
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
        box[_TOP], box[_BOTTOM] = min(box[_TOP], row), max(box[_BOTTOM], row + 1)
        box[_LEFT], box[_RIGHT] = min(box[_LEFT], run[START]), max(box[_RIGHT], run[STOP])


@kernel
def _add_perimeters(runs: IntArray, labels: IntArray, perimeters: FloatArray) -> None:
    """Crofton's formula: count where rows, columns and both diagonals enter a cell."""
    for run in runs:
        cell, row, start, stop = run[VALUE], run[ROW], run[START], run[STOP]
        straight, slanted = 1 + stop - start, 2 * (stop - start)
        if row > 0:
            for column in range(max(start - 1, 0), min(stop + 1, labels.shape[1])):
                if labels[row - 1, column] == cell:
                    straight -= start <= column < stop
                    slanted -= (column + 1 < stop) + (column > start)
        perimeters[cell] += np.pi / 4 * (straight + slanted / np.sqrt(2))


@kernel
def _add_light(runs: IntArray, pixels: FloatArray, sums: FloatArray) -> None:
    for run in runs:
        cell = sums[run[VALUE]]
        count, total, brightest = cell[_COUNT], cell[_TOTAL], cell[_BRIGHTEST]
        for value in pixels[run[ROW], run[START] : run[STOP]]:
            if np.isfinite(value):
                count, total, brightest = count + 1, total + value, max(brightest, value)
        cell[_COUNT], cell[_TOTAL], cell[_BRIGHTEST] = count, total, brightest
