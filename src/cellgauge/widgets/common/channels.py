"""An image's channels, whether they lie along an axis of one layer or are layers of their own."""

import re
from dataclasses import dataclass, replace

import numpy as np
from magicgui.widgets import ComboBox
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.image import MAX_UNNAMED_CHANNELS, Channel, Image
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.slicing import LayerPart
from cellgauge.widgets.common.sources import file_header, source_file

_COLOURS = ("red", "green", "blue")
#: How napari's Split Stack names the layers that it makes.
_SPLIT_LAYER = re.compile(r".* layer (\d+)")


@dataclass(frozen=True)
class LayerChannel:
    """One channel of an image in the viewer.

    Attributes
    ----------
    layer, index
        The layer, and the channel's place in it; ``None`` if the layer holds no other.
    name
        What a recipe calls it: its name if that is unique, else its place in the image.
    """

    layer: Layer
    index: int | None
    name: Channel

    @property
    def title(self) -> str:
        """What a menu calls it."""
        return f"channel {self.name}" if str(self.name).isdecimal() else str(self.name)


def channels_of(viewer: ViewerModel, layer: Layer) -> list[LayerChannel]:
    """List a layer's channels, or else the layers that are channels of one image with it."""
    if layer.rgb:
        return [LayerChannel(layer, index, name) for index, name in enumerate(_COLOURS)]
    if (axis := channel_axis(layer)) is not None:
        names = layers.image_of(layer).channel_names
        indices = range(layers.plain_shape(layer)[axis])
        return [LayerChannel(layer, index, _unique_name(names, index)) for index in indices]
    alike = [
        other
        for other in reversed(layers.image_layers(viewer))
        if layers.full_data(other).shape == layers.plain_shape(layer)
    ]
    siblings = [other for other in alike if _origin(other) == _origin(layer)]
    return [
        LayerChannel(other, None, name_in_file(other) or other.name)
        for other in (siblings if len(siblings) > 1 else alike or [layer])
    ]


def is_from_another_file(layer: Layer, other: Layer) -> bool:
    """Tell whether a layer was read from a file, or a position in one, that the other was not."""
    return _origin(layer) not in (None, _origin(other))


def lies_on(viewer: ViewerModel, labels: Layer, image: Layer) -> bool:
    """Tell whether labels may belong to an image: they were not made on another one."""
    parent = layers.parent_image(viewer, labels)
    return parent in (None, image) or (
        _origin(image) is not None and _origin(parent) == _origin(image)
    )


def name_in_file(layer: Layer) -> str | None:
    """Return what a file calls the channel that a layer was taken from, if that is known."""
    whole = layer.metadata.get(layers.IMAGE_KEY) or file_header(layer)
    index = layer.metadata.get(layers.CHANNEL_KEY)
    if index is None and str(whole.axes)[0] == "C" and (split := _SPLIT_LAYER.match(layer.name)):
        index = int(split[1])
    return None if index is None else str(_unique_name(whole.channel_names, index))


def all_channels(viewer: ViewerModel, part: LayerPart) -> Image:
    """Return a part of an Image layer in all channels; only layers of their own are copied."""
    layer, image = part.layer, part.image()
    axis = channel_axis(layer)
    if layer.rgb or (axis is not None and isinstance(part.index[axis], slice)):
        return image
    if axis is not None:
        index = (*part.index[:axis], slice(None), *part.index[axis + 1 :])
        before = sum(isinstance(at, slice) for at in index[:axis])
        axes = f"{part.axes[:before]}C{part.axes[before:]}"
        names = layers.image_of(layer).channel_names
        return replace(image, data=layers.full_data(layer)[index], axes=axes, channel_names=names)
    channels = channels_of(viewer, layer)
    if len(channels) == 1:
        return image
    data = np.stack([replace(part, layer=channel.layer).data for channel in channels])
    names = tuple(str(channel.name) for channel in channels)
    return replace(image, data=data, axes=f"C{part.axes}", channel_names=names)


def channel_axis(layer: Layer) -> int | None:
    """Return the axis of a layer that holds its channels, if one does."""
    if _has_channels_last(layer):
        return layer.ndim - 1
    return axis if (axis := layers.leading_axes(layer).find("C")) >= 0 else None


def put_channels_on_a_slider(viewer: ViewerModel, layer: Layer) -> None:
    """Move a last axis of channels in front of the rows, as napari needs to show a plane."""
    if not _has_channels_last(layer):
        return
    image, in_view = layers.image_of(layer), layers.point_in_view(viewer, layer)
    order = [*range(layer.ndim - 3), -1, -3, -2]
    axes = image.axes and "".join(image.axes[axis] for axis in order)
    data = np.transpose(image.data, order)
    layer.metadata[layers.IMAGE_KEY] = replace(image, data=data, axes=axes)
    layer.data = data
    for name in ("scale", "translate", "units", "axis_labels"):
        setattr(layer, name, [getattr(layer, name)[axis] for axis in order])
    viewer.dims.order = tuple(range(viewer.dims.ndim))
    layers.move_slider(viewer, layer, layer.ndim - 3, in_view[-1])
    viewer.reset_view()


class ChannelChoice(ComboBox):
    """Lists a layer's channels, follows napari's slider, and hides when there is only one.

    An RGB layer starts on ``None``, which takes the only channel with signal or else asks.
    """

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._layer: Layer | None = None
        super().__init__(label="Channel", tooltip="The channel to segment.", choices=self._list)
        self.changed.connect(self._move_slider)

    def show_layer(self, layer: Layer | None) -> None:
        """List this layer's channels."""
        self._layer = layer
        with self.changed.blocked():
            self.reset_choices()
            self.native.setCurrentIndex(0)
        self.visible = len(self.choices) > 1
        self.follow_slider()

    def follow_slider(self, event: object = None) -> None:
        """Choose the channel in view."""
        layer = self._layer
        if layer in self._viewer.layers and (axis := channel_axis(layer)) is not None:
            with self.changed.blocked():
                self.value = layers.point_in_view(self._viewer, layer)[axis]

    def _list(self, _: object) -> list[tuple[str, int | None]]:
        layer = self._layer
        if layer is not None and layer.rgb:
            colours = [(name.title(), index) for index, name in enumerate(_COLOURS)]
            return [("The one with signal", None), *colours]
        if layer is None or channel_axis(layer) is None:
            return []
        return [
            (
                f"{each.index} {each.name}" if each.name != each.index else str(each.index),
                each.index,
            )
            for each in channels_of(self._viewer, layer)
        ]

    def _move_slider(self, channel: int | None) -> None:
        if self._layer is not None and channel is not None:
            put_channels_on_a_slider(self._viewer, self._layer)
            if (axis := channel_axis(self._layer)) is not None:
                layers.move_slider(self._viewer, self._layer, axis, channel)


def _has_channels_last(layer: Layer) -> bool:
    if layer.ndim < 3 or layer.rgb or layer.multiscale:
        return False
    if axes := layers.stated_geometry(layer).axes:
        return axes.endswith("YXC")
    *_, rows, _, last = layers.plain_shape(layer)
    return last <= MAX_UNNAMED_CHANNELS < rows


def _unique_name(names: tuple[str, ...], index: int) -> Channel:
    is_unique = index < len(names) and names[index] and names.count(names[index]) == 1
    return names[index] if is_unique else index


def _origin(layer: Layer) -> object:
    whole = layer.metadata.get(layers.IMAGE_KEY)
    return source_file(layer) if whole is None else id(whole)
