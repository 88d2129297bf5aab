"""The top of the dock: the images and their references."""

from collections.abc import Callable

from magicgui.widgets import CheckBox
from napari.layers import Labels, Layer

from cellgauge.core.errors import InputError
from cellgauge.widgets.common.channels import ChannelChoice
from cellgauge.widgets.common.completeness import PartialSwitch
from cellgauge.widgets.common.controls import form, row
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import image_layers, labels_layers, update_reference
from cellgauge.widgets.common.pairing import clear_pair
from cellgauge.widgets.common.scope import ScopeChoice
from cellgauge.widgets.compare.compared_image import ComparedImage
from cellgauge.widgets.compare.open_pairs import open_pairs


class Choices:
    """Calls ``on_image``, ``on_pixels`` or ``on_labels`` as the user chooses.

    The first is for another Image layer, the second for another channel or part of a stack, and
    the third for any change to the references.
    """

    def __init__(
        self,
        dock: Dock,
        on_image: Callable[[], object],
        on_pixels: Callable[[], object],
        on_labels: Callable[[], object],
    ) -> None:
        self._viewer, self._on_image, self._on_labels = dock.viewer, on_image, on_labels
        self.image = dock.layer_choice("Image", image_layers, "The image to try the methods on.")
        self.channel = ChannelChoice(dock.viewer)
        self.scope = ScopeChoice("How much of the stack to compare on.")
        self.reference = dock.layer_choice(
            "Reference", labels_layers, "The cells that you trust.", nullable=True
        )
        self.partial = PartialSwitch()
        self.every_image = CheckBox(value=True, tooltip="Use every open image with a reference.")
        self.widgets = (
            form(self.image, self.channel, self.scope, self.reference),
            row(self.partial, self.every_image),
        )
        self._chose_none = False
        #: The references that the user has picked, and those that were found, by their image.
        self._picked: dict[Layer, Labels] = {}
        self._found: dict[Layer, Labels] = {}
        #: The references that look partial, and those of which the user has said whether they are.
        self._guessed: set[object] = set()
        self._decided: set[object] = set()
        self.image.changed.connect(self.show_image)
        self.scope.changed.connect(lambda: on_pixels())
        self.channel.changed.connect(lambda: on_pixels())
        self.reference.changed.connect(self._on_reference)
        self.partial.changed.connect(self._on_partial)
        self.every_image.changed.connect(lambda: on_labels())
        dock.follow(dock.viewer.dims.events.point, self.channel.follow_slider)

    def pairs(self, alone: bool = False) -> dict[Layer, Labels | None]:
        """Return the images to compare on, with their references; the chosen one if ``alone``."""
        if self.image.value is None:
            return {}
        others = self._others() if self.every_image.value and not alone else {}
        if others and self.reference.value is None:
            return dict(others)
        pairs = {**others, self.image.value: self.reference.value}
        return {layer: pairs[layer] for layer in self._viewer.layers if layer in pairs}

    def compared(self, layer: Layer | None = None) -> ComparedImage:
        """Return the chosen part of an image, with the sliders where they are now."""
        if (layer := layer or self.image.value) is None:
            raise InputError("Open an image first.")
        return ComparedImage.in_view(self._viewer, layer, self.scope.value, self.channel.value)

    def show_image(self) -> None:
        """Offer the chosen image's channels and scopes, and take its reference."""
        self.channel.show_layer(self.image.value)
        self.scope.show_layer(self.image.value)
        if len(self._found) > 1 or self.image.value in self._found:
            with self.reference.changed.blocked():
                self.reference.value = self._found.get(self.image.value)
        self._show_count()
        self.show_completeness()
        self._on_image()

    def follow_layers(self, masks: list[Labels]) -> None:
        """Pair images with references, and take a layer that is clearly this image's."""
        present = [one for one in labels_layers(self._viewer) if one not in masks]
        known = (open_pairs(self._viewer) | self._picked).items()
        self._found = {a: b for a, b in known if a in self._viewer.layers and b in present}
        if self.reference.value is None and not self._chose_none:
            free = [one for one in present if one not in self._found.values()]
            with self.reference.changed.blocked():
                self.reference.value = self._found.get(self.image.value) or clear_pair(free)[1]
        self._show_count()
        self.show_completeness()

    def show_completeness(self) -> None:
        """Make the switch say what the reference layer does, which other docks can change."""
        self.partial.show_layer(self.reference.value, self.is_guessed_partial(self.reference.value))

    def is_guessed_partial(self, layer: Labels | None) -> bool:
        """Say whether a reference is taken as partial only because it looks so."""
        return layer is not None and layer.unique_id in self._guessed - self._decided

    def guess_partial(self, layer: Labels) -> None:
        """Take a reference as partial, unless the user has said otherwise."""
        self._guessed.add(layer.unique_id)
        self.show_completeness()

    def _others(self) -> dict[Layer, Labels]:
        """Return the other images that have a reference and can be read like the chosen one."""
        chosen = self.image.value
        return {
            image: reference
            for image, reference in self._found.items()
            if chosen not in (None, image)
            and reference is not self.reference.value
            and (image.ndim, image.rgb) == (chosen.ndim, chosen.rgb)
        }

    def _show_count(self) -> None:
        others = len(self._others())
        count = others + (self.reference.value is not None)
        self.every_image.text = f"All {count} images"
        self.every_image.visible = count > 1

    def _on_reference(self, layer: Labels | None) -> None:
        self._chose_none = layer is None and self.reference.native.hasFocus()
        if layer is not None and self.image.value is not None:
            self._picked[self.image.value] = self._found[self.image.value] = layer
        self._show_count()
        self.show_completeness()
        self._on_labels()

    def _on_partial(self, partial: bool) -> None:
        if (layer := self.reference.value) is not None:
            self._decided.add(layer.unique_id)
            # The layer keeps the fact, so that the other docks and saved files agree.
            update_reference(layer, complete=not partial)
            self._on_labels()
