"""The default method: a small network, run at the scale that it measures itself."""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.masks import mask_level
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.threads import parallel_map
from cellgauge.methods.auto.scale import measure_diameter
from cellgauge.methods.method import Method
from cellgauge.network.grid import Grid
from cellgauge.network.model import Model
from cellgauge.network.prediction import predict

#: An object stays only if the log odds reach this somewhere in it. Less will do for a learned
#: model, which is less sure of everything, and in a stack, where a nucleus fades out at both ends.
_SURE_ODDS, _FAIRLY_SURE_ODDS = 2.0, 1.0
#: An image is stretched to its own range, so an empty well's noise can pass for faint nuclei.
#: It holds none unless the log odds somewhere exceed the sure ones by this much.
_OCCUPIED_ODDS = 1.2
#: People include the faint margin of a large nucleus, which resampling hides from the network.
#: So between these diameters, in pixels, the outline's log odds fall from 0 to this value.
_MARGIN_DIAMETERS, _MARGIN_ODDS = (55.0, 80.0), -0.9
#: The foreground is enlarged in bands of this many pixels, which stay in the cache.
_BAND_PIXELS = 250_000


@dataclass(frozen=True)
class AutoSettings(Settings):
    """Settings of the default method."""

    sensitivity: float = setting(
        0.0,
        "Finds more objects, fainter ones too (above 0), or only the clearest (below 0).",
        label="Find more objects",
        limits=(-1, 1),
        tune=(-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0),
    )


def auto(plane: Plane, settings: AutoSettings, model: Model) -> IntArray:
    """Label the clumps of nuclei that the network sees.

    Parameters
    ----------
    plane
        An image of only two values is taken for a mask, and returned as it is.
    settings
        ``sensitivity`` moves the certainty that an object needs.
    model
        The network's weights.

    Returns
    -------
    clumps : ndarray of int32
        Labels rather than a mask, so that the gaps which a clump encloses stay open.

    Notes
    -----
    The plane is resampled so that a nucleus is about 24 pixels across. A U-Net [1]_ gives each
    pixel's log odds of lying in a nucleus, and outlines follow their interpolated level line.

    References
    ----------
    .. [1] Ronneberger, Fischer & Brox, MICCAI 2015, doi:10.1007/978-3-319-24574-4_28.
    """
    if (level := plane.sample.derive(level_of_mask)) is not None:
        return label(plane.pixels > level)
    maps, grid = plane.derive(predict, model), Grid.over(plane)
    # A learned model has been shown where its user draws the outline, and nothing may undo that.
    margin = 0.0 if model.diameter else outline_odds(plane.diameter)
    sure = _FAIRLY_SURE_ODDS if model.diameter or plane.neighbours() else _SURE_ODDS
    sure -= 2.5 * settings.sensitivity
    if plane.whole is None and maps.coarse_foreground.max() < sure + _OCCUPIED_ODDS:
        return np.zeros(plane.pixels.shape, np.int32)
    outline = min(margin, sure - 1)
    height, width = plane.pixels.shape
    rows = max(_BAND_PIXELS // width, 32)

    def band(top: int) -> BoolArray:
        return grid.enlarge(maps.foreground, (min(rows, height - top), width), top) > outline

    objects = label(np.vstack(parallel_map(band, range(0, height, rows))))
    keep = np.zeros(objects.max() + 1, bool)
    keep[grid.coarse_labels(objects)[maps.coarse_foreground > sure]] = True
    _erase_others(objects.ravel(), keep)
    return objects


def outline_odds(diameter: float) -> float:
    """Return the log odds at which people outline nuclei of this diameter."""
    return float(np.interp(diameter, _MARGIN_DIAMETERS, (0, _MARGIN_ODDS)))


def level_of_mask(plane: Plane) -> float | None:
    """Return the level between a plane's values if it has only two."""
    return mask_level(plane.pixels)


@kernel
def _erase_others(ids: IntArray, keep: BoolArray) -> None:
    for pixel in range(len(ids)):
        if ids[pixel] and not keep[ids[pixel]]:
            ids[pixel] = 0


AUTO = Method(
    "auto",
    "Auto",
    "Start here: fluorescent nuclei of any size, in culture or in tissue.",
    auto,
    AutoSettings,
    cost=5.0,
    reach=3.0,
    estimate_diameter=measure_diameter,
    uses_model=True,
    description="a convolutional network (U-Net) trained on public images of fluorescent nuclei",
    citation="Ronneberger, Fischer & Brox, MICCAI 2015",
)
