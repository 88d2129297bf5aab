"""Estimating the typical cell's diameter."""

import math

import numpy as np
from scipy import ndimage as ndi

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.components import label
from cellgauge.imaging.histogram import histogram, otsu_bin, upper_edge

#: Used where an image shows no object to measure.
FALLBACK_DIAMETER = 30.0


def estimate_diameter(pixels: FloatArray, noise: float) -> float:
    """Return the diameter, in pixels, of the object that the median foreground pixel lies in."""
    step = max(1, round(math.sqrt(pixels.size) / 400))
    smooth = np.sqrt(np.abs(ndi.uniform_filter(pixels[::step, ::step], 3)))
    objects = label(smooth >= upper_edge(otsu_bin(histogram(smooth, 256))), fill_holes=True)
    areas = np.sort(np.bincount(objects.ravel())[1:])
    if not len(areas):
        return FALLBACK_DIAMETER
    typical = areas[np.searchsorted(np.cumsum(areas), areas.sum() / 2)]
    return step * 2 * math.sqrt(typical / math.pi)
