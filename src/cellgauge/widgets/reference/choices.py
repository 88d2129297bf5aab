"""The top of the dock: the image under the cells, the mask, and the layer being edited."""

from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import image_layers, labels_layers
from cellgauge.widgets.common.pairing import clear_pair


class Choices:
    """The three choices of layer."""

    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self.image = dock.layer_choice("Image", image_layers, "The image to draw on.")
        self.mask = dock.layer_choice(
            "Mask", labels_layers, "The mask to take cells from and to score.", nullable=True
        )
        self.reference = dock.layer_choice(
            "Reference", labels_layers, "The layer that the tools edit.", nullable=True
        )

    def choose_clear_layers(self) -> None:
        """Fill in the mask and the reference where that is clear, without a signal."""
        pair = clear_pair(labels_layers(self._viewer), self.mask.value, self.reference.value)
        with self.mask.changed.blocked(), self.reference.changed.blocked():
            self.mask.value, self.reference.value = pair
