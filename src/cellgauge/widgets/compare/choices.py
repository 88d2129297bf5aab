"""The top of the dock: the image, the reference, and other tools' masks."""

from collections.abc import Callable

from magicgui.widgets import PushButton
from napari.layers import Labels
from qtpy.QtWidgets import QMenu

from cellgauge.core.errors import InputError
from cellgauge.widgets.common.channels import ChannelChoice
from cellgauge.widgets.common.completeness import PartialSwitch
from cellgauge.widgets.common.controls import form, row
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import (
    image_layers,
    labels_layers,
    update_reference,
)
from cellgauge.widgets.common.pairing import clear_pair
from cellgauge.widgets.common.scope import ScopeChoice
from cellgauge.widgets.compare.field import ComparedImage


class Choices:
    """Calls ``on_image`` when other pixels are chosen, and ``on_labels`` for other labels."""

    def __init__(
        self, dock: Dock, on_image: Callable[[], object], on_labels: Callable[[], object]
    ) -> None:
        self._viewer, self._on_image, self._on_labels = dock.viewer, on_image, on_labels
        self.image = dock.layer_choice("Image", image_layers, "The image to try the methods on.")
        self.channel = ChannelChoice(dock.viewer)
        self.scope = ScopeChoice("How much of the stack to compare on.")
        self.reference = dock.layer_choice(
            "Reference", labels_layers, "The cells that you trust.", nullable=True
        )
        self.partial = PartialSwitch()
        self.mask_button = PushButton(text="Add masks", tooltip="Rank any Labels layer too.")
        self.mask_button.max_width = 100
        self.masks: list[Labels] = []
        self._menu = QMenu(self.mask_button.native)
        self._menu.aboutToShow.connect(self._list_masks)
        self.mask_button.native.setMenu(self._menu)
        self.widgets = (
            form(self.image, self.channel, self.scope, self.reference),
            row(self.partial, self.mask_button),
        )
        self._chose_none = False
        #: The references that look partial, and those of which the user has said whether they are.
        self._guessed: set[object] = set()
        self._decided: set[object] = set()
        self.image.changed.connect(self.show_image)
        self.scope.changed.connect(lambda: on_image())
        self.channel.changed.connect(lambda: on_image())
        self.reference.changed.connect(self._on_reference)
        self.partial.changed.connect(self._on_partial)
        dock.follow(dock.viewer.dims.events.point, self.channel.follow_slider)

    def field(self) -> ComparedImage:
        """Return what is chosen, with the sliders where they are now."""
        if self.image.value is None:
            raise InputError("Open an image first.")
        return ComparedImage.in_view(
            self._viewer, self.image.value, self.scope.value, self.channel.value
        )

    def show_image(self) -> None:
        """Offer the chosen image's channels and scopes."""
        self.channel.show_layer(self.image.value)
        self.scope.show_layer(self.image.value)
        self._on_image()

    def follow_layers(self) -> None:
        """Take a layer that is clearly the reference, and forget masks that are gone."""
        present = labels_layers(self._viewer)
        self.masks = [layer for layer in self.masks if layer in present]
        if self.reference.value is None and not self._chose_none:
            with self.reference.changed.blocked():
                self.reference.value = clear_pair(
                    [one for one in present if one not in self.masks]
                )[1]
        self.show_completeness()

    def show_completeness(self) -> None:
        """Make the switch say what the reference layer does, which other docks can change."""
        self.partial.show_layer(self.reference.value, self.is_guessed_partial)

    @property
    def is_guessed_partial(self) -> bool:
        """Whether the switch is on only because the reference looks partial."""
        layer = self.reference.value
        return layer is not None and layer.unique_id in self._guessed - self._decided

    def guess_partial(self) -> None:
        """Take the reference as partial, unless the user has said otherwise."""
        if self.reference.value is not None:
            self._guessed.add(self.reference.value.unique_id)
            self.show_completeness()

    def toggle_mask(self, layer: Labels) -> None:
        """Let a Labels layer join the comparison, or leave it."""
        others = [other for other in self.masks if other is not layer]
        self.masks = others if layer in self.masks else [*others, layer]
        self._on_labels()

    def _list_masks(self) -> None:
        self._menu.clear()
        for layer in labels_layers(self._viewer):
            if layer is not self.reference.value:
                action = self._menu.addAction(layer.name.replace("&", "&&"))
                action.setCheckable(True)
                action.setChecked(layer in self.masks)
                action.triggered.connect(lambda _=False, layer=layer: self.toggle_mask(layer))
        if self._menu.isEmpty():
            self._menu.addAction("Open another tool's masks as a Labels layer").setEnabled(False)

    def _on_reference(self, layer: Labels | None) -> None:
        self._chose_none = layer is None and self.reference.native.hasFocus()
        self.masks = [other for other in self.masks if other is not layer]
        self.show_completeness()
        self._on_labels()

    def _on_partial(self, partial: bool) -> None:
        if (layer := self.reference.value) is not None:
            self._decided.add(layer.unique_id)
            # The layer keeps the fact, so that the other docks and saved files agree.
            update_reference(layer, complete=not partial)
            self._on_labels()
