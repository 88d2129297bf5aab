"""Kapur, Sahoo & Wong's global threshold."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.rules import max_entropy_bin, rule_level


def max_entropy(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the level at which the two classes' entropies sum highest.

    Parameters
    ----------
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : Settings
        Empty: the method has no settings.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    The level is found on a 256-bin histogram, and equals ImageJ's MaxEntropy on the same histogram.

    References
    ----------
    .. [1] Kapur, Sahoo & Wong, Comput. Vis. Graph. Image Process. 29:273, 1985.
    """
    return plane.pixels >= rule_level(plane, max_entropy_bin)


MAX_ENTROPY = Method(
    "max_entropy",
    "Maximum entropy",
    "Small bright objects cover very little of the image.",
    max_entropy,
    description="the maximum-entropy global threshold",
    citation="Kapur, Sahoo & Wong, Comput. Vis. Graph. Image Process. 29:273, 1985",
)
