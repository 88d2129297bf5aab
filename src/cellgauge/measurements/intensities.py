"""The light in each cell, in its nucleus and in its cytoplasm."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, FloatArray, IntArray
from cellgauge.imaging.components import ROW, START, STOP, VALUE
from cellgauge.imaging.kernels import kernel
from cellgauge.measurements.background import Background
from cellgauge.measurements.bands import bands
from cellgauge.measurements.shapes import Shapes
from cellgauge.measurements.units import size_columns

#: Blur mixes the two compartments near their edges, so in their ratio a pixel's weight rises with
#: its distance from the edge. No weight is 0, which leaves a thin ring its middle.
_WEIGHT_BY_DEPTH = np.array([1, 16, 256, 1024], np.float64)
_MAX_DEPTH = len(_WEIGHT_BY_DEPTH) - 1
_COUNT, _TOTAL, _BRIGHTEST, _WEIGHT, _WEIGHTED = range(5)
_CYTOPLASM, _NUCLEUS = range(2)


def intensity_columns(
    shapes: Shapes,
    nuclei: Any,
    channels: Mapping[str, Any],
    backgrounds: Mapping[str, float],
    spacing: tuple[float, ...] | None,
    unit: str | None,
) -> dict[str, Array]:
    """Measure the cells of one plane or volume in every channel.

    ``channels`` and ``backgrounds`` are keyed by the ending of their columns' names, such as
    ``"_DAPI"``; a background that is not given is estimated. ``nuclei`` may be ``None``.
    """
    shape, count = shapes.labels.shape, int(shapes.indexes.max(initial=0)) + 1
    parts = 1 if nuclei is None else 2
    areas = np.zeros(count * parts)
    light = np.zeros((len(channels), count * parts, 5))
    light[..., _BRIGHTEST] = -np.inf
    estimates = {ending: Background(shape) for ending in channels if ending not in backgrounds}
    for band in bands(shape, context=0 if nuclei is None else _MAX_DEPTH):
        compartments, depth = band.labels(shapes.labels), None
        if nuclei is not None:
            compartments = _compartments(compartments, band.mask(nuclei))
            depth = _depth(compartments)
        runs = band.runs(compartments)
        areas += np.bincount(runs[:, VALUE], runs[:, STOP] - runs[:, START], len(areas))
        for sums, (ending, channel) in zip(light, channels.items(), strict=True):
            pixels = band.pixels(channel)
            _add_light(runs, pixels, depth, sums)
            if ending in estimates:
                estimates[ending].add(compartments, pixels)

    columns: dict[str, Array] = {}
    if nuclei is not None:
        for name, part in (("nucleus", _NUCLEUS), ("cytoplasm", _CYTOPLASM)):
            area = columns[f"{name}_area"] = areas[2 * shapes.indexes + part].astype(np.int64)
            columns |= size_columns(area, spacing, unit, f"{name}_")
    for sums, ending in zip(light, channels, strict=True):
        mean = sums[:, _TOTAL].sum() / max(sums[:, _COUNT].sum(), 1)
        level = estimates[ending].level(mean) if ending in estimates else backgrounds[ending]
        measured = _channel_columns(sums.reshape(count, parts, 5)[shapes.indexes], level)
        columns |= {name + ending: values for name, values in measured.items()}
    return columns


@np.errstate(invalid="ignore", divide="ignore")
def _channel_columns(sums: FloatArray, background: float) -> dict[str, Array]:
    """Name the figures of one channel, from sums by cell and compartment. No pixels give NaN."""
    count, total = sums[..., _COUNT].sum(axis=1), sums[..., _TOTAL].sum(axis=1)
    total[count == 0] = np.nan
    columns = {
        "mean_intensity": total / count,
        "max_intensity": np.where(count > 0, sums[..., _BRIGHTEST].max(axis=1), np.nan),
        "total_intensity": total,
        "background": np.full(len(sums), background, float),
        "corrected_mean_intensity": total / count - background,
        "corrected_total_intensity": total - count * background,
    }
    if sums.shape[1] == 2:
        for name, part in (("nucleus", _NUCLEUS), ("cytoplasm", _CYTOPLASM)):
            mean = sums[:, part, _TOTAL] / sums[:, part, _COUNT]
            columns[f"{name}_mean_intensity"] = mean
            columns[f"{name}_corrected_mean_intensity"] = mean - background
        cytoplasm, nucleus = (sums[..., _WEIGHTED] / sums[..., _WEIGHT] - background).T
        columns["nucleus_cytoplasm_ratio"] = np.where(cytoplasm > 0, nucleus / cytoplasm, np.nan)
    return columns


@kernel
def _compartments(cells: IntArray, in_nucleus: Array) -> IntArray:
    """Give a cell's cytoplasm twice its id, and its nucleus one more."""
    compartments = np.empty_like(cells)
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cell = cells[row, column]
            compartments[row, column] = 2 * cell + (in_nucleus[row, column] & (cell > 0))
    return compartments


def _depth(labels: IntArray) -> IntArray:
    """Count the steps from each pixel to its region's rim, up to ``_MAX_DEPTH``."""
    is_deep = np.ones(labels.shape, bool)
    across, down = labels[:, 1:] == labels[:, :-1], labels[1:] == labels[:-1]
    depth = np.zeros(labels.shape, np.uint8)
    for _ in range(_MAX_DEPTH):
        is_deep[:, 1:] &= across
        is_deep[:, :-1] &= across
        is_deep[1:] &= down
        is_deep[:-1] &= down
        depth += is_deep.view(np.uint8)
        across, down = is_deep[:, 1:] & is_deep[:, :-1], is_deep[1:] & is_deep[:-1]
    return depth


@kernel
def _add_light(runs: IntArray, pixels: Array, depth: IntArray | None, sums: FloatArray) -> None:
    for run in runs:
        part, row = sums[run[VALUE]], run[ROW]
        count, total, brightest, weights, weighted = 0, 0.0, part[_BRIGHTEST], 0.0, 0.0
        for column in range(np.uint64(run[START]), np.uint64(run[STOP])):
            value = pixels[row, column]
            if np.isfinite(value):
                count, total, brightest = count + 1, total + value, max(brightest, value)
                if depth is not None:
                    weight = _WEIGHT_BY_DEPTH[depth[row, column]]
                    weights, weighted = weights + weight, weighted + weight * value
        part[_COUNT] += count
        part[_TOTAL] += total
        part[_BRIGHTEST] = brightest
        part[_WEIGHT] += weights
        part[_WEIGHTED] += weighted
