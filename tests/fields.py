"""Small images whose right answer is known by construction."""

import numpy as np
from scipy import ndimage as ndi


def discs(shape, centres, radius):
    """Label a disc, or a ball, at each centre; where they overlap, the nearer centre wins."""
    grid = np.indices(shape)
    distances = [
        np.sqrt(sum((g - c) ** 2 for g, c in zip(grid, at, strict=True))) for at in centres
    ]
    return np.where(np.min(distances, axis=0) <= radius, np.argmin(distances, axis=0) + 1, 0)


def photograph(labels, seed=0, background=200, signal=1500, noise=12):
    """Image labels as a 16-bit camera would."""
    light = background + signal * ndi.gaussian_filter((labels > 0).astype(float), 0.8)
    return np.random.default_rng(seed).normal(light, noise).round().astype(np.uint16)


NINE = discs((150, 160), [(r, c) for r in (25, 75, 125) for c in (30, 80, 130)], 12)


def same_partition(first, second):
    """Whether two label arrays hold the same objects, whatever their ids."""
    pairs = np.unique([np.ravel(first), np.ravel(second)], axis=1)
    return np.array_equal(first > 0, second > 0) and all(
        len(np.unique(side)) == len(side) for side in pairs
    )
