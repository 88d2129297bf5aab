"""The fields that the demo and the sample data show."""

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.core.reference import Reference
from cellgauge.imaging.smoothing import gaussian
from cellgauge.simulation.field import Field, simulate

#: The top left corners, and the side, of boxes that hold about ten of the section's nuclei each.
_PATCH_CORNERS, _PATCH_SIDE = ((40, 50), (110, 380), (370, 190)), 150


def crowded_field() -> Field:
    """Simulate nuclei that are crowded and uneven enough for every method to fail somewhere."""
    return simulate(
        shape=(640, 640),
        coverage=0.28,
        clustering=0.45,
        overlap=0.3,
        seam=0.1,
        size_spread=0.2,
        brightness_spread=0.55,
        defocus=2.5,
        snr=9,
        seed=4,
    )


def autofluorescent_section(seed: int = 1) -> Field:
    """Simulate a section in which red blood cells glow, and are easily taken for nuclei."""
    shape = (576, 576)
    image, nuclei = simulate(
        "tissue", shape=shape, diameter=25, coverage=0.2, clustering=0.3, blobs=0, seed=seed
    )
    blood = simulate(shape=shape, diameter=17, coverage=0.12, elongation=1.1, seed=seed + 1).labels
    is_apart = (blood > 0) & ~np.isin(blood, blood[nuclei > 0])
    contrast = np.median(image[nuclei > 0]) - np.median(image[nuclei == 0])
    # A red blood cell is thinnest, and so dimmest, in its middle.
    thickness = is_apart * (1 - 0.7 * gaussian(is_apart, 4.0) ** 4)
    glow = 1.5 * contrast * gaussian(thickness, 1.0)
    return Field(image + glow.astype(image.dtype), nuclei)


def drawn_patches(nuclei: IntArray) -> Reference:
    """Return three complete patches of the section's nuclei, as a user would leave them."""
    boxes = tuple(tuple(slice(at, at + _PATCH_SIDE) for at in each) for each in _PATCH_CORNERS)
    ids = np.concatenate([nuclei[box] for box in boxes])
    return Reference(nuclei * np.isin(nuclei, ids), complete=boxes)
