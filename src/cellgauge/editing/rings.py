"""Closed lines of (row, column) points, handled many at a time as (rings, points, 2) arrays."""

from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel


class Ellipses(NamedTuple):
    """The ellipse with the moments of each ring.

    Attributes
    ----------
    centre, diameter
        The centroid, and the diameter of a disc of the same area.
    stretch
        The 2×2 map, of determinant 1, that turns that disc into the ellipse.
    """

    centre: FloatArray
    diameter: FloatArray
    stretch: FloatArray


def directions(count: int) -> FloatArray:
    """Return evenly spaced unit vectors, in the order that every ring here keeps."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def cross(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the signed area of the parallelogram on each pair of vectors."""
    return first[..., 1] * second[..., 0] - first[..., 0] * second[..., 1]


def fit_ellipses(rings: FloatArray) -> Ellipses:
    """Take each ring's moments, as sums over the triangles of a fan."""
    inner = rings.mean(axis=1, keepdims=True)
    here = rings - inner
    after = np.roll(here, -1, axis=1)
    weights = np.abs(cross(here, after))[..., None] / 2 + 1e-9
    area = weights.sum(axis=1, keepdims=True)
    centre = (weights * (here + after)).sum(axis=1, keepdims=True) / (3 * area)
    moments = sum((weights * side).mT @ side for side in (here, after, here + after)) / (12 * area)
    variances, axes = np.linalg.eigh(moments - centre.mT @ centre)
    radii = np.sqrt(np.maximum(variances, 1e-3))
    radii /= np.sqrt(radii.prod(axis=1, keepdims=True))
    diameter = 2 * np.sqrt(area[:, 0, 0] / np.pi)
    return Ellipses((inner + centre)[:, 0], diameter, (axes * radii[:, None]) @ axes.mT)


def normals(rings: FloatArray) -> FloatArray:
    """Return the outward unit normal at each point."""
    along = np.roll(rings, -1, axis=-2) - np.roll(rings, 1, axis=-2)
    return along[..., ::-1] * (-1, 1) / (lengths(along)[..., None] + 1e-9)


def lengths(vectors: FloatArray) -> FloatArray:
    """Return the length of each (row, column) vector."""
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def resample(ring: FloatArray, count: int) -> FloatArray:
    """Return one ring as evenly spaced points."""
    closed = np.vstack([ring, ring[:1]])
    travelled = np.append(0, np.cumsum(lengths(np.diff(closed, axis=0))))
    stops = np.linspace(0, travelled[-1], count, endpoint=False)
    return np.column_stack([np.interp(stops, travelled, part) for part in closed.T])


def profiles(
    pixels: FloatArray, starts: FloatArray, strides: FloatArray, steps: FloatArray
) -> FloatArray:
    """Interpolate a plane at ``start + step · stride`` for each step; beyond it, give NaN."""
    starts, strides = (np.array(part, float) for part in np.broadcast_arrays(starts, strides))
    values = _profiles(pixels, starts.reshape(-1, 2), strides.reshape(-1, 2), steps)
    return values.reshape(*starts.shape[:-1], len(steps))


@kernel
def _profiles(
    pixels: FloatArray, starts: FloatArray, strides: FloatArray, steps: FloatArray
) -> FloatArray:
    height, width = pixels.shape
    values = np.empty((len(starts), len(steps)))
    for ray in range(len(starts)):
        for index in range(len(steps)):
            row = starts[ray, 0] + steps[index] * strides[ray, 0]
            column = starts[ray, 1] + steps[index] * strides[ray, 1]
            if not (-1 <= row <= height and -1 <= column <= width):
                values[ray, index] = np.nan
                continue
            row, column = min(max(row, 0.0), height - 1.0), min(max(column, 0.0), width - 1.0)
            top, left = int(row), int(column)
            bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
            down, across = row - top, column - left
            upper = (1 - across) * pixels[top, left] + across * pixels[top, right]
            lower = (1 - across) * pixels[bottom, left] + across * pixels[bottom, right]
            values[ray, index] = (1 - down) * upper + down * lower
    return values


@kernel
def best_rings(gains: FloatArray, stiffness: FloatArray, max_jump: int) -> IntArray:
    """For each fan of rays, pick a sample per ray that maximises Σ gain − stiffness · Σ jump².

    Dynamic programming runs a lap and a half and keeps the middle, where the line has settled.
    """
    fans, rays, count = gains.shape
    turns = rays + rays // 2
    chosen = np.empty((fans, rays), np.int64)
    total = np.zeros((turns, count))
    came_from = np.zeros((turns, count), np.int64)
    for fan in range(fans):
        for turn in range(1, turns):
            for index in range(count):
                most, best = -np.inf, index
                for before in range(max(index - max_jump, 0), min(index + max_jump + 1, count)):
                    value = total[turn - 1, before] - stiffness[fan] * (index - before) ** 2
                    if value > most:
                        most, best = value, before
                total[turn, index] = most + gains[fan, turn % rays, index]
                came_from[turn, index] = best
        best = 0
        for index in range(count):
            if total[-1, index] > total[-1, best]:
                best = index
        for turn in range(turns - 1, rays // 4 - 1, -1):
            chosen[fan, turn % rays] = best
            best = came_from[turn, best]
    return chosen
