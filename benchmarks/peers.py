"""What a user would write with scikit-image instead."""

import numpy as np
import skimage as ski
from scipy import ndimage as ndi


def skimage_recipe(image: np.ndarray, diameter: float) -> np.ndarray:
    """Smooth, threshold by Li's rule, fill, filter by size, and split by a distance watershed."""
    smooth = ski.filters.gaussian(image, max(1, diameter / 40), preserve_range=True)
    mask = ndi.binary_fill_holes(smooth > ski.filters.threshold_li(smooth))
    mask = ski.morphology.remove_small_objects(mask, max_size=int(np.pi * (diameter / 6) ** 2))
    distance = ski.filters.gaussian(ndi.distance_transform_edt(mask), max(1, diameter / 20))
    peaks = ski.feature.peak_local_max(
        distance, min_distance=max(1, int(diameter / 4)), exclude_border=False
    )
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return ski.segmentation.watershed(-distance, markers, mask=mask)
