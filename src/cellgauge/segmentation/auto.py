"""The default method: a small network, run at the scale that it measures itself."""

from cellgauge.core.arrays import IntArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.components import label
from cellgauge.imaging.plane import Plane
from cellgauge.network.prediction import foreground
from cellgauge.segmentation.auto_scale import measure_diameter
from cellgauge.segmentation.method import Method


def auto(plane: Plane, settings: Settings) -> IntArray:
    """Label the clumps of nuclei; as labels, the gaps that they enclose stay open."""
    return label(foreground(plane))


AUTO = Method(
    "auto",
    "Auto",
    "Start here: fluorescent nuclei of any size, crowded or unevenly lit.",
    auto,
    cost=5.0,
    reach=3.0,
    estimate_diameter=measure_diameter,
)
