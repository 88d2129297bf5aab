"""The settings that every method shares."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from cellgauge.core.settings import Settings, setting

_OTHER_SIZE = 1.4


@dataclass(frozen=True)
class CommonSettings(Settings):
    """Settings of the calibrating and cleaning stages."""

    diameter: float | None = setting(
        None,
        "The width of a typical cell. It is estimated from the image when absent.",
        label="Cell diameter",
        limits=(2, 2000),
        unit="px",
    )
    edge: float = setting(
        0.0,
        "Moves every outline out (above 0) or in (below 0).",
        label="Grow outlines",
        limits=(-0.5, 0.5),
        unit="diameters",
        tune=(-0.1, -0.075, -0.05, -0.025, 0.0, 0.025, 0.05, 0.075, 0.1),
    )
    min_area: int | None = setting(
        None,
        "Smaller objects are dropped. When absent, it is a disc a third of the diameter across, "
        "and a third of that for objects that the border cuts.",
        label="Smallest area",
        limits=(0, 100_000_000),
        unit="px",
        rare=True,
    )
    fill_holes: bool = setting(True, "Fills the holes inside cells.", rare=True)
    drop_border: bool = setting(
        False, "Drops cells that touch the image's border.", label="Drop border cells", rare=True
    )
    log: bool = setting(
        False,
        "Works on the logarithm of the image, which favours dim cells and faint edges.",
        label="Favour dim cells",
        tune=(False, True),
        rare=True,
    )
    background: Literal["auto", "subtract", "keep"] = setting(
        "auto",
        "Subtracts uneven light and haze before the method runs. On auto, the level sets do so.",
        label="Uneven background",
        tune=("keep", "subtract"),
    )
    rescale: bool = setting(
        False,
        "Sets the given diameter aside for an image whose cells are plainly another size, "
        "by a factor over 1.4.",
        label="Adapt to other sizes",
        rare=True,
    )

    def __post_init__(self) -> None:
        # An area worked out from a radius is seldom whole, and no object has part of a pixel.
        with suppress(ValueError, OverflowError):
            if (area := float(str(self.min_area))) > 0:
                object.__setattr__(self, "min_area", math.ceil(area))
        super().__post_init__()

    def diameter_for(self, estimate: Callable[[], float]) -> float:
        """Return the diameter to use, calling for the image's estimate only if it is needed."""
        if self.diameter and not self.rescale:
            return self.diameter
        found = estimate()
        if self.diameter and 1 / _OTHER_SIZE <= found / self.diameter <= _OTHER_SIZE:
            return self.diameter
        return found

    def smallest_area(self, diameter: float) -> int:
        """Return the area, in pixels, of the smallest object to keep."""
        if self.min_area is None:
            return math.ceil(math.pi * (diameter / 6) ** 2)
        return self.min_area

    def smallest_areas(self, diameter: float) -> tuple[int, int]:
        """Return that area, and the same for an object of which the border hides a part."""
        area = self.smallest_area(diameter)
        return area, math.ceil(area / 3) if self.min_area is None else area
