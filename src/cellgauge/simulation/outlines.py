"""Cell outlines: a radius for every direction, then a twist that bends long protrusions."""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import kernel
from cellgauge.simulation.settings import SimulationSettings

DIRECTIONS = 128
#: The column that holds the twist, in radians per pixel from the centre.
_TWIST = DIRECTIONS
_ANGLES = np.arange(DIRECTIONS, dtype=np.float32) * np.float32(2 * np.pi / DIRECTIONS)
_HARMONICS = np.arange(2, 11)
_MAX_PROTRUSIONS = 6


def draw_outlines(count: int, settings: SimulationSettings, rng: np.random.Generator) -> FloatArray:
    """Return (count, DIRECTIONS + 1) outlines, the largest cell first."""
    heading = rng.uniform(0, 2 * np.pi, (count, 1))
    aspect = 1 + (settings.elongation - 1) * rng.gamma(4, 1 / 4, (count, 1))
    turn = _ANGLES - heading
    radii = 1 / np.hypot(np.cos(turn) / aspect, np.sin(turn))
    radii *= np.exp(settings.irregularity * _ripples(count, rng))
    radii *= 1 - (rng.random((count, 1)) < settings.lobed) * _dents(heading, rng)
    if settings.protrusions:
        radii *= 1 + settings.protrusions * _protrusions(count, rng)
    widths = np.exp(settings.size_spread * np.sort(rng.normal(size=count).clip(-2.5, 2.5))[::-1])
    radii *= settings.diameter / 2 * widths[:, None] / np.sqrt((radii**2).mean(1, keepdims=True))
    twist = rng.normal(0, 0.45 * settings.protrusions / settings.diameter, (count, 1))
    return np.hstack([radii, twist]).astype(np.float32)


@kernel
def radius_towards(outline: FloatArray, down: float, right: float) -> float:
    """Return an outline's radius in the direction of an offset from its centre."""
    angle = math.atan2(down, right) - outline[_TWIST] * math.sqrt(down**2 + right**2)
    position = angle / (2 * math.pi) * DIRECTIONS
    index = math.floor(position)
    before, after = outline[index % DIRECTIONS], outline[(index + 1) % DIRECTIONS]
    return before + (position - index) * (after - before)


@kernel
def outline_point(outline: FloatArray, direction: int, size: float) -> tuple[float, float]:
    """Return the offset from the centre of one point of an outline that is scaled by ``size``."""
    radius = outline[direction] * size
    angle = 2 * math.pi * direction / DIRECTIONS + outline[_TWIST] * radius
    return radius * math.sin(angle), radius * math.cos(angle)


def _ripples(count: int, rng: np.random.Generator) -> FloatArray:
    phases = np.outer(_HARMONICS, _ANGLES)
    waves = np.stack([np.cos(phases), np.sin(phases)]) * (1.1 / _HARMONICS[:, None] ** 2.2)
    return np.einsum("nkh,kha->na", rng.normal(size=(count, 2, len(_HARMONICS))), waves)


def _dents(heading: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return a dent in a long side, as in a kidney; a third of cells have a second one."""
    size = heading.shape
    side = heading + np.pi / 2 + rng.normal(0, 0.25, size)
    width = rng.uniform(0.25, 0.55, size)
    roundness = rng.uniform(1, 2, size)
    other_side = side + np.pi + rng.normal(0, 0.7, size)
    first = rng.uniform(0.15, 0.5, size) * np.exp(-((_angle_from(side) / width) ** roundness))
    second = rng.uniform(0.1, 0.25, size) * np.exp(
        -((_angle_from(other_side) / width) ** roundness)
    )
    return first + (rng.random(size) < 1 / 3) * second


def _protrusions(count: int, rng: np.random.Generator) -> FloatArray:
    """Return cusps, between which the edge sags as it does between a cell's adhesions."""
    size = (count, 1)
    reach = np.zeros((count, DIRECTIONS))
    for _ in range(_MAX_PROTRUSIONS):
        length = rng.uniform(0.3, 2, size) * (rng.random(size) < 0.75)
        away = _angle_from(rng.uniform(0, 2 * np.pi, size))
        reach = np.maximum(reach, length * np.exp(-away / rng.uniform(0.12, 0.4, size)))
    # A neurite. The power 1 would give a strip of even width; less makes it taper.
    away = _angle_from(_ANGLES[rng.integers(DIRECTIONS, size=size)])
    strip = rng.uniform(0.25, 0.45, size) / np.sin(away.clip(0.01, np.pi / 2)) ** 0.7 - 1
    return np.maximum(reach, np.minimum(strip, rng.uniform(-3, 4, size)))


def _angle_from(direction: FloatArray) -> FloatArray:
    return np.abs((_ANGLES - direction + np.pi) % (2 * np.pi) - np.pi)
