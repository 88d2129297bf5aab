"""Slicing a layer: some of its leading axes whole, and the others where their sliders are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.arrays import Box
from cellgauge.core.image import Image
from cellgauge.core.reference import Reference
from cellgauge.widgets.common.layers import (
    full_data,
    image_of,
    leading_axes,
    plain_shape,
    plane_index,
    reference_of,
)

#: In a scope, the letter of an axis that stays where its slider is.
IN_VIEW = "."


@dataclass(frozen=True)
class LayerPart:
    """A part of a layer.

    Attributes
    ----------
    index
        For each axis of the layer, a slice if the part spans it, else its slider's position.
    axes
        The letters of the axes that the part spans, such as ``"ZYX"``.
    """

    layer: Layer
    index: tuple[int | slice, ...]
    axes: str

    @classmethod
    def of(
        cls, viewer: ViewerModel, layer: Layer, scope: str = "", region: Box | None = None
    ) -> Self:
        """Slice a layer, by default to the plane in view.

        ``scope`` has a letter per leading axis: T or Z to take it whole, any other to stay at its
        slider. It lines up with the layer from the right, as napari lines up layers, and axes that
        it does not reach stay at their sliders. ``region`` is a box of each plane.
        """
        count, shape = layer.ndim - 2, plain_shape(layer)
        letters = (IN_VIEW * count + scope)[len(scope) :]
        leading = (
            slice(0, size) if letter in "TZ" else at
            for letter, at, size in zip(letters, plane_index(viewer, layer), shape, strict=False)
        )
        plane = region or tuple(slice(0, size) for size in shape[-2:])
        return cls(layer, (*leading, *plane), "".join(a for a in letters if a in "TZ") + "YX")

    @classmethod
    def under(cls, viewer: ViewerModel, layer: Layer, axes: str) -> Self:
        """Slice a layer, such as an image, to lie under a part of another that has these axes."""
        own, wanted = leading_axes(layer), list(axes[:-2])
        # The innermost axes are spanned first, and channels last.
        spanned = sorted(range(len(own)), key=lambda a: (own[a] == "C", -a))[: len(wanted)]
        letters = [wanted.pop() if a in spanned else IN_VIEW for a in reversed(range(len(own)))]
        return cls.of(viewer, layer, "".join(reversed(letters)))

    def at(self, positions: Mapping[int, int]) -> Self:
        """Return the same part at other positions of some sliders, by axis from the right."""
        axes = range(-len(self.index), 0)
        index = (positions.get(axis, at) for axis, at in zip(axes, self.index, strict=True))
        return replace(self, index=tuple(index))

    @property
    def shape(self) -> tuple[int, ...]:
        """The part's shape, without the colours of an RGB layer."""
        return tuple(side.stop - side.start for side in self.index if isinstance(side, slice))

    @property
    def data(self) -> Any:
        """The pixels: no copy, still lazy if they were, and the layer's own array if it is all."""
        whole = full_data(self.layer)
        return whole if self.shape == plain_shape(self.layer) else whole[self.index]

    def image(self) -> Image:
        """Return the pixels with their geometry; an RGB layer's colours are its channels."""
        whole = image_of(self.layer)
        if not getattr(self.layer, "rgb", False):
            return replace(whole, data=self.data, axes=self.axes, channel_names=())
        names = ("red", "green", "blue", "alpha")[: whole.shape[-1]]
        return replace(whole, data=self.data, axes=self.axes + "C", channel_names=names)

    def reference(self) -> Reference:
        """Return the part of a Labels layer with its facts, the complete boxes moved to match."""
        whole = reference_of(self.layer)
        complete = whole.complete
        if not isinstance(complete, bool):
            complete = tuple(filter(None, map(self.box_of, complete)))
        picked = tuple(filter(None, map(self.box_of, whole.picked)))
        return replace(whole, data=self.data, complete=complete, picked=picked, axes=self.axes)

    def box_of(self, box: Box) -> Box | None:
        """Return a box of the layer in the part's coordinates, or ``None`` if it lies outside."""
        sides = []
        for side, at in zip(box, self.index, strict=True):
            first, stop = (at, at + 1) if isinstance(at, int) else (at.start, at.stop)
            if side.stop <= first or side.start >= stop:
                return None
            if isinstance(at, slice):
                sides.append(slice(max(side.start, first) - first, min(side.stop, stop) - first))
        return tuple(sides)

    def layer_box(self, box: Box) -> Box:
        """Return a box of the part in the layer's coordinates."""
        firsts = self.to_layer([side.start for side in box])
        lasts = self.to_layer([side.stop - 1 for side in box])
        return tuple(slice(int(a), int(b) + 1) for a, b in zip(firsts, lasts, strict=True))

    def to_layer(self, points: Any) -> np.ndarray:
        """Turn a point of the part, or an (n, axes) array of them, into the layer's coordinates."""
        columns = iter(np.asarray(points).T)
        moved = [next(columns) + at.start if isinstance(at, slice) else at for at in self.index]
        return np.stack(np.broadcast_arrays(*moved), axis=-1)

    def from_layer(self, point: Any) -> tuple[int, ...]:
        """Return the pixel of the part that lies at a point in the layer's coordinates."""
        pairs = zip(np.rint(point).astype(int).tolist(), self.index, strict=True)
        return tuple(at - side.start for at, side in pairs if isinstance(side, slice))
