"""Otsu's global threshold."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.histogram import otsu_bin
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.rules import rule_level


def otsu(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the level that best separates two classes.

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
    The level maximises the variance between the two classes of a 256-bin histogram, and equals
    ImageJ's Otsu on the same histogram.

    References
    ----------
    .. [1] Otsu, IEEE Trans. Syst. Man Cybern. 9:62, 1979.
    """
    return plane.pixels >= rule_level(plane, otsu_bin)


OTSU = Method(
    "otsu",
    "Otsu",
    "Cells are evenly bright on a flat background.",
    otsu,
    description="Otsu's global threshold",
    citation="Otsu, IEEE Trans. Syst. Man Cybern. 9:62, 1979",
)
