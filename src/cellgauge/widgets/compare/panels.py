"""What each panel of the comparison draws over the image."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba

from cellgauge.core.arrays import Array, BoolArray
from cellgauge.plots.colours import REFERENCE_COLOUR, Style

#: Lines are a pixel thick for this many pixels of image, so that they show in a small panel.
_PIXELS_PER_LINE = 400
_FILL_OPACITY = 0.18
_DISAGREEMENT = "#f0e442"


class Panel(NamedTuple):
    """A titled picture of small codes, with the colour of each; 0 is clear."""

    title: str
    codes: Array
    colours: Sequence[tuple[float, ...]]


def mask_panel(style: Style, labels: Array, reference: Array) -> Panel:
    """Tint and outline one contestant's objects, and outline the reference's cells."""
    codes = (labels > 0).astype(np.uint8)
    codes[_outlines(labels)] = 2
    codes[_outlines(reference, thin=True)] = 3
    colours = to_rgba(style.colour, _FILL_OPACITY), to_rgba(style.colour), to_rgba(REFERENCE_COLOUR)
    return Panel(style.name, codes, colours)


def outline_panel(masks: Mapping[Style, Array], reference: Array) -> Panel:
    """Outline every contestant's objects in its own colour; the first lies on top."""
    codes = np.zeros(reference.shape, np.uint8)
    for code, labels in reversed(list(enumerate(masks.values(), 2))):
        codes[_outlines(labels, thin=True)] = code
    codes[_outlines(reference, thin=True)] = 1
    colours = [REFERENCE_COLOUR, *(style.colour for style in masks)]
    return Panel("outlines", codes, [to_rgba(colour) for colour in colours])


def disagreement_panel(masks: Sequence[Array]) -> Panel:
    """Colour the pixels that some contestants take for cell and others for background or a seam."""
    votes = np.sum([(one > 0) & ~_outlines(one, seams_only=True) for one in masks], 0, np.uint8)
    codes = np.asarray((votes > 0) & (votes < len(masks)), np.uint8)
    return Panel("where they disagree", codes, [to_rgba(_DISAGREEMENT, 0.7)])


def _outlines(labels: Array, thin: bool = False, seams_only: bool = False) -> BoolArray:
    """Return the pixels of each object that lie within a line's width of its edge."""
    width = max(1, round(max(labels.shape) / _PIXELS_PER_LINE / (1.5 if thin else 1)))
    edge = np.zeros(labels.shape, bool)
    for values, marks in ((labels, edge), (labels.T, edge.T)):
        before, after = values[:-width], values[width:]
        differs = before != after
        if seams_only:
            differs &= (before > 0) & (after > 0)
        marks[:-width] |= differs
        marks[width:] |= differs
    return edge & (labels > 0)
