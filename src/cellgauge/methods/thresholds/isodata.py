"""Ridler & Calvard's global threshold."""

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method
from cellgauge.methods.thresholds.rules import isodata_bin, rule_level


def isodata(plane: Plane, settings: Settings) -> BoolArray:
    """Keep the pixels above the lowest level that lies midway between the two classes' means.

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
    The level is found on a 256-bin histogram, and equals ImageJ's IsoData on the same histogram.

    References
    ----------
    .. [1] Ridler & Calvard, IEEE Trans. Syst. Man Cybern. 8:630, 1978.
    """
    return plane.pixels >= rule_level(plane, isodata_bin)


ISODATA = Method(
    "isodata",
    "IsoData",
    "The background is flat, and a few very bright objects pull Otsu's level too high.",
    isodata,
    description="the IsoData global threshold",
    citation="Ridler & Calvard, IEEE Trans. Syst. Man Cybern. 8:630, 1978",
)
