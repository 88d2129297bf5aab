"""Histograms of normalised pixels."""

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel


@kernel
def histogram(pixels: FloatArray, bins: int = 256) -> IntArray:
    """Count a plane's values from 0 to 1 into bins centred on ``i / (bins − 1)``."""
    counts = np.zeros(bins, np.int64)
    top = bins - 1
    for row in pixels:
        for value in row:
            counts[min(max(int(value * top + 0.5), 0), top)] += 1
    return counts


def upper_edge(index: int, bins: int = 256) -> float:
    """Return the lowest value that falls above a bin of :func:`histogram`."""
    return (index + 0.5) / (bins - 1)


def quantile(counts: IntArray, fraction: float) -> float:
    """Return the centre of the bin below which this fraction of the pixels lies."""
    cumulative = np.cumsum(counts)
    return int(np.searchsorted(cumulative, fraction * cumulative[-1])) / (len(counts) - 1)


def otsu_bin(counts: IntArray) -> int:
    """Return the last bin of the dark class by Otsu's rule, with ImageJ's ties and range."""
    pixels = np.cumsum(counts, dtype=float)
    sums = np.cumsum(counts * np.arange(len(counts)), dtype=float)
    pairs = pixels * (pixels[-1] - pixels)
    between_class_variance = (sums[-1] * pixels - pixels[-1] * sums) ** 2 / np.maximum(pairs, 1)
    return len(counts) - 2 - int(between_class_variance[-2:0:-1].argmax())
