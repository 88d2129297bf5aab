"""ImageJ's automatic thresholds, as plain functions of a 256-bin histogram.

Each rule returns the last bin of the dark class. :func:`rule_level` applies one to a plane.
"""

from collections.abc import Callable

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge
from cellgauge.imaging.plane import Plane

Rule = Callable[[IntArray], int]

BINS = 256


def isodata_bin(counts: IntArray) -> int:
    """Return the first bin that lies midway between the means of the bins on its two sides.

    This is ImageJ's ``IsoData``, with its whole-number means, and 0 if there is no such bin.
    """
    pixels = np.cumsum(counts).tolist()
    sums = np.cumsum(counts * np.arange(len(counts))).tolist()
    first_occupied = 1 + int(np.argmax(counts[1:] > 0))
    for guess in range(first_occupied + 1, len(counts) - 1):
        below, above = pixels[guess - 1], pixels[-1] - pixels[guess]
        if below and above:
            dark, bright = sums[guess - 1] // below, (sums[-1] - sums[guess]) // above
            if guess == (dark + bright + 1) // 2:
                return guess
    return 0


def max_entropy_bin(counts: IntArray) -> int:
    """Return the first bin that maximises the sum of the two classes' entropies."""
    occupied = np.flatnonzero(counts)
    if len(occupied) < 3:
        return 0
    sizes = counts[occupied].astype(np.float64)

    def entropy_of_each_prefix(sizes: np.ndarray) -> np.ndarray:
        totals = np.cumsum(sizes)
        return np.log(totals) - np.cumsum(sizes * np.log(sizes)) / totals

    dark = entropy_of_each_prefix(sizes)[:-1]
    bright = entropy_of_each_prefix(sizes[::-1])[-2::-1]
    return int(occupied[np.argmax(dark + bright)])


#: Every rule, by the name of its method.
RULES: dict[str, Rule] = {"otsu": otsu_bin, "isodata": isodata_bin, "max_entropy": max_entropy_bin}


def rule_level(plane: Plane, rule: Rule) -> float:
    """Return the lowest value of ``plane.pixels`` that a rule counts as foreground."""
    return upper_edge(rule(plane.sample.derive(_counts)), BINS)


def _counts(plane: Plane) -> IntArray:
    return histogram(plane.pixels, BINS)
