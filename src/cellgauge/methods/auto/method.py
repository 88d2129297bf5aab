"""The default method: a small network, run at the scale that it measures itself."""

import numpy as np

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.masks import mask_level
from cellgauge.imaging.plane import Plane
from cellgauge.methods.auto.edges import foreground
from cellgauge.methods.auto.scale import measure_diameter
from cellgauge.methods.method import Method
from cellgauge.network.model import Model
from cellgauge.network.prediction import Grid, predict, scaled_pixels

#: An object stays only if, somewhere in it, the log odds and the depth reach these.
_SURE_ODDS, _SURE_DEPTH = 2.0, 0.55
#: Grainy noise gives a foreground of which less than this share is sure, and which lies less
#: than this many standard deviations above the background.
_LEAST_SURE, _LEAST_CONTRAST = 0.14, 1.7
#: Where nothing is sure, likely objects stay if they stand out by this many deviations.
_LIKELY_ODDS, _PLAIN_CONTRAST = 1.0, 10.0


def auto(plane: Plane, settings: Settings, model: Model) -> IntArray:
    """Label the clumps of nuclei; as labels, the gaps that they enclose stay open."""
    if (level := plane.sample.derive(_mask_level)) is not None:
        return label(plane.pixels > level)
    maps = plane.derive(predict, model)
    sure = (maps.coarse_foreground > _SURE_ODDS) & (maps.depth > _SURE_DEPTH)
    if not sure.any() and plane.whole is None and _contrast(plane, model) > _PLAIN_CONTRAST:
        # A lone nucleus out of focus has no sharper neighbour to be the debris of.
        sure = maps.coarse_foreground > _LIKELY_ODDS
    if _is_noise(plane, sure, model):
        return np.zeros(plane.pixels.shape, np.int32)
    objects = label(foreground(plane, model))
    owners = Grid.over(plane).coarse_labels(objects)
    keep = np.zeros(objects.max() + 1, bool)
    keep[owners[sure]] = True
    _erase_others(objects.ravel(), keep)
    return objects


def _is_noise(plane: Plane, sure: BoolArray, model: Model) -> bool:
    """Tell whether the network found only doubtful shapes that hardly stand out from the rest."""
    maps = plane.derive(predict, model)
    if np.count_nonzero(sure) > _LEAST_SURE * np.count_nonzero(maps.coarse_foreground > 0):
        return False
    return not sure.any() or _contrast(plane, model) < _LEAST_CONTRAST


def _contrast(plane: Plane, model: Model) -> float:
    """Return how far the foreground lies above the rest, in the rest's standard deviations."""
    pixels, inside = plane.derive(scaled_pixels), plane.derive(predict, model).foreground > 0
    if inside.all() or not inside.any():
        return 0.0
    return float((pixels[inside].mean() - pixels[~inside].mean()) / (pixels[~inside].std() + 1e-9))


def _mask_level(plane: Plane) -> float | None:
    return mask_level(plane.pixels)


@kernel
def _erase_others(ids: IntArray, keep: BoolArray) -> None:
    for pixel in range(len(ids)):
        if ids[pixel] and not keep[ids[pixel]]:
            ids[pixel] = 0


AUTO = Method(
    "auto",
    "Auto",
    "Start here: fluorescent nuclei of any size, crowded or unevenly lit.",
    auto,
    cost=5.0,
    reach=3.0,
    uses_model=True,
    estimate_diameter=measure_diameter,
)
