"""The binned copy of a plane on which the costlier methods work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.plane import Plane

#: Cells are binned to about this many pixels across, so one setting suits every magnification.
WORKING_DIAMETER = 28


@dataclass(frozen=True)
class BinnedPlane:
    """A plane binned by a whole ``factor``, with its cell diameter in the binned pixels."""

    pixels: FloatArray
    diameter: float
    factor: int
    plane: Plane

    @classmethod
    def of(cls, plane: Plane, diameter: float = WORKING_DIAMETER) -> Self:
        """Bin a plane until its cells are about ``diameter`` pixels across."""
        factor = max(1, round(plane.diameter / diameter))
        return cls(shrink(plane.pixels, factor), plane.diameter / factor, factor, plane)

    def mask(self, margin: FloatArray) -> BoolArray:
        """Return where a field on the grid is positive, interpolated to the plane's own pixels."""
        return enlarge(margin, self.factor, self.plane.pixels.shape) > 0

    def labels(self, zones: IntArray, margin: FloatArray) -> IntArray:
        """Return :meth:`mask`, with each pixel numbered by the zone of the grid that holds it."""
        height, width = self.plane.pixels.shape
        wide = zones.astype(np.int32).repeat(self.factor, axis=1)[:, :width]
        labels = wide.repeat(self.factor, axis=0)[:height]
        labels *= self.mask(margin)
        return labels
