"""Otsu's threshold (IEEE TSMC 9:62, 1979), as ImageJ computes it."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge
from cellgauge.imaging.plane import Plane
from cellgauge.segmentation.method import Method


def otsu(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the level that best separates two classes."""
    return plane.pixels >= upper_edge(otsu_bin(histogram(plane.sample.pixels, 256)))


OTSU = Method("otsu", "Otsu", "Cells are evenly bright on a flat background.", otsu)
