"""The part of an image around a click, at a resolution that bounds the work."""

from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, Box, FloatArray
from cellgauge.editing.edit import corner
from cellgauge.imaging.binning import shrink

#: A window is thinned before it is averaged, so that it reads at most this many pixels per step.
_MOST_AVERAGED = 4


class ImageWindow(NamedTuple):
    """A box of an image as float32 from 0 to 1, with one pixel for ``step``² of the image's."""

    pixels: FloatArray
    origin: FloatArray
    step: int

    def to_window(self, points: Array) -> FloatArray:
        """Map (row, column) points of the image into this window."""
        return (points - self.origin) / self.step

    def to_image(self, points: Array) -> FloatArray:
        """Map (row, column) points of this window into the image."""
        return points * self.step + self.origin


def read_window(image: Array, box: Box, step: int = 1) -> ImageWindow:
    """Read one box of a possibly lazy plane, coarser by about ``step``.

    Pixels become background where they are not finite.
    """
    stride = -(-step // _MOST_AVERAGED)
    block = step // stride
    thinned = tuple(slice(side.start, side.stop, stride) for side in box)
    raw = np.asarray(image[thinned])
    values = raw.astype(np.result_type(raw.dtype, np.float32))
    blank = ~np.isfinite(values)
    if blank.any():
        known = values[::3, ::3][np.isfinite(values[::3, ::3])]
        values[blank] = np.percentile(known, 10) if known.size else 0
    values -= values.min()
    values /= values.max() or 1
    return ImageWindow(
        shrink(values, block), corner(box) + stride * (block - 1) / 2, stride * block
    )
