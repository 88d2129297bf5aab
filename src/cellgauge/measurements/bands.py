"""Reading a plane or volume in bands of rows, so that a slide is never copied whole."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.components import ROW, VALUE, find_runs

BAND_PIXELS = 2**21
_KERNEL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))


class Band(NamedTuple):
    """Rows ``top`` to ``stop`` of a plane; with their context, rows ``first`` to ``last``."""

    plane: tuple[int, ...]
    top: int
    stop: int
    first: int
    last: int

    def labels(self, labels: Any) -> IntArray:
        """Read labels with small ids, as int32."""
        return np.require(self._read(labels), np.int32, ["C", "W"])

    def mask(self, labels: Any) -> BoolArray:
        """Read where there are objects, whatever their ids."""
        return np.ascontiguousarray(self._read(labels) != 0)

    def pixels(self, channel: Any) -> Array:
        """Read a channel without loss, in one of the few types for which kernels are compiled."""
        pixels = self._read(channel)
        dtype = pixels.dtype if pixels.dtype in _KERNEL_TYPES else np.float64
        return np.require(pixels, dtype, ["C", "W"])

    def runs(self, labels: IntArray) -> IntArray:
        """Encode the objects of what :meth:`labels` read, less the context, as runs."""
        runs = find_runs(labels)
        own = np.searchsorted(runs[:, ROW], [self.top - self.first, self.stop - self.first])
        runs = runs[slice(*own)]
        return runs.compress(runs[:, VALUE] > 0, axis=0)

    def _read(self, array: Any) -> Array:
        return np.asarray(array[(*self.plane, slice(self.first, self.last))])


def band_height(shape: tuple[int, ...]) -> int:
    """Return the number of rows in a band."""
    return max(BAND_PIXELS // shape[-1], 1)


def bands(shape: tuple[int, ...], context: int) -> Iterator[Band]:
    """Cover every plane with bands that have this many rows of context on each side."""
    height = band_height(shape)
    for plane in np.ndindex(shape[:-2]):
        for top in range(0, shape[-2], height):
            checkpoint()
            yield Band(plane, top, top + height, max(top - context, 0), top + height + context)
