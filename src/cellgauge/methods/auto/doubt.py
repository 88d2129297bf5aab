"""How sure the network is of a plane's cells, and of their scale."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.plane import Plane
from cellgauge.methods.auto.method import level_of_mask
from cellgauge.network.model import Model
from cellgauge.network.prediction import predict
from cellgauge.network.unet import SIZE_OCTAVES

#: The network is unsure of a pixel whose log odds lie within this of 0.
_UNSURE_ODDS = 1.0
#: The scale is in doubt if this share of the nuclei, by width, are four times too small or large.
_OFF_SCALE = 0.08


class Doubt(NamedTuple):
    """Counts that add up over planes and tiles.

    Attributes
    ----------
    unsure, possible
        The pixels of which the network is unsure, and those that it does not rule out.
    size_areas
        As in :class:`~cellgauge.network.prediction.Maps`.
    """

    unsure: int = 0
    possible: int = 0
    size_areas: FloatArray = np.zeros(len(SIZE_OCTAVES))

    @classmethod
    def of(cls, plane: Plane, model: Model) -> Self:
        """Count in a plane that ``auto`` has segmented."""
        if plane.sample.derive(level_of_mask) is not None:
            return cls()
        maps = plane.derive(predict, model)
        possible = np.count_nonzero(maps.coarse_foreground > -_UNSURE_ODDS)
        sure = np.count_nonzero(maps.coarse_foreground > _UNSURE_ODDS)
        return cls(int(possible - sure), int(possible), maps.size_areas)

    @classmethod
    def total(cls, parts: Sequence[Doubt]) -> Self:
        """Add up the counts."""
        unsure, possible, size_areas = zip(cls(), *parts, strict=True)
        return cls(sum(unsure), sum(possible), np.sum(size_areas, axis=0))

    @property
    def uncertainty(self) -> float:
        """The unsure share of what may be cells, from 0 to 1."""
        return self.unsure / max(self.possible, 1)

    @property
    def scale_in_doubt(self) -> bool:
        """Whether many nuclei are far from the size at which the network was run."""
        widths = self.size_areas / 2.0**SIZE_OCTAVES
        return bool(widths[0] + widths[-1] > _OFF_SCALE * widths.sum())
