"""The top of the dock: which pixels a recipe reads."""

from dataclasses import replace
from typing import Any

from napari.layers import Layer
from psygnal import Signal

from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.channels import ChannelChoice, channels_of, name_in_file
from cellgauge.widgets.common.controls import form
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.scope import ScopeChoice, Selection, select
from cellgauge.widgets.common.slicing import IN_VIEW


class SegmentInputs:
    """The image, its channel, and how much of a stack to work on."""

    changed = Signal()

    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self.image = dock.layer_choice("Image", layers.image_layers, "The image to segment.")
        self.channel = ChannelChoice(dock.viewer)
        self.scope: Any = ScopeChoice("How much of the stack to segment.")
        self.widget = form(self.image, self.channel, self.scope)
        #: The channel that was last chosen, which the next image starts on if it has it.
        self._wanted: Channel | None = None
        self.image.changed.connect(self.show_image)
        self.channel.changed.connect(self._remember)
        self.scope.changed.connect(self._remember)
        dock.follow_new_images(self.image)
        dock.follow(dock.viewer.dims.events.point, self._follow_slider)

    def show_image(self) -> None:
        """Offer the chosen image's channels and scopes."""
        layer = self.image.value
        self.channel.show_layer(layer)
        self.scope.show_layer(layer)
        if self.channel.choices:
            self._choose_channel(self._wanted)
        self._remember()

    def written_into(self, recipe: Recipe) -> Recipe:
        """Return the recipe with the channel on show."""
        return replace(recipe, channel=self._wanted if self.image.value is None else self._name())

    def show_recipe(self, recipe: Recipe) -> str:
        """Choose a recipe's channel, and return a sentence if the image lacks it."""
        self._wanted = recipe.channel
        if self.image.value is None or self._choose_channel(recipe.channel):
            return ""
        return f"This image has no channel {recipe.channel}, so the one on show takes its place."

    def select(self, scope: str | None = None) -> Selection:
        """Return the chosen part of the image, or the part that another scope covers."""
        layer = self.image.value
        if layer is None:
            raise InputError("Open an image first.")
        scope = self.scope.value if scope is None else scope
        return select(self._viewer, layer, scope, self.channel.value if layer.rgb else None)

    def select_under(self, mask: Layer) -> Selection | None:
        """Return the most of the image that a mask's axes can cover."""
        if self.image.value is None:
            return None
        spans = {
            letters: len(letters.replace(IN_VIEW, ""))
            for letters in (self.scope.value, *self.scope.choices)
        }
        fitting = [letters for letters, span in spans.items() if span <= mask.ndim - 2]
        return self.select(max(fitting, key=spans.__getitem__))

    def geometry(self) -> dict[str, Any]:
        """Return the axes that "Work on" implies, for files like this one that name none."""
        layer = self.image.value
        if layer is None or "?" not in layers.leading_axes(layer, guess_channels=False):
            return {}
        pairs = zip(self.scope.value, layers.leading_axes(layer), strict=True)
        axes = "".join(known if chosen == IN_VIEW else chosen for chosen, known in pairs)
        if "?" in axes:
            raise InputError('Choose under "Work on" whether such stacks hold frames or depth.')
        return {"axes": axes + ("YXC" if layer.rgb else "YX")}

    def _name(self) -> Channel | None:
        """Return what a recipe calls the channel on show."""
        layer = self.image.value
        if not self.channel.choices:
            return name_in_file(layer)
        index = self.channel.value
        is_depth = "C" not in layers.leading_axes(layer, guess_channels=False) and (
            self.scope.value in ("T", "Z")
        )
        return None if index is None or is_depth else channels_of(self._viewer, layer)[index].name

    def _choose_channel(self, name: Channel | None) -> bool:
        if name is None:
            return True
        for place, channel in enumerate(channels_of(self._viewer, self.image.value)):
            if str(name).casefold() in (str(channel.name).casefold(), str(place)):
                self.image.value = channel.layer
                if channel.index is not None:
                    self.channel.value = channel.index
                return True
        return False

    def _follow_slider(self, event: object) -> None:
        before = self.channel.current_choice
        self.channel.follow_slider()
        if self.channel.current_choice != before:
            self._remember()

    def _remember(self) -> None:
        if self.image.value is not None:
            self._wanted = self._name()
        self.changed.emit()
