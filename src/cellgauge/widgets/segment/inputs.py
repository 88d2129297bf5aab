"""The top of the dock: which pixels a recipe reads."""

from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Layer
from psygnal import Signal

from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Image
from cellgauge.recipe.recipe import Recipe
from cellgauge.recipe.stages import GIVEN_NUCLEI
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.channels import (
    ChannelChoice,
    LayerChannel,
    all_channels,
    channels_of,
    name_in_file,
)
from cellgauge.widgets.common.controls import StableChoice, form
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.scope import ScopeChoice, Selection, select
from cellgauge.widgets.common.slicing import IN_VIEW, LayerPart
from cellgauge.widgets.segment.z_step import ZStepBox

#: The choices under "Whole cells" that are not channels.
NO_GROWTH, RING = "No", "A ring around each nucleus"


class SegmentInputs:
    """The image and its channel, the channel that nuclei grow into, and the part of a stack.

    Attributes
    ----------
    whole_cells
        ``NO_GROWTH``, ``RING``, or the :class:`LayerChannel` that shows the cells.
    seeds
        A Labels layer of nuclei to grow, in place of those that the method would find.
    """

    changed = Signal()

    def __init__(self, dock: Dock) -> None:
        self._viewer = dock.viewer
        self.image = dock.layer_choice("Image", layers.image_layers, "The image to segment.")
        self.channel = ChannelChoice(dock.viewer)
        self.scope: Any = ScopeChoice("How much of the stack to segment.")
        self.z_step = ZStepBox()
        self.whole_cells: Any = StableChoice(
            label="Whole cells",
            tooltip="Find the nuclei above, then grow each into a cell with the same id.",
            choices=self._ways_to_grow,
        )
        self.seeds = dock.layer_choice(
            "Nuclei",
            layers.labels_layers,
            "Grow nuclei that you corrected, or another tool's.",
            nullable=True,
            nothing="Found by the method",
        )
        boxes = self.image, self.channel, self.scope, self.z_step, self.whole_cells, self.seeds
        self.widget = form(*boxes)
        #: The recipe's channel and nuclei as last shown; the next image starts on them.
        self._shown: tuple[Channel | None, Channel | None] = None, None
        self._is_choosing = False
        self.image.changed.connect(self.show_image)
        self.whole_cells.changed.connect(self._move_off_the_cell_channel)
        for box in (self.channel, self.scope, self.whole_cells, self.seeds):
            box.changed.connect(self._note_change)
        dock.follow_new_images(self.image)
        dock.follow(dock.viewer.dims.events.point, self._follow_slider)

    @property
    def grows(self) -> bool:
        """Whether nuclei are grown into cells."""
        return bool(self.whole_cells.value != NO_GROWTH)

    def show_image(self) -> None:
        """Offer the chosen image's channels and scopes, on the channels that were last used."""
        layer = self.image.value
        self.channel.show_layer(layer)
        self.scope.show_layer(layer)
        if not self._is_choosing:
            self._choose(*self._shown, keep_layer=True)

    def list_channels(self) -> None:
        """Follow layers that came or went, which may be channels of the image."""
        self.whole_cells.reset_choices()

    def written_into(self, recipe: Recipe) -> Recipe:
        """Return the recipe with the channels on show."""
        channel, nuclei = self._shown if self.image.value is None else self._channels()
        return replace(recipe, channel=channel, nuclei=nuclei)

    def show_recipe(self, recipe: Recipe) -> str:
        """Choose a recipe's channels, and return a sentence if the image lacks one."""
        missing = self._choose(recipe.channel, recipe.nuclei)
        return f"This image has no channel {missing[0]}; check those on show." if missing else ""

    def select(self, scope: str | None = None) -> Selection:
        """Return the chosen part of the image, or the part that another scope covers."""
        layer = self.image.value
        if layer is None:
            raise InputError("Open an image first.")
        self.z_step.store()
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

    def pixels(self, selection: Selection, recipe: Recipe) -> Image:
        """Return the selection in as many channels as the recipe reads."""
        reads_all = self.grows or recipe.keep
        return all_channels(self._viewer, selection.part) if reads_all else selection.image

    def runnable(self, recipe: Recipe, selection: Selection) -> tuple[Recipe, dict[str, Any]]:
        """Return the recipe as it runs on :meth:`pixels`, and any more arguments for that."""
        if not self.grows:
            own = self._own_channel() if recipe.keep else None
            return replace(recipe, channel=own.name if own else selection.channel), {}
        if self.seeds.value is not None:
            seeds = LayerPart.of(self._viewer, self.seeds.value, selection.scope)
            return recipe, {"nuclei": np.array(seeds.data)}
        if self.whole_cells.value != RING and recipe.channel in (None, recipe.nuclei):
            raise InputError("Choose another channel for the nuclei, or a layer of them.")
        return recipe, {}

    def _all_channels(self) -> list[LayerChannel]:
        return [] if self.image.value is None else channels_of(self._viewer, self.image.value)

    def _ways_to_grow(self, _: object) -> list[tuple[str, object]]:
        into = [(f"Grow into {each.title}", each) for each in self._all_channels()]
        return [(NO_GROWTH, NO_GROWTH), *into, (RING, RING)]

    def _own_channel(self) -> LayerChannel | None:
        """Return the channel that the method reads, if the image has several."""
        layer, channels = self.image.value, self._all_channels()
        index = self.channel.value if self.channel.choices else None
        # A short stack whose axis has no name was listed as channels, but may be run whole.
        if len(channels) == 1 or (
            index is not None and self.scope.value in ("T", "Z") and not layer.rgb
        ):
            return None
        return next((each for each in channels if (each.layer, each.index) == (layer, index)), None)

    def _channels(self) -> tuple[Channel | None, Channel | None]:
        """Return the recipe's ``channel`` and ``nuclei``."""
        own, grown = self._own_channel(), self.whole_cells.value
        if grown == NO_GROWTH:
            is_within = own is not None and own.index is not None
            return own.name if own and is_within else name_in_file(self.image.value), None
        if grown == RING:
            return None, own.name if own else 0
        cells = grown.name if len(self._all_channels()) > 1 else None
        if self.seeds.value is not None:
            return cells, GIVEN_NUCLEI
        return cells, own.name if own else 0

    def _choose(
        self, channel: Channel | None, nuclei: Channel | None, keep_layer: bool = False
    ) -> list[Channel]:
        """Show these channels as far as the image has them, and return those that it lacks."""
        self._shown, self._is_choosing = (channel, nuclei), True
        is_given = nuclei == GIVEN_NUCLEI
        read, cells = (channel, None) if nuclei is None else (None if is_given else nuclei, channel)
        found = {name: self._find(name) for name in (read, cells) if name is not None}
        if read is not None and (own := found[read]):
            self.image.value = self.image.value if keep_layer else own.layer
            if own.index is not None:
                self.channel.value = own.index
        self.list_channels()
        others = self._all_channels()[:1] if is_given and cells is None else []
        grown = (None if cells is None else found[cells]) or next(iter(others), RING)
        self.whole_cells.value = NO_GROWTH if nuclei is None else grown
        if nuclei is not None and not is_given and grown != RING:
            self.seeds.value = None
        self._is_choosing = False
        self._note_change()
        return [name for name, each in found.items() if each is None and self.image.value]

    def _find(self, name: Channel) -> LayerChannel | None:
        channels = self._all_channels()
        named = (each for each in channels if str(each.name).casefold() == str(name).casefold())
        placed = (each for place, each in enumerate(channels) if str(place) == str(name))
        return next(named, None) or next(placed, None)

    def _move_off_the_cell_channel(self, grown: object) -> None:
        """Take the nuclei from another channel, once the user says that this one shows cells."""
        if not self._is_choosing and self.seeds.value is None and grown == self._own_channel():
            nuclei = next(each for each in self._all_channels() if each != grown)
            self._choose(self.whole_cells.value.name, nuclei.name)

    def _follow_slider(self, event: object) -> None:
        before = self.channel.current_choice
        if not self.grows:  # With two channels in use, looking at one must not change the recipe.
            self.channel.follow_slider()
        if self.channel.current_choice != before:
            self._note_change()

    def _note_change(self) -> None:
        if self._is_choosing:
            return
        layer = self.image.value
        if layer is not None:
            self._shown = self._channels()
        self.z_step.show_layer(layer if layer is not None and "Z" in self.scope.value else None)
        self.seeds.visible = self.grows
        self.changed.emit()
