"""Array types, and the base of values that also work as arrays."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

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


def format_shape(shape: tuple[int, ...]) -> str:
    """Write a shape as users read it, such as ``512×256``."""
    return "×".join(map(str, shape))


class ArrayValue(NDArrayOperatorsMixin):
    """An array with facts attached. Slices and arithmetic give plain arrays.

    An ``ndarray`` subclass would carry the facts into slices, where they no longer hold.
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

    def __getitem__(self, index: Any) -> Any:
        return self.data[_unwrap(index)]

    def __setitem__(self, index: Any, values: Any) -> None:
        self.data[_unwrap(index)] = values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.data, dtype=dtype, copy=copy or None)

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
