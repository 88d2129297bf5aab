"""What images and references share: named axes and a pixel size."""

from cellgauge.core.arrays import ArrayValue

MICROMETRE = "\N{MICRO SIGN}m"


class ArrayWithGeometry(ArrayValue):
    """An array with ``axes``, ``spacing`` and ``unit``, as :class:`~cellgauge.Image` has them."""

    axes: str | None
    spacing: tuple[float, ...] | None
    unit: str | None

    def __post_init__(self) -> None:
        # napari writes a Greek mu, which looks the same but is another character.
        if self.unit and self.unit.casefold() in ("\N{GREEK SMALL LETTER MU}m", "um"):
            object.__setattr__(self, "unit", MICROMETRE)

    @property
    def z_step(self) -> float | None:
        """The distance between planes; ``None`` where only the pixel's width is known, or none."""
        return self.spacing[0] if self.spacing and len(self.spacing) == 3 else None

    @property
    def anisotropy(self) -> float | None:
        """The z step in pixel widths; ``None`` where it is unknown."""
        return self.z_step / self.spacing[-1] if self.spacing and self.z_step else None
