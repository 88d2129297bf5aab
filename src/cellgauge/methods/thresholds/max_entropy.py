"""Kapur, Sahoo & Wong's threshold (CVGIP 29:273, 1985), as ImageJ's MaxEntropy computes it."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.rules import max_entropy_bin, rule_level


def max_entropy(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the level at which the two classes' entropies sum highest."""
    return plane.pixels >= rule_level(plane, max_entropy_bin)


MAX_ENTROPY = Method(
    "max_entropy",
    "Maximum entropy",
    "Small bright objects cover very little of the image.",
    max_entropy,
)
