"""How sharp each cell's edge is: quality index, edge thickness and EEN (Dima et al. 2011)."""

from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, FloatArray, IntArray, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.progress import steps, unreported
from cellgauge.imaging.kernels import kernel
from cellgauge.metrics.overlap import overlap_table

#: Cells with a higher EEN are flagged, unless the user picks another cut-off.
EEN_CUTOFF = 0.5

_BINS = 128
#: Around a larger cell only every n-th row and column is read, to leave at least this many pixels.
_SAMPLES = 2500
_EM_ROUNDS = 25
#: The standard deviation, in bins, of the Gaussian that smooths the gradient curve.
_SMOOTHING = 2.0
_CELLS_PER_STEP = 500


class EdgeQuality(NamedTuple):
    """Per-cell measures in the order of ``label``; NaN where a cell shows no edge."""

    label: IntArray
    #: From 0 to 2, which is a perfectly sharp edge.
    qi: FloatArray
    #: 2 / QI, in pixels.
    thickness: FloatArray
    #: Perimeter × thickness / area: the part of the cell that is at risk.
    een: FloatArray


def edge_quality(labels: Any, image: Any) -> EdgeQuality:
    """Measure the edge of each labelled cell in an image. No reference is needed.

    Parameters
    ----------
    labels : (rows, columns) or (planes, rows, columns) array
        An id per cell. In a volume each cell is measured on the plane of its centre.
    image : array of the same shape
        One channel. Its gain and offset do not matter.
    """
    labels, image = np.asarray(labels), np.asarray(image)
    if labels.shape != image.shape or labels.ndim not in (2, 3):
        raise InputError(
            f"The image is {format_shape(image.shape)} and the labels are "
            f"{format_shape(labels.shape)}; they must be planes or volumes of one shape."
        )
    table = overlap_table(labels, labels)
    cells = table.pairs.pooled(table.cell, len(table.cell_ids))[1:]
    indexes, numbers = table.cell.astype(np.int32), np.arange(1, len(table.cell_ids))
    regions = np.column_stack([numbers, cells.lowest[:, -2:], cells.highest[:, -2:] + 1])
    planes = np.rint(cells.centre[:, 0]).astype(int) * (labels.ndim == 3)
    measures = np.empty((3, len(regions)))
    for plane in steps(np.unique(planes).tolist()):
        box = (slice(plane, plane + 1), *table.box[1:]) if labels.ndim == 3 else table.box
        painted = table.paint(indexes, box).reshape(labels.shape[-2:])
        here = planes == plane
        with unreported():
            measures[:, here] = measure_edges(
                painted, image[box].reshape(painted.shape), regions[here]
            )
    return EdgeQuality(table.cell_ids[1:], *measures)


