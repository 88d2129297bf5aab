"""Statistics of the two regions, and the forces that follow from them.

Every region model's force is a quadratic in intensity. Arrays of statistics have the cell first
and the background second along their first axis. Intensities are in units of the cells' contrast.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, FloatArray
from cellgauge.imaging.binning import enlarge
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.tile_statistics import Shared

#: Keeps a mean defined where its region is empty.
TINY = 1e-9
#: The weight, beside a window's 1, with which a local statistic leans on the whole image's.
FALLBACK = 0.02
#: No region's standard deviation is less than this share of the contrast.
MIN_DEVIATION = 0.06
#: A rarer class would lose its edge pixels round after round, and small cells would vanish.
MIN_PRIOR = 0.25
#: A squared difference of one contrast costs this much, so one length weight suits every model.
SQUARED_COST = 8.0


@dataclass(frozen=True)
class LocalWindow:
    """A Gaussian window over an image and its square. Its results are smooth, so lie on blocks."""

    values: FloatArray
    squares: FloatArray
    sigma: float

    @property
    def block(self) -> int:
        """The side of a block in pixels."""
        return max(1, int(self.sigma / 1.5))

    def smooth(self, blocks: FloatArray) -> FloatArray:
        """Convolve each plane of an array of blocks with the window."""
        planes = blocks.reshape(-1, *blocks.shape[-2:])
        smoothed = [gaussian(plane, self.sigma / self.block) for plane in planes]
        return np.reshape(smoothed, blocks.shape)

    def moments(self, inside: BoolArray) -> FloatArray:
        """Return K*M, K*(M·I) and K*(M·I²), each with shape (2, block rows, block columns)."""
        return self.smooth(block_moments(inside, self.values, self.squares, self.block))

    def force(self, coefficients: FloatArray) -> FloatArray:
        """Evaluate a quadratic in intensity whose three coefficients are given on the blocks.

        The next call overwrites the result.
        """
        constant, linear, square = self._fields
        for blocks, field in zip(coefficients, self._fields, strict=True):
            enlarge(blocks, self.block, field.shape, out=field)
        _add_quadratic(constant, linear, square, self.values, self.squares)
        return constant

    @cached_property
    def _fields(self) -> FloatArray:
        return np.empty((3, *self.values.shape), np.float32)


def block_moments(
    inside: BoolArray, values: FloatArray, squares: FloatArray, block: int
) -> FloatArray:
    """Sum 1, I and I² over each region's share of each block, per pixel of a whole block."""
    sums = np.zeros((3, 2, *(-(-size // block) for size in inside.shape)), np.float32)
    _sum_blocks(inside, values, squares, block, sums)
    return sums / np.float32(block**2)


def whole_moments(inside: BoolArray, values: FloatArray) -> FloatArray:
    """Return the three moments of each region over the whole grid, with shape (3, 2)."""
    return block_moments(inside, values, values**2, 32).sum(axis=(2, 3), dtype=np.float64)


def fit_gaussians(moments: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the regions' means and floored variances."""
    size, total, squares = moments
    means = total / (size + TINY)
    return means, np.maximum(squares / (size + TINY) - means**2, 0) + MIN_DEVIATION**2


def local_mean_force(window: LocalWindow, inside: BoolArray, shared: Shared) -> FloatArray:
    """Return e₂ − e₁ for the region-scalable costs e = I²·(K*1) − 2I·(K*f) + K*f²."""
    size, total, _ = window.moments(inside)
    overall = shared(overall_ratio(total, size))
    cell, background = (total + FALLBACK * overall) / (size + FALLBACK)
    constant, linear = window.smooth(np.array([background**2 - cell**2, 2 * (cell - background)]))
    return window.force(SQUARED_COST * np.array([constant, linear, np.zeros_like(linear)]))


def overall_ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    """Divide each region's sums over all blocks, keeping the axes."""
    return above.sum((1, 2), keepdims=True) / (below.sum((1, 2), keepdims=True) + TINY)


def gaussian_coefficients(means: Array, variances: Array) -> FloatArray:
    """Expand e₂ − e₁ in powers of I, for the costs e = ½·ln Σ + (I − μ)²/(2Σ)."""
    costs = np.array(
        [np.log(variances) + means**2 / variances, -2 * means / variances, 1 / variances]
    )
    return (costs[:, 1] - costs[:, 0]) / 2


def mean_coefficients(means: Array, balance: float = 1.0) -> FloatArray:
    """Expand λ₂·e₂ − e₁ in powers of I, for Chan & Vese's costs e = (I − c)²; λ₂ is the balance."""
    costs = SQUARED_COST * np.array([means**2, -2 * means, np.ones_like(means)])
    return balance * costs[:, 1] - costs[:, 0]


def quadratic_force(values: FloatArray, coefficients: FloatArray, background: float) -> FloatArray:
    """Evaluate one quadratic in intensity, with pixels darker than the background raised to it.

    Otherwise the cells' cost, where it is the wider one, would also win the far dark tail.
    """
    constant, linear, square = coefficients.astype(np.float32)
    raised = np.maximum(values, np.float32(background))
    return (square * raised + linear) * raised + constant


def global_gaussian_force(values: FloatArray, inside: BoolArray, shared: Shared) -> FloatArray:
    """Return e₂ − e₁ for one Gaussian per region, fitted to the whole image."""
    means, variances = fit_gaussians(shared(whole_moments(inside, values)))
    return quadratic_force(values, gaussian_coefficients(means, variances), means[1])


def cell_prior(log_ratios: FloatArray, rounds: int = 8) -> float:
    """Estimate the cells' share of a mixture by maximum likelihood, from ln(p₁/p₂) per pixel."""
    stride = max(1, round((log_ratios.size / 5000) ** 0.5))
    ratios = np.exp(np.clip(log_ratios[::stride, ::stride], -30, 30))
    prior = 0.5
    for _ in range(rounds):
        posteriors = prior * ratios / (prior * ratios + (1 - prior))
        prior = min(max(float(posteriors.mean()), MIN_PRIOR), 1 - MIN_PRIOR)
    return prior


def log_odds(prior: float) -> np.float32:
    """Return ln P₁ − ln P₂, the priors' share of the force."""
    return np.float32(np.log(prior / (1 - prior)))


@vector_kernel
def _sum_blocks(
    inside: BoolArray, values: FloatArray, squares: FloatArray, block: int, sums: FloatArray
) -> None:
    height, width = inside.shape
    lines = np.empty((3, width), np.float32)
    for block_row in range(sums.shape[2]):
        for region in range(2):
            lines[:] = 0
            for row in range(block_row * block, min((block_row + 1) * block, height)):
                for column in range(width):
                    member = np.float32(inside[row, column] != region)
                    lines[0, column] += member
                    lines[1, column] += member * values[row, column]
                    lines[2, column] += member * squares[row, column]
            for power in range(3):
                totals = sums[power, region, block_row]
                for offset in range(block):
                    columns = lines[power, offset::block]
                    for index in range(len(columns)):
                        totals[index] += columns[index]


@vector_kernel
def _add_quadratic(
    total: FloatArray,
    linear: FloatArray,
    square: FloatArray,
    values: FloatArray,
    squares: FloatArray,
) -> None:
    for row in range(total.shape[0]):
        for column in range(total.shape[1]):
            at = row, column
            total[at] += linear[at] * values[at] + square[at] * squares[at]
