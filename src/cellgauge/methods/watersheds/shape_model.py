"""The shape of a nucleus, as a Gaussian over seven features of a region's convex hull.

A hull is held as its support function: how far it extends in each of a fixed set of directions.
The hull of two regions is then the elementwise maximum of theirs. Lengths are in diameters.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.components import ROW, START, STOP, VALUE, find_runs

_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_DOWN, _RIGHT = np.sin(_ANGLES), np.cos(_ANGLES)

#: An object may be one nucleus if it is at least this solid, and has about the expected area.
_MIN_SOLIDITY = 0.9
_AREAS = (0.25, 2.5)
#: The features are nearly collinear, so each gets this much more variance of its own.
_RIDGE = 0.1


def measure_regions(labels: IntArray, diameter: float) -> tuple[FloatArray, FloatArray]:
    """Return the area and the support function of each id from 1, which must all occur."""
    runs = find_runs(labels)
    runs = runs[np.argsort(runs[:, VALUE])][np.count_nonzero(runs[:, VALUE] == 0) :]
    firsts = np.flatnonzero(np.diff(runs[:, VALUE], prepend=0))
    columns = np.where(_RIGHT > 0, runs[:, STOP, None] - 1, runs[:, START, None])
    extents = runs[:, ROW, None] * _DOWN + columns * _RIGHT + 0.5
    areas = np.add.reduceat(runs[:, STOP] - runs[:, START], firsts)
    return areas / diameter**2, np.maximum.reduceat(extents, firsts) / diameter


def hull_features(areas: FloatArray, supports: FloatArray) -> FloatArray:
    """Return solidity, and the hull's roundness, eccentricity, area, perimeter and semi-axes."""
    step, following = _ANGLES[1], np.roll(supports, -1, axis=1)
    rows = (following * _RIGHT - supports * np.roll(_RIGHT, -1)) / np.sin(step)
    columns = (supports * np.roll(_DOWN, -1) - following * _DOWN) / np.sin(step)
    # As complex numbers, the second moments are Σ|z|² and Σz², whose size is the elongation.
    here = columns + 1j * rows
    here -= here.mean(axis=1, keepdims=True)
    there = np.roll(here, -1, axis=1)
    triangles = (here.conj() * there).imag / 2
    area, perimeter = triangles.sum(axis=1), np.abs(there - here).sum(axis=1)

    def mean(per_triangle: np.ndarray) -> np.ndarray:
        return (triangles * per_triangle).sum(axis=1) / area

    centre = mean((here + there) / 3)
    spread = mean((abs(here) ** 2 + abs(there) ** 2 + (here.conj() * there).real) / 6)
    spread -= abs(centre) ** 2
    elongation = abs(mean((here**2 + there**2 + here * there) / 6) - centre**2)
    major, minor = np.sqrt(2 * (spread + elongation)), np.sqrt(2 * (spread - elongation))
    roundness, eccentricity = perimeter**2 / (4 * np.pi * area), np.sqrt(1 - (minor / major) ** 2)
    return np.column_stack([areas / area, roundness, eccentricity, area, perimeter, major, minor])


@dataclass(frozen=True)
class ShapeModel:
    """The mean and inverse covariance of nuclei's features."""

    mean: FloatArray
    precision: FloatArray

    @classmethod
    def fit(cls, features: FloatArray) -> Self:
        """Fit the convex objects among these, with a few ellipses in case there are too few."""
        solidity, area = features[:, 0], features[:, 3] / (np.pi / 4)
        is_nucleus = (solidity >= _MIN_SOLIDITY) & (area > _AREAS[0]) & (area < _AREAS[1])
        examples = np.vstack([features[is_nucleus], _ellipses()])
        covariance = np.cov(examples.T)
        covariance += _RIDGE * np.diag(np.diag(covariance))
        return cls(examples.mean(axis=0), np.linalg.inv(covariance))

    def distances(self, areas: FloatArray, supports: FloatArray) -> FloatArray:
        """Return each region's Mahalanobis distance d; its score is exp(−d/2)."""
        offsets = hull_features(areas, supports) - self.mean
        return np.sqrt((offsets @ self.precision * offsets).sum(axis=1))


def _ellipses() -> FloatArray:
    radii, aspects = (each.reshape(-1, 1) for each in np.meshgrid([0.4, 0.5, 0.6], [1, 1.3, 1.7]))
    supports = radii * np.sqrt(aspects * _RIGHT**2 + _DOWN**2 / aspects)
    solidities = np.resize([0.99, 0.94], len(radii))
    return hull_features(solidities * np.pi * radii.ravel() ** 2, supports)
