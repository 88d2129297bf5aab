"""A global threshold that the user picks."""

from dataclasses import dataclass, replace

import numpy as np

from cellgauge.core.arrays import BoolArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.calibration import normalise
from cellgauge.imaging.plane import Plane
from cellgauge.segmentation.method import Method

#: Above float32's rounding and below one 16-bit count, so a pixel at the level stays background.
_ROUNDING = 5e-7


@dataclass(frozen=True)
class ThresholdSettings(Settings):
    """Settings of the manual threshold."""

    level: float | None = setting(
        None,
        "Pixels brighter than this are cell. When absent, it is the image's mean.",
        limits=(-1e12, 1e12),
        unit="counts",
    )


def threshold(plane: Plane, settings: ThresholdSettings) -> BoolArray:
    """Keep the pixels above the user's level, or above the mean if there is none."""
    if settings.level is None:
        level = plane.sample.derive(_mean)
    elif plane.scale.dark < settings.level < plane.scale.bright:
        # The pixels' own arithmetic, so that the level rounds as they did.
        level = normalise(np.array([[settings.level]]), replace(plane.scale, padding=None)).item()
    else:
        level = float(np.clip(plane.scale.normalised(settings.level), -1, 2))
    return plane.pixels > level + _ROUNDING * abs(level)


def _mean(plane: Plane) -> float:
    return float(plane.pixels.mean())


THRESHOLD = Method(
    "threshold",
    "Manual threshold",
    "You know the level, or every image must be cut at the same one.",
    threshold,
    ThresholdSettings,
)
