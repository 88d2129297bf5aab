"""The Labels layers that hold the dock's results. One that the user edited is never overwritten."""

import math
import zlib
from dataclasses import dataclass, field

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.reference import Reference
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common.layers import (
    OVERLAY_KEY,
    RECIPE_KEY,
    add_labels_on,
    leading_axes,
    remove_layer,
)
from cellgauge.widgets.common.scope import Selection

#: A single plane of a larger stack gets a 2D layer, rather than a stack that is nearly all empty.
_MAX_STACK_PIXELS = 1_000_000_000


@dataclass
class _Result:
    layer: Labels
    key: tuple[object, ...]
    name: str
    method: str = ""
    is_kept: bool = False
    top_id: int = 0
    checksums: dict[str, int] = field(default_factory=dict)

    def is_only_a_preview_of(self, index: tuple[int | slice, ...]) -> bool:
        """Whether the layer holds nothing but this part, from a run that no button started."""
        return not self.is_kept and list(self.checksums) == [str(index)]

    def is_untouched(self, index: tuple[int | slice, ...], shape: tuple[int, ...]) -> bool:
        """Whether the part to be replaced still holds what the dock wrote, under its own name."""
        if self.layer.name != self.name or self.layer.data.shape != shape:
            return False
        part = self.layer.data[index]
        written = self.checksums.get(str(index))
        return not part.any() if written is None else _checksum(part) == written


class ResultLayers:
    """Keeps a layer per image and method, so that trying settings does not pile up layers."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._results: list[_Result] = []
        self._preview: Labels | None = None

    @property
    def shows_preview(self) -> bool:
        """Whether a preview of a region is in the viewer."""
        return self._preview in self._viewer.layers

    def has_result(self, selection: Selection) -> bool:
        """Whether this image has been segmented, and a layer of that is still there."""
        self.forget_removed()
        return any(result.key[0] == selection.key[0] for result in self._results)

    def forget_removed(self) -> None:
        """Let go of layers that the user removed."""
        self._results = [r for r in self._results if r.layer in self._viewer.layers]

    def show(self, selection: Selection, labels: IntArray, recipe: Recipe, keep: bool) -> Labels:
        """Put labels in their method's layer. Without ``keep``, the next method may reuse it."""
        self.remove_preview()
        self.forget_removed()
        shape, index = selection.shape, selection.index
        if math.prod(shape) > _MAX_STACK_PIXELS:
            shape, index = labels.shape, ()
        result = self._reusable(selection, recipe.method, index, shape)
        if str(selection.image.axes).startswith("ZT"):
            labels = labels.swapaxes(0, 1)
        if result and labels.shape != shape and "T" not in leading_axes(selection.layer):
            labels = np.where(labels > 0, labels + result.top_id, 0)  # Planes share no ids.
        data = labels
        if labels.shape != shape:
            data = result.layer.data if result else np.zeros(shape, np.int32)
            data[index] = labels
        if result is None:
            layer = self._add(selection, data, recipe.method)
            self._results.append(result := _Result(layer, selection.key, layer.name, recipe.method))
        else:
            self._replace(result, data, recipe.method)
        result.is_kept |= keep
        result.top_id = max(result.top_id, int(labels.max()))
        result.checksums[str(index)] = _checksum(labels)
        result.layer.metadata = {**result.layer.metadata, RECIPE_KEY: recipe}
        self._hide_results(selection.layer, but=result.layer)
        return result.layer

    def show_preview(self, image: Layer, labels: IntArray, region: Box) -> None:
        """Show a region's labels in a layer of their own, which the next result removes."""
        if self._preview is None or not self.shows_preview:
            options = {"metadata": {OVERLAY_KEY: True}}
            self._preview = add_labels_on(self._viewer, image, labels, "preview", **options)
        corner = np.array([0] * (image.ndim - 2) + [side.start for side in region])
        to_physical = image.affine.inverse
        shift = to_physical(image.data_to_world(corner)) - to_physical(
            image.data_to_world(0 * corner)
        )
        self._preview.data = labels
        self._preview.translate = (image.translate + shift)[-2:]
        self._preview.editable = False
        self._hide_results(image, but=self._preview)

    def remove_preview(self) -> None:
        """Take a region's preview out of the viewer."""
        if self.shows_preview:
            remove_layer(self._viewer, self._preview)
        self._preview = None

    def _add(self, selection: Selection, data: IntArray, name: str) -> Labels:
        """Add a layer with the axes and pixel size, which only the image's file may know."""
        image = selection.image
        axes = str(image.axes).removesuffix("C")
        if len(axes) != data.ndim:
            axes = (leading_axes(selection.layer) + "YX")[-data.ndim :]
        known = None if "?" in axes else axes
        spacing = image.spacing and image.spacing[-3 if "Z" in axes else -2 :]
        labels = Reference(data, axes=known, spacing=spacing, unit=image.unit)
        return add_labels_on(self._viewer, selection.layer, labels, name)

    def _reusable(
        self,
        selection: Selection,
        method: str,
        index: tuple[int | slice, ...],
        shape: tuple[int, ...],
    ) -> _Result | None:
        candidates = [
            result
            for result in reversed(self._results)
            if result.key == selection.key
            and (result.method == method or result.is_only_a_preview_of(index))
            and result.is_untouched(index, shape)
        ]
        return min(candidates, key=lambda result: result.method != method, default=None)

    def _replace(self, result: _Result, data: IntArray, method: str) -> None:
        layer = result.layer
        layer.data = data
        if data.ndim == 2:
            # This clears the history, from which a redo would write the old result's pixels.
            layer.editable = False
            layer.editable = True
        if result.method != method:
            layer.name = result.method = method
            result.name = layer.name

    def _hide_results(self, image: Layer, but: Labels) -> None:
        for result in self._results:
            if result.key[0] == image.unique_id and result.layer is not but:
                result.layer.visible = False
        but.visible = True


def _checksum(labels: IntArray) -> int:
    return zlib.crc32(np.ascontiguousarray(labels).data)
