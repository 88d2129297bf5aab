"""Limits of size, checked from a shape before any pixel is read."""

import math

from cellgauge.core.arrays import format_shape
from cellgauge.core.errors import InputError

#: Ten 20,000×20,000 slides. The labels of such an image take 16 GB.
MAX_PIXELS = 4_000_000_000


def check_size(shape: tuple[int, ...], name: str = "The image") -> None:
    """Refuse an array that is empty or past the size limit."""
    pixels = math.prod(shape)
    if pixels == 0:
        raise InputError(f"{name} has no pixels (its shape is {format_shape(shape)}).")
    if pixels > MAX_PIXELS:
        raise InputError(
            f"{name} is {format_shape(shape)}, which is over the limit of "
            f"{MAX_PIXELS:,} pixels; crop it or split it into parts."
        )
