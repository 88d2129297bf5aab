"""The Labels layers that hold the dock's results. One that the user edited is never overwritten."""

import math
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.reference import Reference
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common.layers import (
    BEFORE_KEY,
    NUCLEI_KEY,
    OVERLAY_KEY,
    RECIPE_KEY,
    REFERENCE_KEY,
    SPACING_KEY,
    add_labels_on,
    full_data,
    is_learned,
    keeping_selection,
    leading_axes,
    reference_facts,
    remove_layer,
)
from cellgauge.widgets.common.scope import Selection

#: A single plane of a larger stack gets a 2D layer, rather than a stack that is nearly all empty.
_MAX_STACK_PIXELS = 1_000_000_000


@dataclass(eq=False)
class _Result:
    layer: Labels
    key: tuple[object, ...]
    name: str
    method: str = ""
    is_kept: bool = False
    is_current: bool = True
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

    def latest(self, image: Layer | None) -> Labels | None:
        """Return the mask of an image that was made last, if it is still there."""
        self.forget_removed()
        own = [] if image is None else self._made_on(image)
        return next((result.layer for result in reversed(own) if result.is_current), None)

    def outdate(self, image: Layer) -> None:
        """Note that an Image layer now holds other pixels than its masks were made from."""
        for result in self._made_on(image):
            result.is_current = False

    def forget_removed(self) -> None:
        """Let go of layers that the user removed."""
        self._results = [r for r in self._results if r.layer in self._viewer.layers]

    def show(
        self, selection: Selection, result: Segmentation, recipe: Recipe, keep: bool
    ) -> Labels:
        """Show a result in its method's layer, or whole cells in "nuclei" and "cells".

        Without ``keep``, the next method may reuse the layer. The mask's layer is returned.
        """
        if recipe.nuclei is None:
            mask = self._show(selection, result.labels, recipe, recipe.method, keep)
            self._hide_results(selection.layer, but=[mask])
            return mask
        parts = {"nuclei": result.nuclei, "cells": result.labels}
        # Each has a layer of its own, whichever channel is in view.
        *nuclei, mask = (
            self._show(replace(selection, key=(*selection.key[:2], name)), ids, recipe, name, keep)
            for name, ids in parts.items()
            if ids is not None
        )
        for layer in nuclei:
            # The recipe's result is the cells, and its nuclei show within them as lines.
            layer.metadata.pop(RECIPE_KEY)
            layer.contour, layer.opacity = 1, 1
            mask.metadata = {**mask.metadata, NUCLEI_KEY: layer.name}
        self._hide_results(selection.layer, but=[*nuclei, mask])
        return mask

    def show_instead(
        self, old: Labels | None, selection: Selection, result: Segmentation, recipe: Recipe
    ) -> Labels:
        """Show a result in place of a mask, and leave the selection and visibility as they are."""
        if old is None or old not in self._viewer.layers:
            with keeping_selection(self._viewer):
                return self.show(selection, result, recipe, keep=True)
        before = (
            old.metadata[BEFORE_KEY] if BEFORE_KEY in old.metadata else np.array(full_data(old))
        )
        is_visible = old.visible
        with keeping_selection(self._viewer):
            mask = self.show(selection, result, recipe, keep=True)
        old.visible = False
        mask.visible = is_visible
        if is_learned(mask) and before.shape == mask.data.shape:
            mask.metadata = {**mask.metadata, BEFORE_KEY: before}
        return mask

    def _show(
        self, selection: Selection, labels: IntArray, recipe: Recipe, name: str, keep: bool
    ) -> Labels:
        self.remove_preview()
        self.forget_removed()
        shape, index = selection.shape, selection.index
        if math.prod(shape) > _MAX_STACK_PIXELS:
            shape, index = labels.shape, ()
        result = self._reusable(selection, name, index, shape)
        if str(selection.image.axes).startswith("ZT"):
            labels = labels.swapaxes(0, 1)
        if result and labels.shape != shape and "T" not in leading_axes(selection.layer):
            labels = np.where(labels > 0, labels + result.top_id, 0)  # Planes share no ids.
        data = labels
        if labels.shape != shape:
            data = result.layer.data if result else np.zeros(shape, np.int32)
            data[index] = labels
        if result is None:
            layer = add_labels_on(self._viewer, selection.layer, data, name)
            result = _Result(layer, selection.key, layer.name, name)
        else:
            self._results.remove(result)
            self._replace(result, data, name)
        self._results.append(result)
        result.is_kept, result.is_current = result.is_kept or keep, True
        result.top_id = max(result.top_id, int(labels.max()))
        result.checksums[str(index)] = _checksum(labels)
        metadata = {**result.layer.metadata, RECIPE_KEY: recipe, **_geometry(selection, data)}
        if recipe.model is recipe.cell_model is None:
            metadata.pop(BEFORE_KEY, None)
        result.layer.metadata = metadata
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
        self._hide_results(image, but=[self._preview])

    def remove_preview(self) -> None:
        """Take a region's preview out of the viewer."""
        if self.shows_preview:
            remove_layer(self._viewer, self._preview)
        self._preview = None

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
            layer._reset_history()  # Or a redo would write the old result's pixels.
        if result.method != method:
            layer.name = result.method = method
            result.name = layer.name

    def _made_on(self, image: Layer) -> list[_Result]:
        return [result for result in self._results if result.key[0] == image.unique_id]

    def _hide_results(self, image: Layer, but: list[Labels]) -> None:
        others = (result.layer for result in self._made_on(image))
        for layer in {*others, *but}:
            if layer.visible != (layer in but):  # Setting it redraws the layer.
                layer.visible = layer in but


def _geometry(selection: Selection, data: IntArray) -> dict[str, Any]:
    """Return the metadata that gives a mask the axes and pixel size of its image."""
    image = selection.image
    axes = str(image.axes).removesuffix("C")
    if len(axes) != data.ndim:
        axes = (leading_axes(selection.layer) + "YX")[-data.ndim :]
    spacing = image.spacing and image.spacing[-3 if "Z" in axes else -2 :]
    facts = Reference(data, axes=None if "?" in axes else axes, spacing=spacing, unit=image.unit)
    return {
        REFERENCE_KEY: reference_facts(facts),
        SPACING_KEY: selection.layer.metadata.get(SPACING_KEY),
    }


def _checksum(labels: IntArray) -> int:
    return zlib.crc32(np.ascontiguousarray(labels).data)
