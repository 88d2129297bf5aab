"""The arrays that the dock scores, cut from its layers at the sliders' position."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels

from cellgauge.core.arrays import Box, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.widgets.common.layers import (
    full_data,
    image_layers,
    leading_axes,
    plain_shape,
    plane_index,
    world_to_data,
)
from cellgauge.widgets.common.slicing import LayerPart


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
class ScoredParts:
    """The parts of the two layers that are scored.

    Attributes
    ----------
    mask, reference
        They have the same shape and axes. Planes that are scored one by one count as T.
    frame
        The time point that is scored, or ``None`` for all.
    """

    mask: LayerPart
    reference: LayerPart
    frame: int | None

    @classmethod
    def of(cls, viewer: ViewerModel, mask: Labels, reference: Labels, scope: Scope | None) -> Self:
        """Slice the layers as the scope asks. A stack beside a picture gives its plane in view."""
        letters = _stack_letters(viewer, mask, reference)
        if scope is Scope.PLANE:
            letters = letters.replace("Z", "T")
        for letter in "Z" if scope is Scope.VOLUME else "TZ":
            if letter not in letters:
                letters = letters.replace("?", letter, 1)
        judged, trusted = (LayerPart.of(viewer, layer, letters) for layer in (mask, reference))
        if judged.shape != trusted.shape:
            raise InputError(
                f"{mask.name} is {format_shape(judged.shape)} but {reference.name} is "
                f"{format_shape(trusted.shape)}; a mask and its reference must have the same shape."
            )
        frame = None
        if "T" in letters and scope is not Scope.SERIES:
            frame = plane_index(viewer, reference)[letters.index("T") - len(letters)]
        return cls(judged, trusted, frame)

    @property
    def anchor(self) -> LayerPart:
        """The part on whose layer overlays sit: the one with fewer axes."""
        return min(self.reference, self.mask, key=lambda part: part.layer.ndim)

    @property
    def in_memory(self) -> bool:
        """Whether reading the layers costs nothing."""
        return all(isinstance(full_data(p.layer), np.ndarray) for p in (self.mask, self.reference))

    def described_reference(self) -> Reference:
        """Return the reference with its facts, and the mask's pixel size if it has none."""
        reference = self.reference.reference()
        sized = reference if reference.spacing else self.mask.reference()
        return replace(reference, spacing=sized.spacing, unit=sized.unit)

    def box_of(self, layer: Labels, box: Box) -> Box | None:
        """Translate a box of either layer into one of the scored arrays, if it touches them."""
        return (self.mask if layer is self.mask.layer else self.reference).box_of(box)

    def to_anchor(self, frame: int, points: np.ndarray) -> np.ndarray:
        """Turn (n, 2 or 3) points of a frame into data coordinates of the anchor."""
        by_axis = dict(zip("ZYX"[-points.shape[1] :], points.T, strict=True), T=frame)
        columns = np.broadcast_arrays(*(by_axis[axis] for axis in self.anchor.axes))
        return self.anchor.to_layer(np.column_stack(columns)).astype(float)

    def from_world(self, viewer: ViewerModel, position: Any) -> tuple[int, tuple[int, ...]]:
        """Return the frame and the pixel of it at a position in the viewer."""
        pixel = self.anchor.from_layer(world_to_data(viewer, self.anchor.layer, position))
        by_axis = dict(zip(self.anchor.axes, pixel, strict=True))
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
