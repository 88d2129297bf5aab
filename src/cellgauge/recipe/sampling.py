"""A mosaic of patches on which a large image or a stack is calibrated."""

import math
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.progress import steps
from cellgauge.imaging.calibration import as_numbers, background_noise, block_extremes

_PATCH_SIDE = 768
_MOSAIC_SIDE = 3
#: A patch shows something if its contrast is this many times its noise.
_MIN_CONTRAST = 8


def representative_mosaic(data: Any) -> Array:
    """Join up to nine patches of a YX or ZYX array, from the faintest with signal to the brightest.

    Empty patches are passed over, so a slide that is mostly glass is calibrated on its cells.
    """
    *depth, height, width = data.shape
    rows, columns = _starts(height), _starts(width)
    side = _PATCH_SIDE
    strips = [(*plane, slice(row, row + side)) for plane in np.ndindex(*depth) for row in rows]
    patches, contrasts, shows_signal = [], [], []
    for strip in steps(strips):
        pixels = as_numbers(data[strip])
        for column in columns:
            contrast, noise = _contrast_and_noise(pixels[:, column : column + side])
            patches.append((*strip, slice(column, column + side)))
            contrasts.append(contrast)
            shows_signal.append(contrast > _MIN_CONTRAST * noise)
    ranked = [
        i for i in np.argsort(contrasts, kind="stable") if shows_signal[i] or not any(shows_signal)
    ]
    across = min(_MOSAIC_SIDE, math.isqrt(len(ranked)))
    down = min(_MOSAIC_SIDE, len(ranked) // across)
    chosen = np.linspace(len(ranked) - 1, 0, down * across).round().astype(int)
    return np.block(
        [[as_numbers(data[patches[ranked[i]]]) for i in line] for line in chosen.reshape(down, -1)]
    )


def _starts(size: int) -> list[int]:
    last = max(size - _PATCH_SIDE, 0)
    return np.linspace(0, last, math.ceil(size / _PATCH_SIDE)).round().astype(int).tolist()


def _contrast_and_noise(patch: Array) -> tuple[float, float]:
    lows = block_extremes(patch, np.minimum)
    lows = lows[np.isfinite(lows)]
    contrast = float(lows.max()) - float(np.median(lows[::16])) if lows.size else 0.0
    return contrast, background_noise(patch[::8])
