"""The seeded watershed."""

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
    """Flood the inverted image from the peaks of its blur, and keep what is above the mean.

    Parameters
    ----------
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : WatershedSettings
        The blur before peaks become seeds.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        An id for each object, and 0 for background.

    Notes
    -----
    This is the direct variant in [1]_ of the watershed [2]_. Only pixels above the image's mean are
    flooded.

    References
    ----------
    .. [1] Coelho, Shariff & Murphy, IEEE ISBI, p. 518, 2009.
    .. [2] Vincent & Soille, IEEE Trans. Pattern Anal. Mach. Intell. 13:583, 1991.
    """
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
    description="a watershed seeded at the peaks of the smoothed image",
    citation="Coelho, Shariff & Murphy, IEEE ISBI, p. 518, 2009",
)
