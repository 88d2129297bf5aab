"""Array types, and the base of values that also work as arrays."""

import math
import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from cellgauge.core.errors import InputError

Array = NDArray[Any]
BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]

#: One slice per axis, each with its start and stop given.
Box = tuple[slice, ...]


def grow_box(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    """Widen a box on every side, as far as ``shape`` allows."""
    return tuple(
        slice(max(side.start - margin, 0), min(side.stop + margin, size))
        for side, size in zip(box, shape, strict=True)
    )


def box_within(box: Box, outer: Box) -> Box:
    """Return a box's place inside another that holds it."""
    return tuple(
        slice(side.start - around.start, side.stop - around.start)
        for side, around in zip(box, outer, strict=True)
    )


def as_sliceable(source: Any, name: str) -> Any:
    """Return an array that is still lazy if the source is; of a pyramid, its full resolution."""
    if isinstance(source, str | os.PathLike):
        raise InputError(f"{name} must be an array; open a file with read_image or read_labels.")
    if hasattr(source, "as_layer_data_tuple"):
        raise InputError(f"{name} must be an array; give a napari layer's data.")
    if isinstance(source, Sequence) and _is_pyramid(source):
        return source[0]
    if isinstance(getattr(source, "dtype", None), np.dtype):
        return source
    try:
        return np.asarray(source)
    except ValueError:
        raise InputError(f"{name} must be an array, but its parts differ in size.") from None


def _is_pyramid(levels: Sequence[Any]) -> bool:
    shapes = [getattr(level, "shape", ()) for level in levels]
    return len(shapes) > 1 and all(
        len(fine) == len(coarse) > 1 and 2 * math.prod(coarse) <= math.prod(fine)
        for fine, coarse in pairwise(shapes)
    )


def format_shape(shape: tuple[int, ...]) -> str:
    """Write a shape as users read it, such as ``512×256``."""
    return "×".join(map(str, shape))


class ArrayValue(NDArrayOperatorsMixin):
    """An array with metadata. Slices and arithmetic give plain arrays.

    An ``ndarray`` subclass would carry the metadata into slices, where it no longer holds.
    """

    data: Any

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the data."""
        return tuple(self.data.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the data."""
        return np.dtype(self.data.dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __contains__(self, value: Any) -> bool:
        return value in np.asarray(self)

    def __getitem__(self, index: Any) -> Any:
        part = self.data[_unwrap(index)]
        # A slice of a LazyArray is still lazy.
        return np.asarray(part) if isinstance(part, NDArrayOperatorsMixin) else part

    def __setitem__(self, index: Any, values: Any) -> None:
        self.data[_unwrap(index)] = values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.data, dtype=dtype, copy=copy or None)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """What Pillow asks for. Lazy data has none, and goes through ``__array__``."""
        return self.data.__array_interface__ | {"strides": self.data.strides}

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if "out" in kwargs:
            kwargs["out"] = tuple(map(_unwrap, kwargs["out"]))
        return getattr(ufunc, method)(*map(_unwrap, inputs), **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "data" or not hasattr(np.ndarray, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(np.asarray(self), name)


def _unwrap(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, ArrayValue) else value
