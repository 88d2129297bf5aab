"""The light that placed cells give off, and which cell owns each pixel."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import steps
from cellgauge.imaging.components import label_pieces
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.smoothing import gaussian
from cellgauge.simulation.outlines import radius_towards
from cellgauge.simulation.placement import BATCH, extent
from cellgauge.simulation.settings import SimulationSettings

#: The side of the repeating patterns, and the width of a cell on them.
_PATTERN_SIDE, _PATTERN_DIAMETER = 512, 64
_GRAIN, _SPECKLES, _NUCLEOLI = range(3)
#: In diameters.
_SEAM_WIDTH, _RIM_WIDTH = 0.035, 0.08


class _Stains(NamedTuple):
    """A value per cell for each trait of its look."""

    brightness: FloatArray
    taper: FloatArray
    body: FloatArray
    texture: FloatArray
    speckles: FloatArray
    nucleoli: FloatArray
    rim: FloatArray
    turn: FloatArray
    pattern_row: FloatArray
    pattern_column: FloatArray


class _Canvas(NamedTuple):
    """Per pixel: its cell, that cell's light and all cells' light, and the two greatest depths."""

    labels: IntArray
    own_light: FloatArray
    all_light: FloatArray
    depth: FloatArray
    rival_depth: FloatArray


def stain_cells(
    outlines: FloatArray,
    centres: FloatArray,
    shape: tuple[int, int],
    settings: SimulationSettings,
    rng: np.random.Generator,
) -> tuple[FloatArray, IntArray]:
    """Return the cells' light, and their labels: connected, and numbered from 1 without gaps."""
    stains = _draw_stains(len(outlines), settings, rng)
    canvas = _Canvas(np.zeros(shape, np.int32), *np.zeros((4, *shape), np.float32))
    for start in steps(range(0, len(outlines), BATCH)):
        stop = min(start + BATCH, len(outlines))
        _paint(outlines, centres, stains, _patterns(), settings.diameter, start, stop, canvas)

    light = canvas.own_light + settings.transparency * (canvas.all_light - canvas.own_light)
    shared = canvas.rival_depth > 0
    from_seam = (canvas.depth[shared] - canvas.rival_depth[shared]) / 2
    width = max(_SEAM_WIDTH * settings.diameter, 0.8)
    # A pressed cell's rim runs along the seam, not along the outline that it would have alone.
    rim_width = _RIM_WIDTH * settings.diameter
    on_seam, alone = (np.exp(-((d / rim_width) ** 2)) for d in (from_seam, canvas.depth[shared]))
    light[shared] *= (1 + settings.rim * on_seam) / (1 + settings.rim * alone)
    light[shared] *= 1 - settings.seam * np.exp(-((from_seam / width) ** 2))
    labels = _largest_pieces(canvas.labels)
    light[(labels == 0) & (canvas.labels > 0)] = 0
    if settings.feather:
        cover = (labels > 0).astype(np.float32)
        light *= cover * gaussian(cover, settings.feather / 2) ** 4
    return light, labels


def _draw_stains(count: int, settings: SimulationSettings, rng: np.random.Generator) -> _Stains:
    def around(value: float) -> FloatArray:
        return value * rng.uniform(0.6, 1.4, count)

    return _Stains(
        np.exp(settings.brightness_spread * rng.normal(size=count).clip(-2.2, 2.5)),
        np.full(count, settings.taper),
        around(settings.body),
        around(settings.texture),
        around(settings.speckles),
        around(settings.nucleoli).clip(max=0.95),
        around(settings.rim),
        rng.uniform(0, 2 * np.pi, count),
        rng.uniform(0, _PATTERN_SIDE, count),
        rng.uniform(0, _PATTERN_SIDE, count),
    )


