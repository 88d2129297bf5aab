"""The settings that every method shares."""

import math
from dataclasses import dataclass

from cellgauge.core.settings import Settings, setting


@dataclass(frozen=True)
class CommonSettings(Settings):
    """Settings of the calibrating and cleaning stages."""

    diameter: float | None = setting(
        None,
        "The width of a typical cell. It is estimated from the image when absent.",
        limits=(2, 2000),
        unit="px",
    )
    edge: float = setting(
        0.0,
        "Moves every outline out (above 0) or in (below 0).",
        limits=(-0.5, 0.5),
        unit="diameters",
        tune=(-0.1, -0.075, -0.05, -0.025, 0.0, 0.025, 0.05, 0.075, 0.1),
    )
    min_area: int | None = setting(
        None,
        "Smaller objects are dropped. When absent, a disc a third of the diameter across.",
        limits=(0, 100_000_000),
        unit="px",
        rare=True,
    )
    fill_holes: bool = setting(True, "Fills the holes inside cells.", rare=True)
    drop_border: bool = setting(False, "Drops cells that touch the image's border.", rare=True)
    log: bool = setting(
        False,
        "Works on the logarithm of the image, which favours dim cells and faint edges.",
        tune=(False, True),
        rare=True,
    )

    def smallest_area(self, diameter: float) -> int:
        """Return the area, in pixels, of the smallest object to keep."""
        if self.min_area is None:
            return math.ceil(math.pi * (diameter / 6) ** 2)
        return self.min_area
