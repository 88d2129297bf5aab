"""The top of the dock: the image under the cells, the mask, and the layer being edited."""

from napari.layers import Labels

from cellgauge.widgets.common.channels import lies_on
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import image_layers, labels_layers
from cellgauge.widgets.common.pairing import clear_pair


class ReferenceChoices:
    """The three choices of layer. Another image brings its own mask and reference."""

    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self.image = dock.layer_choice("Image", image_layers, "The image to draw on.")
        self.mask = dock.layer_choice(
            "Mask", labels_layers, "The mask to take cells from and to improve.", nullable=True
        )
        self.reference = dock.layer_choice(
            "Reference", labels_layers, "The layer that the tools edit.", nullable=True
        )
        self._picked_mask: Labels | None = None
        self.mask.changed.connect(lambda layer: setattr(self, "_picked_mask", layer))
        self.image.changed.connect(self._follow_image)
        dock.follow_new_images(self.image)

    def choose_clear_layers(self) -> None:
        """Silently fill in what is clear. A mask that the user did not pick yields to a newer."""
        present = list(filter(self._lies_on_image, labels_layers(self._viewer)))
        mask, reference = clear_pair(present, self._picked_mask, self.reference.value)
        with self.mask.changed.blocked(), self.reference.changed.blocked():
            self.reference.value = reference
            if mask is not None or self.mask.value is reference:
                self.mask.value = mask

    def _lies_on_image(self, layer: Labels) -> bool:
        return self.image.value is None or lies_on(self._viewer, layer, self.image.value)

    def _follow_image(self) -> None:
        for choice in (self.mask, self.reference):
            choice.reset_choices()
            if choice.value is not None and not self._lies_on_image(choice.value):
                choice.value = None
        self.choose_clear_layers()
