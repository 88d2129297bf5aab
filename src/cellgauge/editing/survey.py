"""The size and density of an image's cells, at a cost that does not grow with the image."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.imaging.calibration import normalised_plane
from cellgauge.methods.auto.method import AUTO
from cellgauge.network.model import default_model

_SAMPLE_SIDE = 1536
_SAMPLES_PER_AXIS = 3


class Survey(NamedTuple):
    """The typical cell's diameter in pixels, and the share of the image that cells cover."""

    diameter: float
    coverage: float

    def patch_side(self, cells: float = 10) -> int:
        """Return the side of a square that holds about this many cells."""
        area = cells * math.pi / 4 / max(self.coverage, 0.02)
        return math.ceil(self.diameter * math.sqrt(area))


def survey(image: Array) -> Survey:
    """Measure a plane, or the busiest of a few parts of a large one."""
    rows, columns = (
        np.unique(np.linspace(0, max(size - _SAMPLE_SIDE, 0), _SAMPLES_PER_AXIS).astype(int))
        for size in image.shape
    )
    parts = (
        np.asarray(image[row : row + _SAMPLE_SIDE, column : column + _SAMPLE_SIDE])
        for row in rows
        for column in columns
    )
    plane = normalised_plane(max(parts, key=_busyness))
    plane = replace(
        plane, diameter=AUTO.estimate_diameter(plane.pixels, plane.noise, default_model())
    )
    return Survey(
        plane.diameter, float((AUTO.run(plane, AUTO.settings(), default_model()) > 0).mean())
    )


def _busyness(part: Array) -> float:
    values = np.nan_to_num(part[::8, ::8].astype(float), posinf=0, neginf=0)
    return float(np.abs(values - np.median(values)).mean())
