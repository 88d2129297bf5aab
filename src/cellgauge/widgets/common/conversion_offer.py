"""The offer to turn a picture of labels into a Labels layer."""

from pathlib import Path

from magicgui.widgets import Container
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.errors import InputError
from cellgauge.io.labels import read_labels
from cellgauge.widgets.common.controls import Message, button, row
from cellgauge.widgets.common.layers import add_labels_on, image_layers, plain_shape, remove_layer
from cellgauge.widgets.common.mislabelled_layers import keep_as_image, looks_like_labels
from cellgauge.widgets.common.sources import FILE_KEY


class ConversionOffer(Container):
    """Names the topmost Image layer that looks like labels, and hides while there is none."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self.message = Message(bold=True)
        buttons = row(
            button("Use as labels", "Read its file as a Labels layer.", self.convert, main=True),
            button("It is an image", "Leave it as it is.", self.dismiss),
        )
        super().__init__(widgets=[self.message, buttons], labels=False)
        self.margins = (0, 0, 0, 8)

    @property
    def layer(self) -> Layer | None:
        """The layer on offer."""
        return next(filter(looks_like_labels, image_layers(self._viewer)), None)

    def refresh(self) -> None:
        """Look through the layers again."""
        layer = self.layer
        self.visible = layer is not None
        self.message.say(
            f"{layer.name} opened as an image, but looks like labels." if layer else ""
        )

    def convert(self) -> None:
        """Replace the layer with its file's labels, which keeps ids that a palette hid."""
        if (layer := self.layer) is None:
            return
        try:
            labels = read_labels(Path(layer.source.path), plain_shape(layer))
        except InputError as error:
            self.message.complain(str(error))
            return
        remove_layer(self._viewer, layer)
        add_labels_on(
            self._viewer, layer, labels, layer.name, metadata={FILE_KEY: layer.source.path}
        )

    def dismiss(self) -> None:
        """Stop asking about the layer."""
        if (layer := self.layer) is not None:
            keep_as_image(layer)
        self.refresh()
