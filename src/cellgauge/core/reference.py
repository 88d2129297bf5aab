"""Labels that know where they are complete and where each cell came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from cellgauge.core.arrays import Box, IntArray, as_sliceable
from cellgauge.core.errors import InputError
from cellgauge.core.geometry import ArrayWithGeometry
from cellgauge.core.limits import check_size

#: What programs write for "foreground" in 8 and 16 bits.
WHITES = (255, 65535)

OriginKind = Literal["drawn", "traced", "outlined", "copied"]


@dataclass(frozen=True)
class Origin:
    """How a reference cell was made; ``source`` names the mask of a copied one."""

    kind: OriginKind = "drawn"
    source: str = ""


@dataclass(frozen=True, eq=False)
class Reference(ArrayWithGeometry):
    """Labels with their geometry, origins and complete regions. It works as an array too.

    Attributes
    ----------
    data
        A whole-number id per pixel, 0 for background.
    complete
        Where every cell is drawn: everywhere (``True``), nowhere (``False``), or in these boxes,
        which have a slice for each axis of ``data``.
    origins
        How each cell was made, by id. A cell that is not listed was drawn.
    binary
        Whether the ids come from labelling a binary mask, so that touching cells are one object.
    axes, spacing, unit
        As in :class:`~cellgauge.Image`.
    notes
        Sentences for the user on how the source was read, such as outlines that were skipped.
    picked
        Those of the complete boxes that were picked for what they show, not at random, so that
        fair estimates leave them out.
    """

    data: IntArray
    complete: bool | tuple[Box, ...] = True
    origins: Mapping[int, Origin] = field(default_factory=dict)
    binary: bool = False
    axes: str | None = None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    notes: tuple[str, ...] = ()
    picked: tuple[Box, ...] = ()


def roomy_dtype(largest_id: int) -> type[np.integer[Any]]:
    """Return a type with room for many ids above this one, so that new cells never wrap."""
    return np.int32 if largest_id < 2**30 else np.int64 if largest_id < 2**62 else np.uint64


def as_ids(labels: Any, name: str = "The mask") -> IntArray:
    """Return booleans or whole numbers of any dtype as native integers, copying only if needed."""
    labels = as_sliceable(labels, name)
    check_size(labels.shape, name)
    array = np.asarray(labels)
    if array.dtype.kind not in "biuf" or array.ndim < 2:
        raise InputError(f"{name} must be an array of whole numbers with at least two axes.")
    if array.dtype.kind == "b":
        return array.astype(np.uint8)
    if array.dtype.kind == "f":
        if not (np.isfinite(array).all() and np.array_equal(array, np.rint(array))):
            raise InputError(f"{name} holds values that are not whole numbers, so it is no mask.")
        if (largest := float(np.abs(array).max())) >= 2**63:
            raise InputError(f"{name} holds {largest:g}, which is too large to be an id.")
        array = array.astype(np.int32 if largest < 2**31 else np.int64)
    if array.dtype.kind == "i" and array.min() < 0:
        raise InputError(f"{name} holds negative ids; background must be 0 and cells above it.")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
