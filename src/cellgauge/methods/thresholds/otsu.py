"""Otsu's threshold (IEEE TSMC 9:62, 1979), as ImageJ computes it."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.histogram import otsu_bin
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.rules import rule_level


def otsu(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the level that best separates two classes."""
    return plane.pixels >= rule_level(plane, otsu_bin)


OTSU = Method("otsu", "Otsu", "Cells are evenly bright on a flat background.", otsu)
