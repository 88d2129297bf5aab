"""References as other labs would draw them, and the few cells that a user would draw."""

import numpy as np
from scipy import ndimage as ndi
from skimage.segmentation import clear_border, expand_labels

from benchmarks.datasets import true_diameter


def redrawn(reference: np.ndarray, share: float) -> np.ndarray:
    """Move every outline out (above 0) or in by a share of the image's median cell diameter."""
    if not share or not reference.any():
        return reference
    distance = abs(share) * true_diameter(reference)
    if share > 0:
        return expand_labels(reference, distance)
    eroded = np.zeros_like(reference)
    for label, box in enumerate(ndi.find_objects(reference), 1):
        if box:
            box = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
            eroded[box][ndi.distance_transform_edt(reference[box] == label) > distance] = label
    return eroded


def some_cells(reference: np.ndarray, rng: np.random.Generator, count: int = 10) -> np.ndarray:
    """Keep up to ``count`` random cells that do not touch the border."""
    inner = np.unique(clear_border(reference))[1:]
    return reference * np.isin(reference, rng.permutation(inner)[:count])
