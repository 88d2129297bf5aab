"""How nuclei grow into cells."""

from dataclasses import dataclass

from cellgauge.core.settings import Settings, setting


@dataclass(frozen=True)
class CellSettings(Settings):
    """Settings of the stage that grows nuclei into cells."""

    cutoff: float = setting(
        0.13,
        "A cell ends where its stain falls to this share of the level beside its nucleus.",
        label="Cell edge at",
        limits=(0.01, 0.9),
        tune=(0.07, 0.1, 0.13, 0.16, 0.2, 0.3, 0.4, 0.5),
    )
    ring: float | None = setting(
        None,
        "Makes each cell a ring of this width around its nucleus, whatever the stain shows. "
        "Without a cell channel it is 0.3 nuclear diameters when absent.",
        label="Ring width",
        limits=(1, 200),
        unit="px",
    )
    reach: float = setting(
        5.0,
        "How far a cell may stretch from its nucleus.",
        label="Longest reach",
        limits=(0.1, 20),
        unit="nuclear diameters",
        rare=True,
    )
    size: float = setting(
        2.0,
        "The width of the cells that a model learnt from. Learning sets it.",
        label="Learnt cell width",
        limits=(0.2, 20),
        unit="nuclear diameters",
        rare=True,
    )

    def ring_width(self, diameter: float) -> float:
        """Return the ring's width in pixels, around nuclei of this diameter."""
        return self.ring or max(0.3 * diameter, 2)
