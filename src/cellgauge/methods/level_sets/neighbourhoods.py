"""Region statistics that are fitted to each object and the background around it."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.outlines import move_outlines
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.level_sets.regions import (
    fit_gaussians,
    gaussian_coefficients,
    mean_coefficients,
)

#: How far an object's neighbourhood extends, in diameters.
_MARGIN = 0.25
#: The force where no object is near, which keeps new ones from appearing.
_BARRED = -10.0


class Neighbourhoods:
    """Each object of a first result, with the pixels that are nearer to it than to any other."""

    def __init__(self, grid: BinnedPlane, values: FloatArray, inside: BoolArray) -> None:
        self.zones: IntArray = move_outlines(label(inside), max(_MARGIN * grid.diameter, 2))
        self._values, self._count = values, int(self.zones.max()) + 1

    def gaussian_force(self, inside: BoolArray) -> FloatArray:
        """Return e₂ − e₁ for Gaussian costs that are fitted to each neighbourhood."""
        means, variances = self._fit(inside)
        return self._force(gaussian_coefficients(means, variances), means)

    def mean_force(self, inside: BoolArray) -> FloatArray:
        """Return e₂ − e₁ for Chan & Vese's costs, fitted to each neighbourhood."""
        means, _ = self._fit(inside)
        return self._force(mean_coefficients(means), means)

    def _fit(self, inside: BoolArray) -> tuple[FloatArray, FloatArray]:
        moments = np.zeros((3, 2, self._count))
        _sum_zones(self.zones, inside, self._values, moments)
        return fit_gaussians(moments)

    def _force(self, coefficients: FloatArray, means: FloatArray) -> FloatArray:
        coefficients[:, means[0] <= means[1]] = [[_BARRED], [0.0], [0.0]]
        force = np.full(self.zones.shape, _BARRED, np.float32)
        _evaluate_zones(self.zones, self._values, coefficients, means[1], force)
        return force


@kernel
def _sum_zones(zones: IntArray, inside: BoolArray, values: FloatArray, moments: FloatArray) -> None:
    for row in range(zones.shape[0]):
        for column in range(zones.shape[1]):
            zone, value = np.uint32(zones[row, column]), values[row, column]
            if zone:
                region = np.uint8(not inside[row, column])
                moments[0, region, zone] += 1
                moments[1, region, zone] += value
                moments[2, region, zone] += value * value


@kernel
def _evaluate_zones(
    zones: IntArray,
    values: FloatArray,
    coefficients: FloatArray,
    backgrounds: FloatArray,
    force: FloatArray,
) -> None:
    """Do for each zone what :func:`~cellgauge.methods.level_sets.regions.quadratic_force` does."""
    constant, linear, square = coefficients[0], coefficients[1], coefficients[2]
    for row in range(zones.shape[0]):
        for column in range(zones.shape[1]):
            zone = np.uint32(zones[row, column])
            if zone:
                raised = max(values[row, column], backgrounds[zone])
                force[row, column] = constant[zone] + raised * (
                    linear[zone] + raised * square[zone]
                )
