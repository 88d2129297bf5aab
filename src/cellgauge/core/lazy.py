"""An array whose pixels stay in a file until they are asked for."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from cellgauge.core.arrays import Array
from cellgauge.core.limits import check_size

#: Given a rising slice per axis, with start, stop and step, returns those pixels as a new array.
RegionReader = Callable[[tuple[slice, ...]], Array]


@dataclass(frozen=True, eq=False, repr=False)
class LazyArray(NDArrayOperatorsMixin):
    """Slicing and transposing read nothing; anything else reads just the pixels selected.

    dask does the same, but takes longer to import and to schedule than most images take to read.
    """

    _read: RegionReader
    dtype: np.dtype[Any]
    #: What is selected along each axis of the file, and which of those axes remain, in order.
    _selection: tuple[range, ...]
    _axes: tuple[int, ...]

    @classmethod
    def of(cls, read: RegionReader, shape: Sequence[int], dtype: DTypeLike) -> Self:
        """Return the whole array behind a reader."""
        return cls(read, np.dtype(dtype), tuple(map(range, shape)), tuple(range(len(shape))))

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(len(self._selection[axis]) for axis in self._axes)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._axes)

    @property
    def size(self) -> int:
        """The number of pixels."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The memory that the pixels would take."""
        return self.size * self.dtype.itemsize

    def transpose(self, *axes: Any) -> Self:
        """Reorder the axes, as NumPy does."""
        order = axes[0] if len(axes) == 1 else axes or None
        order = range(self.ndim)[::-1] if order is None else order
        return replace(self, _axes=tuple(self._axes[axis] for axis in order))

    def __getitem__(self, index: Any) -> Any:
        items = list(index) if isinstance(index, tuple) else [index]
        if any(item is ... for item in items):
            at = next(at for at, item in enumerate(items) if item is ...)
            items[at : at + 1] = [slice(None)] * (self.ndim - len(items) + 1)
        if len(items) > self.ndim or not all(map(_is_basic, items)):
            return np.asarray(self)[index]
        selection, axes = list(self._selection), list(self._axes)
        for axis, item in zip(self._axes, items, strict=False):
            if isinstance(item, slice):
                selection[axis] = selection[axis][item]
            else:
                at = selection[axis][operator.index(item)]
                selection[axis] = range(at, at + 1)
                axes.remove(axis)
        view = replace(self, _selection=tuple(selection), _axes=tuple(axes))
        return view if axes else np.asarray(view)[()]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if not self.size:
            return np.empty(self.shape, dtype or self.dtype)
        check_size(self.shape)
        rising = (side if side.step > 0 else side[::-1] for side in self._selection)
        pixels = self._read(tuple(slice(side[0], side[-1] + 1, side.step) for side in rising))
        pixels = pixels[tuple(slice(None, None, np.sign(side.step)) for side in self._selection)]
        dropped = [axis for axis in range(pixels.ndim) if axis not in self._axes]
        return np.asarray(pixels.transpose(*dropped, *self._axes).reshape(self.shape), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(np.asarray(self), name)

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__()  # An open file cannot be pickled.

    def __repr__(self) -> str:
        return f"LazyArray(shape={self.shape}, dtype={self.dtype})"


def region_shape(region: tuple[slice, ...]) -> tuple[int, ...]:
    """Return the shape of what a :data:`RegionReader` is asked for."""
    return tuple(len(range(side.start, side.stop, side.step)) for side in region)


def plane_by_plane(
    read_plane: Callable[[tuple[int, ...]], Any], stack_ndim: int, dtype: DTypeLike
) -> RegionReader:
    """Make a reader from one that returns the plane at an index into the leading axes."""

    def read(region: tuple[slice, ...]) -> Array:
        pixels = np.empty(region_shape(region), dtype)
        indices = product(*(range(s.start, s.stop, s.step) for s in region[:stack_ndim]))
        for plane, index in zip(
            pixels.reshape(-1, *pixels.shape[stack_ndim:]), indices, strict=True
        ):
            plane[...] = read_plane(index)[region[stack_ndim:]]
        return pixels

    return read


def _is_basic(item: Any) -> bool:
    return isinstance(item, slice | int | np.integer) and not isinstance(item, bool)