def measure_edges(labels: IntArray, image: Array, regions: IntArray) -> tuple[FloatArray, ...]:
    """Return QI, thickness and EEN on one plane, for cells whose boxes are known.

    ``regions`` has a row (id, top, left, bottom, right) per cell; bottom and right are exclusive.
    """
    labels = np.require(labels, np.int32, ["C", "W"])
    pixels = np.require(image, np.float32, ["C", "W"])
    regions = np.require(regions, np.int64, ["C", "W"])
    batches = np.array_split(regions, len(regions) // _CELLS_PER_STEP + 1)
    measured = [_measure_cells(labels, pixels, batch) for batch in steps(batches)]
    qi, perimeter_per_area = np.concatenate(measured).T
    return qi, 2 / qi, perimeter_per_area * 2 / qi


@kernel
def _measure_cells(labels: IntArray, pixels: FloatArray, regions: IntArray) -> FloatArray:
    measures = np.empty((len(regions), 2))
    for index in range(len(regions)):
        cell, top, left = regions[index, 0], regions[index, 1], regions[index, 2]
        bottom, right = regions[index, 3], regions[index, 4]
        margin = max(4, min(bottom - top, right - left) // 4)
        rows = slice(max(top - margin, 0), bottom + margin)
        columns = slice(max(left - margin, 0), right + margin)
        counts, gradients = _profile(labels[rows, columns], pixels[rows, columns], cell)
        measures[index, 0] = _quality_index(counts, gradients)
        measures[index, 1] = _perimeter_per_area(labels[top:bottom, left:right], cell)
    return measures


@kernel
def _profile(labels: IntArray, pixels: FloatArray, cell: int) -> tuple[FloatArray, FloatArray]:
    """Return the histogram around a cell, and the mean gradient G at each intensity, in bins."""
    height, width = labels.shape
    stride = max(1, int(np.sqrt(height * width / _SAMPLES)))
    dark, bright = np.inf, -np.inf
    for row in range(0, height, stride):
        for column in range(0, width, stride):
            value = pixels[row, column]
            if np.isfinite(value) and (labels[row, column] == 0 or labels[row, column] == cell):
                dark, bright = min(dark, value), max(bright, value)
    counts, weights, gradients = np.zeros(_BINS), np.zeros(_BINS + 1), np.zeros(_BINS + 1)
    scale = (_BINS - 1) / (bright - dark)
    for row in range(0, height, stride):
        above, below = max(row - 1, 0), min(row + 1, height - 1)
        for column in range(0, width, stride):
            if labels[row, column] != 0 and labels[row, column] != cell:
                continue
            before, after = max(column - 1, 0), min(column + 1, width - 1)
            falling = pixels[below, after] - pixels[above, before]
            rising = pixels[above, after] - pixels[below, before]
            down = falling - rising + 2 * (pixels[below, column] - pixels[above, column])
            across = falling + rising + 2 * (pixels[row, after] - pixels[row, before])
            gradient = np.sqrt((down * scale) ** 2 + (across * scale) ** 2) / 8  # Sobel
            level = (pixels[row, column] - dark) * scale + 0.5
            if not np.isfinite(level + gradient):
                continue
            counts[int(level)] += 1
            # A pixel on a slope spans a range of intensities, which leaves G few gaps.
            first = int(max(level - gradient / 2, 0))
            stop = int(min(level + gradient / 2, _BINS - 1)) + 1
            share = 1 / (stop - first)
            weights[first] += share
            weights[stop] -= share
            gradients[first] += share * gradient
            gradients[stop] -= share * gradient
    return counts, _mean_curve(weights, gradients)


@kernel
def _mean_curve(weight_steps: FloatArray, total_steps: FloatArray) -> FloatArray:
    """Sum the steps into a mean per bin, interpolate the gaps, and smooth."""
    curve, smooth = np.zeros(_BINS), np.zeros(_BINS)
    weight, total, known = 0.0, 0.0, 0
    for level in range(_BINS):
        weight += weight_steps[level]
        total += total_steps[level]
        if weight > 1e-6:
            curve[level] = total / weight
            for gap in range(known + 1, level):
                part = (gap - known) / (level - known)
                curve[gap] = (1 - part) * curve[known] + part * curve[level]
            known = level
    reach = int(3 * _SMOOTHING)
    for offset in range(-reach, reach + 1):
        tap = np.exp(-0.5 * (offset / _SMOOTHING) ** 2) / (_SMOOTHING * np.sqrt(2 * np.pi))
        for level in range(_BINS):
            smooth[level] += tap * curve[min(max(level + offset, 0), _BINS - 1)]
    return smooth


@kernel
def _mixture_means(counts: FloatArray) -> FloatArray:
    """Fit background, edge and cell Gaussians to a histogram by expectation-maximisation."""
    means, variances, priors, density = np.empty(3), np.empty(3), np.empty(3), np.empty(3)
    for part in range(3):
        means[part], variances[part], priors[part] = _BINS * (0.05 + 0.35 * part), _BINS * 2.0, 1.0
    for _ in range(_EM_ROUNDS):
        moments = np.zeros((3, 3))
        for level in range(_BINS):
            if counts[level] == 0:
                continue
            for part in range(3):
                spread = (level - means[part]) ** 2 / variances[part]
                density[part] = priors[part] * np.exp(-spread / 2) + 1e-300
            per_density = counts[level] / (density[0] + density[1] + density[2])
            for part in range(3):
                share = density[part] * per_density
                moments[part, 0] += share
                moments[part, 1] += share * level
                moments[part, 2] += share * level**2
        for part in range(3):
            if moments[part, 0] >= 1:
                means[part] = moments[part, 1] / moments[part, 0]
                variances[part] = max(moments[part, 2] / moments[part, 0] - means[part] ** 2, 0.25)
            priors[part] = moments[part, 0] / np.sqrt(variances[part])
    return means


@kernel
def _quality_index(counts: FloatArray, gradient: FloatArray) -> float:
    """Return QI = (A − C) / (A − μ_B), by steps 1 and 3 to 6 of the paper."""
    means = _mixture_means(counts)
    background, cell = min(means[0], means[1], means[2]), max(means[0], means[1], means[2])
    edge = means[0] + means[1] + means[2] - background - cell
    a = first = int(background) + 1
    for level in range(first, min(int(edge) + 2, _BINS)):
        if gradient[level] >= gradient[a] * (1 - 1e-4):
            a = level
    if a >= _BINS or gradient[a] == 0:
        return np.nan
    b = a - gradient[a]
    below = max(b, background)
    part = below - int(below)
    c = b - (1 - part) * gradient[int(below)] - part * gradient[int(below) + 1]
    return min((a - c) / (a - background), 2.0)


@kernel
def _perimeter_per_area(labels: IntArray, cell: int) -> float:
    """Crofton's perimeter, from the crossings of rows and columns, over the area."""
    area = crossings = 0
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            if labels[row, column] == cell:
                area += 1
                crossings += row == 0 or labels[row - 1, column] != cell
                crossings += column == 0 or labels[row, column - 1] != cell
    return np.pi / 2 * crossings / area
