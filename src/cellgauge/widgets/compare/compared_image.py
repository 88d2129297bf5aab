"""The part of the layers that a comparison covers, and the way from it back to the viewer."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import Box, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel
from cellgauge.core.reference import Reference
from cellgauge.recipe.frame import MAX_UNTILED_PIXELS
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import Example, ReadOptions, Source
from cellgauge.widgets.common.channels import all_channels, channel_axis, channels_of, name_in_file
from cellgauge.widgets.common.layers import (
    data_to_world,
    full_data,
    placement,
    plain_shape,
    plane_index,
)
from cellgauge.widgets.common.scope import Selection, select, visible_region
from cellgauge.widgets.common.slicing import LayerPart


@dataclass(frozen=True, eq=False)
class ComparedImage:
    """A selection of an Image layer, and the ``region`` of its planes: all, except on a slide."""

    viewer: ViewerModel
    selection: Selection
    scope: str
    region: Box
    name: str

    @classmethod
    def in_view(
        cls, viewer: ViewerModel, layer: Layer, scope: str, channel: int | None
    ) -> ComparedImage:
        """Cut a layer at the sliders' position, and a slide to what is on screen."""
        selection = select(viewer, layer, scope, channel if layer.rgb else None)
        plane = selection.shape[-2:]
        is_slide = math.prod(plane) > MAX_UNTILED_PIXELS
        region = visible_region(layer) if is_slide else tuple(slice(0, size) for size in plane)
        return cls(viewer, selection, scope, region, layer.name)

    @property
    def layer(self) -> Layer:
        """The Image layer."""
        return self.selection.layer

    @property
    def channel(self) -> Channel | None:
        """What a recipe calls the channel in view, if the image has several."""
        axis = channel_axis(self.layer)
        index = self.selection.channel if axis is None else self.selection.part.index[axis]
        if isinstance(index, int):
            return channels_of(self.viewer, self.layer)[index].name
        return name_in_file(self.layer)

    @property
    def is_cropped(self) -> bool:
        """Whether the region is only part of a plane."""
        return self.shape[-2:] != self.selection.shape[-2:]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of what is compared."""
        stack = self.selection.image.shape[: len(self._stack_axes)]
        return (*stack, *(side.stop - side.start for side in self.region))

    def reader(
        self, reference: Labels | None, masks: Mapping[str, Labels], partial: bool, template: Recipe
    ) -> Callable[[], list[Example]]:
        """Copy the labels as they are now, and return a call that any thread can read them with."""
        part = self.selection.part
        part, channel = (
            replace(part, index=(*part.index[:-2], *self.region)),
            template.outlined_channel,
        )
        image = part.image() if channel is None else all_channels(self.viewer, part)
        if "C" not in str(image.axes) and channel is not None:
            image = replace(image, channel_names=(str(self.channel),))
        cells = (
            self._reference(reference)
            if reference
            else Reference(np.zeros(self.shape, np.uint8), False)
        )
        copies = {name: self._labels(layer) for name, layer in masks.items()}
        source = Source(self.name, image, cells, copies)
        return lambda: list(source.examples(ReadOptions(partial, channel=channel)))

    def checksum(self, layer: Labels) -> int:
        """Return a number that changes when the compared part of a layer is edited."""
        if not isinstance(data := full_data(layer), np.ndarray):
            return id(data)
        return zlib.crc32(np.ascontiguousarray(self._part(layer).data).data)

    def position(self) -> dict[str, int]:
        """Return where the sliders are along the compared T and Z axes."""
        at = plane_index(self.viewer, self.layer)
        return {axis: at[self.scope.index(axis)] for axis in self._stack_axes}

    def point_in(self, layer: Layer, point: Mapping[str, float]) -> list[float]:
        """Turn a point, given by its axes' letters, into a layer's own coordinates."""
        part = LayerPart.of(self.viewer, layer, self.scope, self.region)
        return list(part.to_layer([point.get(axis, 0) for axis in part.axes]))

    def to_world(self, point: Mapping[str, float]) -> Any:
        """Turn such a point into the viewer's coordinates."""
        return data_to_world(self.viewer, self.layer, self.point_in(self.layer, point))

    def placement(self) -> dict[str, Any]:
        """Return the arguments that put a 2D layer of the region exactly on the image."""
        options, corner = placement(self.layer, 2), [side.start for side in self.region]
        shift = options["rotate"] @ options["shear"] @ (options["scale"] * corner)
        return options | {"translate": options["translate"] + shift}

    @property
    def _stack_axes(self) -> str:
        return str(self.selection.image.axes).partition("Y")[0]

    def _part(self, layer: Labels) -> LayerPart:
        """Slice a layer like the image. One of another size keeps that size, and is refused."""
        fits = plain_shape(layer)[-2:] == self.selection.shape[-2:]
        return LayerPart.of(self.viewer, layer, self.scope, self.region if fits else None)

    def _labels(self, layer: Labels) -> Any:
        data = self._part(layer).data
        return data.copy() if isinstance(data, np.ndarray) else data

    def _reference(self, layer: Labels) -> Reference:
        if (part := self._part(layer)).shape != self.shape:
            raise InputError(
                f"The reference {layer.name} is {format_shape(plain_shape(layer))} but "
                f"{self.layer.name} is {format_shape(self.selection.shape)}; they must cover the "
                "same pixels."
            )
        return replace(part.reference(), data=self._labels(layer), axes=None, spacing=None)
