"""A global threshold that the user picks."""

from dataclasses import dataclass

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.padding import has_data
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method


@dataclass(frozen=True)
class ThresholdSettings(Settings):
    """Settings of the manual threshold."""

    level: float | None = setting(
        None,
        "Pixels brighter than this are cell. When absent, it is the image's mean.",
        label="Brighter than",
        limits=(-1e12, 1e12),
        unit="counts",
    )


def threshold(plane: Plane, settings: ThresholdSettings) -> BoolArray:
    """Keep the pixels above the user's level, or above the mean if there is none.

    Parameters
    ----------
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : ThresholdSettings
        The level, in raw counts.

    Returns
    -------
    foreground : ndarray of bool, shape (rows, columns)
        True on cells.

    Notes
    -----
    A given level is compared with the raw counts, so it means the same on every image.

    References
    ----------
    .. [1] Dima et al., Cytometry A 79:545, 2011.
    """
    if settings.level is None:
        return plane.pixels > plane.sample.derive(_mean)
    counts = plane.pixels if plane.raw is None else plane.raw
    return (counts > settings.level) & has_data(counts, plane.scale.padding)


def _mean(plane: Plane) -> float:
    return float(plane.pixels.mean())


THRESHOLD = Method(
    "threshold",
    "Manual threshold",
    "You know the level, or every image must be cut at the same one.",
    threshold,
    ThresholdSettings,
    description="a global threshold at a set level, by default the image's mean",
)
