"""The choice of channel, kept in step with napari's slider."""

import numpy as np
from magicgui.widgets import ComboBox
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.widgets.common.layers import image_of, leading_axes, plane_index


class ChannelChoice(ComboBox):
    """Lists a layer's channels, and hides when there is only one.

    An RGB layer starts on ``None``, which takes the only channel with signal or else asks.
    """

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._layer: Layer | None = None
        self._axis = -1
        super().__init__(label="Channel", tooltip="The channel to segment.", choices=self._list)
        self.changed.connect(self._move_slider)

    def show_layer(self, layer: Layer | None) -> None:
        """List this layer's channels."""
        self._layer = layer
        self._axis = -1 if layer is None else leading_axes(layer).find("C")
        with self.changed.blocked():
            self.reset_choices()
            self.native.setCurrentIndex(0)
        self.visible = len(self.choices) > 1
        self.follow_slider()

    def follow_slider(self, event: object = None) -> None:
        """Choose the channel in view."""
        if self._axis >= 0 and self._layer in self._viewer.layers:
            with self.changed.blocked():
                self.value = plane_index(self._viewer, self._layer)[self._axis]

    def _list(self, _: object) -> list[tuple[str, int | None]]:
        if self._layer is not None and self._layer.rgb:
            return [("The one with signal", None), ("Red", 0), ("Green", 1), ("Blue", 2)]
        if self._layer is None or self._axis < 0:
            return []
        image = image_of(self._layer)
        names = image.channel_names or ("",) * image.shape[self._axis]
        return [(f"{index} {name}".strip(), index) for index, name in enumerate(names)]

    def _move_slider(self, channel: int | None) -> None:
        if self._layer is not None and self._axis >= 0 and channel is not None:
            position = np.zeros(self._layer.ndim)
            position[self._axis] = channel
            axis = self._axis - self._layer.ndim
            self._viewer.dims.set_point(axis, self._layer.data_to_world(position)[axis])
