"""How sharp each cell's edge is: quality index, edge thickness and EEN (Dima et al. 2011)."""

from typing import Any

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.components import START, STOP, VALUE
from cellgauge.imaging.kernels import kernel
from cellgauge.measurements.bands import Band, band_height
from cellgauge.measurements.shapes import BOTTOM, TOP, Shapes, add_perimeters

_BINS = 128
#: Around a larger cell only every n-th row and column is read, to leave at least this many pixels.
_SAMPLES = 2500
_EM_ROUNDS = 25
#: The standard deviation, in bins, of the Gaussian that smooths the gradient curve.
_SMOOTHING = 2.0
_CELLS_PER_STEP = 500


def measure_edges(shapes: Shapes, channel: Any) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each cell's QI, thickness and EEN, measured on the plane of its centre."""
    qi, perimeter_per_area = np.full((2, len(shapes.ids)), np.nan)
    places = np.rint(shapes.centre[:, :-1]).astype(int)
    places[:, -1] //= band_height(shapes.labels.shape)
    for place in sorted(set(map(tuple, places.tolist()))):
        here = np.flatnonzero((places == place).all(axis=1))
        cells, bounds = shapes.indexes[here], shapes.bounds[here]
        top, stop = int(bounds[:, TOP].min()), int(bounds[:, BOTTOM].max())
        context = 4 + (bounds[:, BOTTOM] - bounds[:, TOP]).max()
        band = Band(place[:-1], top, stop, max(top - context, 0), stop + context)
        labels = band.labels(shapes.labels)
        pixels = band.pixels(channel).astype(np.float32, copy=False)
        regions = np.column_stack([cells, bounds - np.array([band.first, 0] * 2)])
        for batch in np.array_split(np.arange(len(here)), len(here) // _CELLS_PER_STEP + 1):
            checkpoint()
            qi[here[batch]] = _quality_indexes(labels, pixels, regions[batch])
        runs = band.runs(labels)
        area = np.bincount(runs[:, VALUE], runs[:, STOP] - runs[:, START], cells.max() + 1)
        add_perimeters(runs, labels, perimeter := np.zeros(len(area)))
        perimeter_per_area[here] = perimeter[cells] / np.where(area[cells], area[cells], np.nan)
    return qi, 2 / qi, perimeter_per_area * 2 / qi


@kernel
def _quality_indexes(labels: IntArray, pixels: FloatArray, regions: IntArray) -> FloatArray:
    """Return the QI of each region, which is a row (id, top, left, bottom, right)."""
    indexes = np.empty(len(regions))
    for index in range(len(regions)):
        cell, top, left, bottom, right = regions[index]
        margin = max(4, min(bottom - top, right - left) // 4)
        rows = slice(max(top - margin, 0), bottom + margin)
        columns = slice(max(left - margin, 0), right + margin)
        counts, gradients = _profile(labels[rows, columns], pixels[rows, columns], cell)
        indexes[index] = _quality_index(counts, gradients)
    return indexes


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
