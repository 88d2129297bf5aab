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
from cellgauge.core.errors import InputError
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

    def as_recorded(self, is_recorded: BoolArray, if_gaps: str | None = None) -> Self:
        """Drop the frames that a time-lapse never reached, and note any other blank plane.

        ``is_recorded`` spans the leading axes. ``if_gaps`` is the error where blanks are a fault.
        """
        if is_recorded.all():
            return self
        if not is_recorded.any():
            raise InputError("The experiment stopped before this position was recorded.")
        data, notes = self.data, self.notes
        if 0 <= (time := self.axes.find("T")) < is_recorded.ndim:
            planes = np.moveaxis(is_recorded, time, 0).reshape(data.shape[time], -1).sum(axis=1)
            frames = int(np.flatnonzero(planes == planes.max())[-1]) + 1
            if frames < len(planes):
                kept = (slice(None),) * time + (slice(frames),)
                data, is_recorded = data[kept], is_recorded[kept]
                notes += (f"The time-lapse stopped after {frames:,} of {len(planes):,} frames.",)
        if blank := np.count_nonzero(~is_recorded):
            if if_gaps:
                raise InputError(if_gaps)
            notes += (f"{blank:,} of its {is_recorded.size:,} planes were not recorded: all 0.",)
        return replace(self, data=data, notes=notes)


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
