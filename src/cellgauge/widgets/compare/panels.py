"""The pictures of the comparison: one plane of the image, with outlines or disagreement on it."""

from collections.abc import Mapping, Sequence

import numpy as np
import skimage as ski
from matplotlib.colors import to_rgb
from napari.layers import Image

from cellgauge.core.arrays import Array, BoolArray
from cellgauge.plots.colours import REFERENCE_COLOUR, Style

#: Lines are a pixel thick for this many pixels of image, so that they show in a small panel.
_PIXELS_PER_LINE = 340
_DISAGREEMENT = "#f0e442"
#: The image is dimmed a little, so that outlines stand out on bright cells.
_WHITE = 200
#: This percentile of the cells' pixels is shown at least this bright.
_DIM_PERCENTILE, _DIM_GREY = 10, 0.4


def backdrop(pixels: Array, layer: Image, cells: BoolArray) -> Array:
    """Return a plane as grey RGB, on a curve that lifts the dimmest of ``cells`` into view.

    Black and white are the user's contrast limits, if they have set any.
    """
    values = np.asarray(pixels, np.float32)
    sample, in_cells = values[::4, ::4], cells[::4, ::4]
    is_known = np.isfinite(sample)
    low, high = layer.contrast_limits
    if [low, high] == list(layer.contrast_limits_range) and is_known.any():
        low, high = np.percentile(sample[is_known], (25, 99.8))
    width, gamma = np.float32((high - low) or 1), layer.gamma
    if (is_known & in_cells).any():
        dim = (np.percentile(sample[is_known & in_cells], _DIM_PERCENTILE) - low) / width
        gamma = min(gamma, np.log(_DIM_GREY) / np.log(np.clip(dim, 0.02, _DIM_GREY)))
    scaled = np.fmin(np.fmax((values - np.float32(low)) / width, 0), 1)
    grey = (_WHITE * scaled ** np.float32(gamma)).astype(np.uint8)
    return np.stack([grey] * 3, axis=-1)


def draw_ring(picture: Array, centre: Sequence[float], radius: float) -> None:
    """Draw a white circle into a picture."""
    row, column = centre
    for more in range(1 + int(radius / 25)):
        ring = ski.draw.circle_perimeter(
            round(row), round(column), round(radius) + more, "andres", picture.shape[:2]
        )
        picture[ring] = 255


def outlined(grey: Array, masks: Mapping[Style, Array], reference: Array) -> Array:
    """Outline each contestant's objects in its colour, the first on top, and then the reference."""
    picture = grey.copy()
    for style, labels in reversed(list(masks.items())):
        _paint(picture, _edges(labels, thin=len(masks) > 1) & (labels > 0), style.colour)
    # This line lies outside the cells and the others inside, so both show where they agree.
    around = _edges(reference, thin=True) & (
        (reference == 0) | _edges(reference, thin=True, seams_only=True)
    )
    _paint(picture, around, REFERENCE_COLOUR)
    return picture


def disagreement(grey: Array, masks: Sequence[Array]) -> Array:
    """Colour the pixels that some contestants take for cell and others for background or a seam."""
    votes = np.sum([(one > 0) & ~_edges(one, seams_only=True) for one in masks], 0, np.uint8)
    picture = grey.copy()
    _paint(picture, np.asarray((votes > 0) & (votes < len(masks))), _DISAGREEMENT)
    return picture


def _paint(picture: Array, where: BoolArray, colour: str) -> None:
    picture.reshape(-1, 3)[np.flatnonzero(where)] = np.rint(255 * np.array(to_rgb(colour)))


def _edges(labels: Array, thin: bool = False, seams_only: bool = False) -> BoolArray:
    """Return the pixels, on both sides, that lie within a line's width of an object's edge."""
    width = max(1, round(max(labels.shape) / _PIXELS_PER_LINE / (1.5 if thin else 1)))
    edge = np.zeros(labels.shape, bool)
    for values, marks in ((labels, edge), (labels.T, edge.T)):
        before, after = values[:-width], values[width:]
        differs = before != after
        if seams_only:
            differs &= (before > 0) & (after > 0)
        marks[:-width] |= differs
        marks[width:] |= differs
    return edge
