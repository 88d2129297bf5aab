"""The part of the dock that splits the clumps of any Labels layer."""

from collections.abc import Callable

import numpy as np
from napari.layers import Labels

import cellgauge as cg
from cellgauge.core.arrays import IntArray
from cellgauge.core.errors import InputError
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.controls import button, form, with_button
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.scope import Selection


class SplitControls:
    """A choice of mask, and the button that splits it along the image under it."""

    def __init__(
        self,
        dock: Dock,
        recipe: Callable[[], Recipe],
        image_under: Callable[[Labels], Selection | None],
    ) -> None:
        self._dock, self._recipe, self._image_under = dock, recipe, image_under
        self.mask = dock.layer_choice("Mask", layers.labels_layers, "Any tool's mask, to split.")
        self.button = button("Split", "Cut this mask's clumps with the splitter.", self.split)
        self.widget = form(with_button(self.mask, self.button))

    def split(self) -> None:
        """Split the chosen mask into a new layer."""
        dock = self._dock
        with dock.reporting():
            mask, recipe = self.mask.value, self._recipe()
            if recipe.split == "none":
                raise InputError("Choose a splitter other than None.")
            options = {
                n: v for n, v in recipe.settings.items() if n.startswith(("split.", "diameter"))
            }
            ids, image = layers.full_data(mask), None
            part: tuple[int | slice, ...] = ()
            if selection := self._image_under(mask):
                image, options["channel"] = selection.image, selection.channel
                if ids.shape == selection.shape:  # It may have an axis for the image's channels.
                    part = selection.index
            else:
                letters = layers.leading_axes(mask).replace("??", "TZ").replace("?", "T")
                options["axes"] = letters + "YX"

            def work() -> IntArray:
                if all(at == slice(None) for at in part):
                    return cg.split(ids, image, recipe.split, **options)
                cells = cg.split(ids[part], image, recipe.split, **options)
                labels = np.array(ids, np.promote_types(ids.dtype, cells.dtype))
                labels[part] = cells
                return labels

            def show(labels: IntArray) -> None:
                layer = layers.add_labels_on(dock.viewer, mask, labels, f"{mask.name} split")
                mask.visible = False
                dock.runner.message.say(f"The split cells are in {layer.name}.")

            dock.runner.submit(work, show, "Splitting…")
