"""Recognising an image that is already a mask."""

import numpy as np

from cellgauge.core.arrays import FloatArray


def mask_level(pixels: FloatArray) -> float | None:
    """Return the level between an image's values if it has at most two, and so is a mask."""
    sparse = pixels[::8, ::8]
    if ((sparse > sparse.min()) & (sparse < sparse.max())).any():
        return None
    low, high = float(pixels.min()), float(pixels.max())
    bright = pixels.ravel() > low
    if (pixels.ravel()[bright] < high).any():
        return None
    # In a dark well of single counts, bright pixels are neighbours just as often as by chance.
    neighbours, chance = np.count_nonzero(bright[1:] & bright[:-1]), bright.sum() * bright.mean()
    is_chance = chance / 2 < neighbours < chance + 0.1 * bright.sum() * (1 - bright.mean())
    return None if is_chance else (low + high) / 2
