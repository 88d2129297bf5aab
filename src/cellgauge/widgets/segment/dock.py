"""The Segment dock: choose an image, press Segment, and get a Labels layer."""

from pathlib import Path
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox, ComboBox
from napari.components import ViewerModel
from napari.layers import Layer
from qtpy.QtCore import QTimer

import cellgauge as cg
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.look import Message, button, form, row
from cellgauge.widgets.common.warm_up import warm_up
from cellgauge.widgets.segment import scope
from cellgauge.widgets.segment.channels import ChannelChoice
from cellgauge.widgets.segment.results import Results
from cellgauge.widgets.segment.settings_form import RecipeForm

_PREVIEW_DELAY_MS = 40
_FAILURES_SHOWN = 3
_RECIPE_FILES = "Recipes (*.json)"


class SegmentDock(Dock):
    """Segments an Image layer, splits any Labels layer, and saves or runs the recipe."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.image = self.layer_choice("Image", layers.image_layers, "The image to segment.")
        self.channel = ChannelChoice(self.viewer)
        self.scope: Any = ComboBox(
            label="Work on",
            tooltip="How much of the stack to segment.",
            choices=lambda _: scope.scope_choices(self.image.value),
        )
        self.live = CheckBox(
            value=True,
            text="Live preview",
            tooltip="After a first run, redo it as settings change.",
        )
        self.segment_button = button("Segment", "Find the cells.", self.segment, main=True)
        self.form = RecipeForm(row(self.segment_button, self.live))
        self.mask = self.layer_choice("Mask", layers.labels_layers, "Any tool's mask, to split.")
        self.split_button = button("Split", "Cut this mask's clumps with the splitter.", self.split)
        self.split_button.max_width = 70
        source = form(self.image, self.channel, self.scope)
        self.lay_out(
            source,
            self.form,
            Message("Split the clumps in a mask", bold=True),
            row(self.mask, self.split_button),
            Message("Recipe", bold=True),
            row(
                button("Load…", "Take the settings of a saved recipe.", self.load_recipe),
                button("Save…", "Save the settings and the diameter.", self.save_recipe),
                button("Run on folder…", "Segment every image in a folder.", self.run_on_folder),
            ),
        )
        self._results = Results(self.viewer)
        self._cache = StageCache()
        self._source: tuple[object, Image] | None = None
        self._diameter: float | None = None
        self._preview_soon = QTimer(self.native)
        self._preview_soon.setSingleShot(True)
        self._preview_soon.timeout.connect(self._preview)
        self.image.changed.connect(self._image_changed)
        for signal in (self.form.edited, self.live.changed):
            signal.connect(self._schedule_preview)
        self.follow(self.viewer.dims.events.point, self.channel.follow_slider)
        camera = self.viewer.scene.camera.events
        for emitter in (camera.center, camera.zoom, self.viewer.dims.events.point):
            self.follow(emitter, self._view_changed)
        self._image_changed()
        warm_up(self.runner, self._show_next_step)

    @property
    def recipe(self) -> Recipe:
        """The recipe that the form shows."""
        return self.form.recipe

    @recipe.setter
    def recipe(self, recipe: Recipe) -> None:
        self.form.recipe = recipe

    def segment(self) -> None:
        """Run the recipe on the chosen image."""
        self._preview_soon.stop()
        self._cache, self._source = StageCache(), None  # The pixels may have changed in place.
        with self.reporting():
            self._run(self._select(self.scope.value), keep=True)

    def split(self) -> None:
        """Split the chosen mask into a new layer."""
        with self.reporting():
            mask, recipe = self.mask.value, self.recipe
            if recipe.split == "none":
                raise InputError("Choose a splitter other than None.")
            ids, (image, channel, axes) = layers.full_data(mask), self._image_under(mask)
            settings = {
                n: v for n, v in recipe.settings.items() if n.startswith(("split.", "diameter"))
            }

            def show(labels: np.ndarray) -> None:
                layer = layers.add_labels_on(self.viewer, mask, labels, f"{mask.name} split")
                mask.visible = False
                self.runner.message.say(f"The split cells are in {layer.name}.")

            self.runner.submit(
                lambda: cg.split(ids, image, recipe.split, channel=channel, axes=axes, **settings),
                show,
                "Splitting…",
            )

    def load_recipe(self, path: Path | None = None) -> None:
        """Show a saved recipe."""
        if path := path or self.ask_open("Load a recipe", _RECIPE_FILES):
            with self.reporting():
                self.recipe = Recipe.load(path)
                self.runner.message.say(f"Loaded {path.name}.")

    def save_recipe(self, path: Path | None = None) -> None:
        """Save the recipe with the diameter that it resolved, so all images get the same rules."""
        with self.reporting():
            recipe = self._resolved_recipe()
            if path := path or self.ask_save("Save the recipe", "recipe.json", _RECIPE_FILES):
                recipe.save(path)
                self.runner.message.say(f"Saved {path.name}.")

    def run_on_folder(self, images: Path | None = None, output: Path | None = None) -> None:
        """Segment a folder with the recipe, as ``cellgauge segment`` does."""
        from cellgauge.study.experiment import segment_files

        with self.reporting():
            recipe, channel = self._resolved_recipe(), self.channel.value
            images = images or self.ask_folder("The folder of images")
            output = images and (output or self.ask_folder("The folder for the results"))
            if images and output:
                self.runner.submit(
                    lambda: segment_files(recipe, [images], output, channel=channel),
                    lambda run: self.runner.message.say(
                        "\n".join(map(str, [run, *run.failures[:_FAILURES_SHOWN]]))
                    ),
                    f"Segmenting {images.name}…",
                )

    def layers_changed(self) -> None:
        """Enable what can be done now."""
        self._results.forget_removed()
        self.segment_button.enabled = self.image.value is not None
        self.split_button.enabled = self.mask.value is not None

    def shut_down(self) -> None:
        """Stop previewing, and free the cache."""
        super().shut_down()
        self._preview_soon.stop()
        self._results.remove_preview()
        self._forget_image()

    def _forget_image(self) -> None:
        self._cache = StageCache()
        self._source = self._diameter = None

    def _image_changed(self) -> None:
        self._forget_image()
        self.form.show_estimates(None)
        self.channel.show_layer(self.image.value)
        self.scope.reset_choices()
        self.scope.visible = len(self.scope.choices) > 1
        self.layers_changed()
        self._show_next_step()

    def _show_next_step(self) -> None:
        if not self.runner.busy:
            empty = "Open an image, or try File > Open Sample > cellgauge."
            self.runner.message.say(empty if self.image.value is None else "")

    def _resolved_recipe(self) -> Recipe:
        recipe = self.recipe
        return recipe.with_settings({"diameter": recipe.common.diameter or self._diameter})

    def _select(self, letters: str) -> scope.Selection:
        layer = self.image.value
        if layer is None:
            raise InputError("Open an image first.")
        return scope.select(self.viewer, layer, letters, self.channel.value if layer.rgb else None)

    def _image_under(self, mask: Layer) -> tuple[Any, int | None, str | None]:
        """Return the image to cut a mask along, its channel, and the mask's axes if it has none."""
        letters = layers.leading_axes(mask).replace("??", "TZ").replace("?", "T")
        if self.image.value is None:
            return None, None, letters + "YX"
        widest = [
            s for s in self.scope.choices if len(s.replace(scope.IN_VIEW, "")) == mask.ndim - 2
        ]
        selection = self._select(
            self.scope.value if self.scope.value in widest or not widest else widest[0]
        )
        return selection.image, selection.channel, None

    def _view_changed(self, event: object = None) -> None:
        if self._results.shows_preview:
            self._schedule_preview()

    def _schedule_preview(self) -> None:
        if self.live.value and self.image.value is not None and not self.closed:
            self._preview_soon.start(_PREVIEW_DELAY_MS)
        else:
            self._results.remove_preview()

    def _preview(self) -> None:
        with self.reporting():
            plane = self._select(self.scope.choices[0])
            if (
                scope.is_too_large_to_preview(plane.layer)
                or self.scope.value != self.scope.choices[0]
            ):
                self._run(plane, keep=False, region=scope.visible_region(plane.layer))
            elif self._results.has_result(plane) or self._awaits_result():
                self._run(plane, keep=False)

    def _awaits_result(self) -> bool:
        return self.runner.busy and self._source is not None

    def _run(self, selection: scope.Selection, keep: bool, region: Any = None) -> None:
        recipe, cache = self.recipe, self._cache
        # The cache knows images by identity, so the same part must stay the same object.
        identity = (selection.key, str(selection.index), id(selection.layer.data))
        if self._source is None or self._source[0] != identity:
            self._source = (identity, selection.image)
        image = self._source[1]

        def show(result: Segmentation) -> None:
            if selection.layer not in self.viewer.layers:
                return
            count = int(result.labels.max())
            if recipe.common.diameter is None and count:
                self._diameter = round(result.diameter, 2)
            self.form.show_estimates(result.diameter)
            if region is not None:
                self._results.show_preview(selection.layer, result.labels, region)
                self.runner.message.say("This is a preview of the view; press Segment for it all.")
                return
            self.mask.value = self._results.show(selection, result.labels, recipe, keep)
            self.runner.message.say(_describe(result, count, recipe))

        self.runner.submit(
            lambda: recipe.apply(image, channel=selection.channel, region=region, cache=cache),
            show,
            "Segmenting…",
        )


def _describe(result: Segmentation, count: int, recipe: Recipe) -> str:
    if not count:
        return "No cells were found. Try another method, or give the diameter."
    cells = f"{count:,} cell{'s' * (count != 1)}"
    found = f"Found up to {cells} a frame" if "T" in result.axes else f"Found {cells}"
    size = "" if recipe.common.diameter else f", about {result.diameter:.0f} px across"
    return f"{found}{size}. To see how good that is, draw a few in Reference and look at Metrics."
