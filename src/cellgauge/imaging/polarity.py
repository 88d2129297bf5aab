"""Telling dark cells on a bright background from fluorescence, which is the reverse."""

from typing import Any

import numpy as np

#: How much longer the histogram's dark tail must be than its bright one.
_TAIL_RATIO = 3
_SAMPLES_PER_SIDE = 48


def looks_inverted(plane: Any) -> bool:
    """Tell whether a plane's commonest values lie near the bright end of its range."""
    rows, columns = (max(size // _SAMPLES_PER_SIDE, 1) for size in plane.shape[:2])
    values = np.sort(np.asarray(plane[::rows, ::columns]), axis=None)
    tail = len(values) // 200
    dark, median, bright = (float(values[at]) for at in (tail, len(values) // 2, -1 - tail))
    return median - dark > _TAIL_RATIO * (bright - median)
