"""Region statistics that are fitted to each object and the background around it."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import label
from cellgauge.imaging.outlines import move_outlines
from cellgauge.segmentation.grid import Grid
from cellgauge.segmentation.regions import fit_gaussians, gaussian_force, mean_force

#: How far an object's neighbourhood extends, in diameters.
_MARGIN = 0.25
#: The force where no object is near, which keeps new ones from appearing.
_BARRED = -10.0


class Neighbourhoods:
    """Each object of a first result, with the pixels that are nearer to it than to any other."""

    def __init__(self, grid: Grid, values: FloatArray, inside: BoolArray) -> None:
        self.zones: IntArray = move_outlines(label(inside), max(_MARGIN * grid.diameter, 2))
        self._pixels = np.flatnonzero(self.zones)
        self._owners = self.zones.ravel()[self._pixels].astype(np.intp)
        self._values = values.ravel()[self._pixels]

    def gaussian_force(self, inside: BoolArray) -> FloatArray:
        """Return e₂ − e₁ for Gaussian costs that are fitted to each neighbourhood."""
        return self._force(inside, with_variances=True)

    def mean_force(self, inside: BoolArray) -> FloatArray:
        """Return e₂ − e₁ for Chan & Vese's costs, fitted to each neighbourhood."""
        return self._force(inside, with_variances=False)

    def _force(self, inside: BoolArray, with_variances: bool) -> FloatArray:
        count = int(self._owners.max(initial=0)) + 1
        regions = self._owners + count * ~inside.ravel()[self._pixels]
        moments = np.reshape(
            [np.bincount(regions, w, 2 * count) for w in (None, self._values, self._values**2)],
            (3, 2, count),
        )
        means, variances = (
            each.astype(np.float32).take(self._owners, axis=1) for each in fit_gaussians(moments)
        )
        if with_variances:
            within = gaussian_force(self._values, means, variances)
        else:
            within = mean_force(self._values, means)
        force = np.full(inside.shape, _BARRED, np.float32)
        force.ravel()[self._pixels] = np.where(means[0] > means[1], within, _BARRED)
        return force