@cache
def _patterns() -> FloatArray:
    """Return repeating grain, speckles and nucleoli; each cell shows its own patch of them."""
    rng = np.random.default_rng(0)
    size = (_PATTERN_SIDE, _PATTERN_SIDE)

    def smooth(values: FloatArray, sigma: float) -> FloatArray:
        return scipy.ndimage.gaussian_filter(values, sigma, mode="wrap")

    def dots(per_cell: float, sigma: float) -> FloatArray:
        chosen = rng.random(size) < per_cell / (np.pi * _PATTERN_DIAMETER**2 / 4)
        return smooth(chosen * rng.uniform(0.4, 1.4, size), sigma) * 2 * np.pi * sigma**2

    grain = np.sum([sigma * smooth(rng.normal(size=size), sigma) for sigma in (1.2, 2.5, 6)], 0)
    grain /= grain.std()
    nucleoli = scipy.special.expit(10 * (dots(2.5, 4.5) * (1 + 0.2 * grain) - 0.5))
    return np.stack([grain, dots(18, 1.6), nucleoli], axis=-1).astype(np.float32)


@kernel
def _sample(patterns: FloatArray, row: float, column: float, layer: int) -> float:
    top, left = math.floor(row), math.floor(column)
    down, right = row - top, column - left
    r0, r1 = top % _PATTERN_SIDE, (top + 1) % _PATTERN_SIDE
    c0, c1 = left % _PATTERN_SIDE, (left + 1) % _PATTERN_SIDE
    upper = (1 - right) * patterns[r0, c0, layer] + right * patterns[r0, c1, layer]
    lower = (1 - right) * patterns[r1, c0, layer] + right * patterns[r1, c1, layer]
    return (1 - down) * upper + down * lower


@kernel
def _paint(
    outlines: FloatArray,
    centres: FloatArray,
    stains: _Stains,
    patterns: FloatArray,
    diameter: float,
    start: int,
    stop: int,
    canvas: _Canvas,
) -> None:
    labels, own_light, all_light, depths, rival_depths = canvas
    height, width = labels.shape
    zoom = _PATTERN_DIAMETER / diameter
    for cell in range(start, stop):
        outline, row, column = outlines[cell], centres[cell, 0], centres[cell, 1]
        cosine, sine = zoom * math.cos(stains.turn[cell]), zoom * math.sin(stains.turn[cell])
        top, bottom, left, right = extent(outline, row, column, height, width)
        for r in range(top, bottom):
            for c in range(left, right):
                down, across = r - row, c - column
                distance = math.sqrt(down**2 + across**2)
                radius = radius_towards(outline, down, across)
                depth = radius - distance + 0.5
                if depth <= 0:
                    continue
                u = stains.pattern_row[cell] + cosine * down - sine * across
                v = stains.pattern_column[cell] + sine * down + cosine * across
                grain = _sample(patterns, u, v, _GRAIN)
                outward = min(distance / radius, 1.0)
                body = math.exp(-((distance / (0.3 * diameter)) ** 2)) * (1 - outward**4)
                rim = math.exp(-((depth / (_RIM_WIDTH * diameter)) ** 2)) * math.exp(0.3 * grain)
                light = (
                    stains.brightness[cell]
                    * (1 - stains.taper[cell] * (1 - math.sqrt(1 - outward**2)))
                    * (1 + stains.body[cell] * body + stains.rim[cell] * rim)
                    * math.exp(stains.texture[cell] * grain)
                    * (1 + stains.speckles[cell] * _sample(patterns, u, v, _SPECKLES))
                    * (1 - stains.nucleoli[cell] * _sample(patterns, u, v, _NUCLEOLI))
                    * min(depth, 1.0)
                )
                all_light[r, c] += light
                rival_depths[r, c] = max(rival_depths[r, c], min(depth, depths[r, c]))
                if depth > depths[r, c]:
                    depths[r, c], own_light[r, c] = depth, light
                    labels[r, c] = cell + 1 if depth >= 0.5 else 0


def _largest_pieces(labels: IntArray) -> IntArray:
    """Drop the slivers that a neighbour or the border cut off a cell."""
    pieces = label_pieces(labels)
    inside = pieces > 0
    areas = np.bincount(pieces[inside], minlength=1)
    owners = np.zeros(len(areas), np.int32)
    owners[pieces[inside]] = labels[inside]
    by_size = np.argsort(-areas[1:], kind="stable") + 1
    kept = np.sort(by_size[np.unique(owners[by_size], return_index=True)[1]])
    ids = np.zeros(len(areas), np.int32)
    ids[kept] = np.arange(1, len(kept) + 1)
    return ids[pieces]
