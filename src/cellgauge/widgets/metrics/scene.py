"""The arrays that the dock scores, cut from its layers at the sliders' position."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import Box, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.widgets.common.layers import (
    full_data,
    image_layers,
    leading_axes,
    plain_shape,
    plane_index,
    reference_of,
)
from cellgauge.widgets.common.scope import box_in_part, complete_within

#: For each axis of a layer, a slice if it is scored, else the position of its slider.
Index = tuple[int | slice, ...]
_ALL = slice(None)


class Scope(Enum):
    """How much of a stack is scored."""

    VOLUME = "The volume, in 3D"
    FRAME = "The frame in view"
    PLANE = "The plane in view"
    SERIES = "All frames"


def scopes(viewer: ViewerModel, mask: Labels, reference: Labels) -> list[Scope]:
    """List the ways in which two layers can be scored, the default first; none for pictures."""
    letters = _stack_letters(viewer, mask, reference).replace("C", "")
    if "T" in letters or len(letters) > 1:
        return [Scope.FRAME, Scope.SERIES]
    by_letter = {"Z": [Scope.VOLUME, Scope.PLANE], "?": [Scope.VOLUME, Scope.FRAME, Scope.SERIES]}
    return by_letter.get(letters, [])


@dataclass(frozen=True)
class Scene:
    """Two layers, and the part of each that is scored.

    Attributes
    ----------
    axes
        Those of the scored arrays. Planes that are scored one by one count as T.
    frame
        The time point that is scored, or ``None`` for all.
    """

    mask: Labels
    reference: Labels
    axes: str
    frame: int | None
    indexes: dict[Labels, Index]

    @classmethod
    def of(cls, viewer: ViewerModel, mask: Labels, reference: Labels, scope: Scope | None) -> Scene:
        """Cut the layers as the scope asks. A stack beside a picture gives its plane in view."""
        letters = _stack_letters(viewer, mask, reference)
        if scope is Scope.PLANE:
            letters = letters.replace("Z", "T")
        for letter in "Z" if scope is Scope.VOLUME else "TZ":
            if letter not in letters:
                letters = letters.replace("?", letter, 1)
        letters = letters.replace("?", "C")
        indexes = {layer: _index(viewer, layer, letters) for layer in (mask, reference)}
        shapes = [_scored_shape(layer, indexes[layer]) for layer in (mask, reference)]
        if shapes[0] != shapes[1]:
            raise InputError(
                f"{mask.name} is {format_shape(shapes[0])} but {reference.name} is "
                f"{format_shape(shapes[1])}; a mask and its reference must have the same shape."
            )
        frame = None
        if "T" in letters and scope is not Scope.SERIES:
            frame = plane_index(viewer, reference)[letters.index("T") - len(letters)]
        return cls(mask, reference, letters.replace("C", "") + "YX", frame, indexes)

    @property
    def anchor(self) -> Labels:
        """The layer on which overlays sit: the one with fewer axes."""
        return min(self.reference, self.mask, key=lambda layer: layer.ndim)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the scored arrays."""
        return _scored_shape(self.mask, self.indexes[self.mask])

    @property
    def in_memory(self) -> bool:
        """Whether reading the layers costs nothing."""
        return all(isinstance(full_data(layer), np.ndarray) for layer in self.indexes)

    def array(self, layer: Labels) -> Any:
        """Return the scored part of the mask or the reference, without copying it."""
        return _cut(full_data(layer), self.indexes[layer])

    def described_reference(self) -> Reference:
        """Return the scored part of the reference with its facts."""
        whole, index = reference_of(self.reference), self.indexes[self.reference]
        complete = complete_within(whole, index)
        sized = whole if whole.spacing else reference_of(self.mask)
        facts: dict[str, Any] = {"axes": self.axes, "spacing": sized.spacing, "unit": sized.unit}
        return replace(whole, data=self.array(self.reference), complete=complete, **facts)

    def box_of(self, layer: Labels, box: Box) -> Box | None:
        """Translate a box of a layer into one of the scored arrays, if it touches them."""
        return box_in_part(box, self.indexes[layer])

    def under(self, viewer: ViewerModel, layer: Layer) -> Any:
        """Return the part of another layer, such as the image, that lies under the scored part."""
        return _cut(full_data(layer), self.index_under(viewer, layer))

    def index_under(self, viewer: ViewerModel, layer: Layer) -> Index:
        """Return the index that :meth:`under` cuts by."""
        own = leading_axes(layer)
        spare = layer.ndim - len(self.axes)
        # Channels are the first to go, then the outermost axes.
        fixed = sorted(range(len(own)), key=lambda axis: own[axis] != "C")[: max(spare, 0)]
        in_view = plane_index(viewer, layer)
        return tuple(at if axis in fixed else _ALL for axis, at in enumerate(in_view))

    def to_anchor(self, frame: int, points: np.ndarray) -> np.ndarray:
        """Turn (n, 2 or 3) points of a frame into data coordinates of the anchor."""
        by_axis = dict(zip("ZYX"[-points.shape[1] :], points.T, strict=True), T=frame)
        scored = iter(by_axis[axis] for axis in self.axes)
        columns: list[Any] = [
            next(scored) if at == _ALL else at for at in self.indexes[self.anchor]
        ]
        return np.column_stack(np.broadcast_arrays(*columns)).astype(float)

    def from_world(self, position: Any) -> tuple[int, tuple[int, ...]]:
        """Return the frame and the pixel of it at a position in the viewer."""
        data = np.rint(self.anchor.world_to_data(position)).astype(int).tolist()
        scored = (
            at for at, side in zip(data, self.indexes[self.anchor], strict=True) if side == _ALL
        )
        by_axis = dict(zip(self.axes, scored, strict=True))
        return by_axis.get("T", 0), tuple(by_axis[axis] for axis in "ZYX" if axis in by_axis)


def _stack_letters(viewer: ViewerModel, mask: Labels, reference: Labels) -> str:
    """Name the leading axes that both layers have, as they or an image of their shape do."""
    count = min(mask.ndim, reference.ndim) - 2
    letters, shape = ["?"] * count, full_data(reference).shape[-count - 2 :]
    for layer in (reference, mask, *image_layers(viewer)) if count else ():
        if plain_shape(layer)[-count - 2 :] == shape:
            for axis, letter in enumerate(leading_axes(layer, guess_channels=False)[-count:]):
                if letters[axis] == "?" and letter not in letters:
                    letters[axis] = letter
    return "".join(letters)


def _index(viewer: ViewerModel, layer: Labels, letters: str) -> Index:
    own = letters.rjust(layer.ndim - 2, "C")
    in_view = plane_index(viewer, layer) if "C" in own else (0,) * len(own)
    return (
        *(at if axis == "C" else _ALL for axis, at in zip(own, in_view, strict=True)),
        _ALL,
        _ALL,
    )


def _scored_shape(layer: Labels, index: Index) -> tuple[int, ...]:
    return tuple(size for size, at in zip(full_data(layer).shape, index, strict=True) if at == _ALL)


def _cut(data: Any, index: Index) -> Any:
    return data if all(at == _ALL for at in index) else data[index]
