"""What every format's reader returns, before it is taken as intensities or as labels."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from cellgauge.core.arrays import Array, BoolArray
from cellgauge.core.lazy import LazyArray, RegionReader
from cellgauge.io.unreadable import one_line_errors


@dataclass(frozen=True, eq=False)
class RawImage:
    """Pixels as a file holds them.

    Attributes
    ----------
    data
        An array, lazy where the format allows.
    axes
        A letter per axis. ``S`` holds a pixel's colours, and ``Q`` is an axis with no name.
    spacing
        The sizes that the file states, which may include a z step though no axis is called Z.
    axis_names
        What the letters other than ``TZCYXSQ`` stand for in this format.
    has_alpha
        Whether the last colour is opacity.
    palette
        The (n, 3) colours for which ``data`` holds indices.
    white
        The highest value, in a file that shows zero as white.
    metadata
        The text of a :class:`ReferenceMetadata`, if cellgauge wrote the file.
    stays_lazy
        Whether a part can be read cheaply, so that the whole need not be loaded.
    """

    data: Any
    axes: str
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    channel_names: Sequence[str | None] = ()
    notes: tuple[str, ...] = ()
    axis_names: Mapping[str, str] = field(default_factory=dict)
    has_alpha: bool = False
    palette: Array | None = None
    white: int | None = None
    metadata: str | None = None
    is_lossy: bool = False
    stays_lazy: bool = True

    def at(self, axis: str, index: int) -> Self:
        """Keep one index of an axis, if there is such an axis."""
        if axis not in self.axes:
            return self
        data = self.data[(slice(None),) * self.axes.index(axis) + (index,)]
        return replace(self, data=data, axes=self.axes.replace(axis, "", 1))

    def first_frames(self, recorded: int) -> Self:
        """Drop the frames that a time-lapse planned and never reached."""
        planned = self.data.shape[self.axes.index("T")]
        note = f"The time-lapse stopped after {recorded:,} of {planned:,} planned frames."
        data = self.data[(slice(None),) * self.axes.index("T") + (slice(recorded),)]
        return replace(self, data=data, notes=(*self.notes, note))


@dataclass(frozen=True)
class StoredImage:
    """One position, scene, series or well of a file, and the files that hold its pixels."""

    name: str
    files: tuple[Path, ...]
    open: Callable[[], RawImage]


class OpenFile[T]:
    """A library's open file, which is closed once no lazy array or :class:`StoredImage` uses it."""

    def __init__(self, path: Path, file: T, close: Callable[[T], object]) -> None:
        self.path, self.file = path, file
        #: Reads share a position in the file, so threads take turns.
        self.lock = RLock()
        weakref.finalize(self, close, file)

    def lazy(self, read: RegionReader, shape: Sequence[int], dtype: DTypeLike) -> LazyArray:
        """Return an array that keeps this file open, and names it in any error."""

        def guarded(region: tuple[slice, ...]) -> Array:
            with self.lock, one_line_errors(self.path):
                return read(region)

        return LazyArray.of(guarded, shape, dtype)


def named_axes(letters: str) -> str | None:
    """Return a file's axes in our letters, or ``None`` if any is unnamed."""
    axes = letters.replace("S", "C")
    return axes if len(set(axes) & set("TZCYX")) == len(axes) else None


def whole_frames(is_recorded: BoolArray, time_axis: int) -> int:
    """Count a time-lapse's frames, up to the last that has as many planes as any other."""
    planes = np.moveaxis(is_recorded, time_axis, 0).reshape(is_recorded.shape[time_axis], -1).sum(1)
    return int(np.flatnonzero(planes == planes.max())[-1]) + 1 if planes.any() else 0
