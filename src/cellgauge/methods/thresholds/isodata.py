"""Ridler & Calvard's threshold (IEEE TSMC 8:630, 1978), as ImageJ's IsoData computes it."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.rules import isodata_bin, rule_level


def isodata(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the lowest level that lies midway between the two classes' means."""
    return plane.pixels >= rule_level(plane, isodata_bin)


ISODATA = Method(
    "isodata",
    "IsoData",
    "The background is flat, and a few very bright objects pull Otsu's level too high.",
    isodata,
)
