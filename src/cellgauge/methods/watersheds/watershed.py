"""The seeded watershed (Vincent & Soille 1991), in the direct form of Coelho et al. 2009."""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics
from cellgauge.methods.watersheds.flooding import above_mean, basins


@dataclass(frozen=True)
class WatershedSettings(Settings):
    """Settings of the seeded watershed."""

    blur: float = setting(
        0.12,
        "Smooths the image before its peaks become seeds. More gives fewer, larger cells.",
        label="Smoothing",
        limits=(0.01, 1),
        unit="diameters",
        tune=(0.08, 0.12, 0.18, 0.25, 0.35),
    )


def watershed(plane: Plane, settings: WatershedSettings, shared: Shared) -> IntArray:
    """Flood the inverted image from the peaks of its blur, and keep what is above the mean."""
    grid = BinnedPlane.of(plane)
    smooth = gaussian(grid.pixels, settings.blur * grid.diameter)
    mean = shared(float(smooth.mean()))
    checkpoint(0.2)
    # As in an 8-bit image, a top that is all but flat is one peak.
    zones = basins(-grid.pixels, np.rint(255 * smooth), smooth > mean)
    return above_mean(grid, zones, smooth, mean)


WATERSHED = Method(
    "watershed",
    "Seeded watershed (WA)",
    "Crowded cells are each brightest in the middle.",
    with_shared_statistics(watershed),
    WatershedSettings,
    group="baseline",
    cost=6,
    reach=2,
)
