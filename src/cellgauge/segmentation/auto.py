"""The default method: a small network, run at the scale that it measures itself."""

import numpy as np

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.network.prediction import Grid, predict
from cellgauge.segmentation.auto_edges import foreground
from cellgauge.segmentation.auto_scale import measure_diameter
from cellgauge.segmentation.method import Method

#: An object stays only if, somewhere in it, the log odds and the depth reach these.
_SURE_ODDS, _SURE_DEPTH = 3.0, 0.55


def auto(plane: Plane, settings: Settings) -> IntArray:
    """Label the clumps of nuclei; as labels, the gaps that they enclose stay open."""
    if (level := plane.sample.derive(_mask_level)) is not None:
        return label(plane.pixels > level)
    objects = label(foreground(plane))
    maps = plane.derive(predict)
    sure = (maps.coarse_foreground > _SURE_ODDS) & (maps.depth > _SURE_DEPTH)
    owners = Grid.over(plane).coarse_labels(objects)
    keep = np.zeros(objects.max() + 1, bool)
    keep[owners[sure]] = True
    _erase_others(objects.ravel(), keep)
    return objects


def _mask_level(plane: Plane) -> float | None:
    """Return the level between an image's values if it has at most two, and so is a mask."""
    sparse = plane.pixels[::8, ::8]
    if ((sparse > sparse.min()) & (sparse < sparse.max())).any():
        return None
    low, high = float(plane.pixels.min()), float(plane.pixels.max())
    return None if ((plane.pixels > low) & (plane.pixels < high)).any() else (low + high) / 2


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
    estimate_diameter=measure_diameter,
)
