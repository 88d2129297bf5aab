"""The Segment dock: choose an image, press Segment, and get a Labels layer."""

from functools import partial
from typing import Any

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common import layers, scope
from cellgauge.widgets.common.channels import ChannelChoice
from cellgauge.widgets.common.controls import NO_IMAGE, Message, button, form, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.mislabelled_layers import looks_like_labels
from cellgauge.widgets.common.slicing import IN_VIEW
from cellgauge.widgets.common.warm_up import warm_up
from cellgauge.widgets.segment.recipes import RecipeButtons
from cellgauge.widgets.segment.results import ResultLayers
from cellgauge.widgets.segment.settings_form import RecipeForm
from cellgauge.widgets.segment.splitting import SplitControls

_PREVIEW_DELAY_MS = 40


class SegmentDock(Dock):
    """Segments an Image layer, splits any Labels layer, and saves or runs the recipe."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.image = self.layer_choice("Image", layers.image_layers, "The image to segment.")
        self.channel = ChannelChoice(self.viewer)
        self.scope: Any = scope.ScopeChoice("How much of the stack to segment.")
        self.live = CheckBox(
            value=True,
            text="Live preview",
            tooltip="After a first run, redo it as settings change.",
        )
        self.segment_button = button("Segment", "Find the cells.", self.segment, main=True)
        self.form = RecipeForm(row(self.segment_button, self.live))
        self.splitting = SplitControls(self, lambda: self.recipe, self._image_under)
        self.recipes = RecipeButtons(
            self,
            self._resolved_recipe,
            partial(setattr, self, "recipe"),
            self._folder_geometry,
        )
        self.lay_out(
            form(self.image, self.channel, self.scope),
            self.form,
            Message("Split the clumps in a mask", bold=True),
            self.splitting.widget,
            Message("Recipe", bold=True),
            self.recipes.widget,
            Message("Next: correct, score or compare", bold=True),
            self.links("Reference", "Metrics", "Compare"),
        )
        self.append(self.recipes.runner)
        self._results = ResultLayers(self.viewer)
        self._cache = StageCache()
        self._source: tuple[object, Image] | None = None
        self._diameter: float | None = None
        self._preview_soon = timer(self._preview, _PREVIEW_DELAY_MS, self.native)
        self.image.changed.connect(self._image_changed)
        for signal in (self.form.edited, self.live.changed):
            signal.connect(self._schedule_preview)
        self.follow(self.viewer.layers.events.inserted, self._take_new_image)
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

    def layers_changed(self) -> None:
        """Enable what can be done now."""
        self._results.forget_removed()
        self.segment_button.enabled = self.image.value is not None
        self.splitting.button.enabled = self.splitting.mask.value is not None

    def shut_down(self) -> None:
        """Stop previewing, and free the cache."""
        super().shut_down()
        self._preview_soon.stop()
        self._results.remove_preview()
        self._forget_image()

    def _forget_image(self) -> None:
        self._cache = StageCache()
        self._source = self._diameter = None

    def _take_new_image(self, event: Any) -> None:
        """Move on to a file that was just opened, since it now covers the last one."""
        layer, chosen = event.value, self.image.value
        is_image = layer in layers.image_layers(self.viewer) and not looks_like_labels(layer)
        # The channels of one file arrive as layers, of which the first stays chosen.
        if is_image and chosen and layer.source.path not in (None, chosen.source.path):
            self.image.reset_choices()
            self.image.value = layer

    def _image_changed(self) -> None:
        self._forget_image()
        self.form.show_estimates(None)
        self.channel.show_layer(self.image.value)
        self.scope.show_layer(self.image.value)
        self.layers_changed()
        self._show_next_step()

    def _show_next_step(self) -> None:
        if not self.runner.busy:
            self.runner.message.say(NO_IMAGE if self.image.value is None else "")

    def _resolved_recipe(self) -> Recipe:
        recipe = self.recipe
        return recipe.with_settings({"diameter": recipe.common.diameter or self._diameter})

    def _folder_geometry(self) -> dict[str, Any]:
        """Return the channel and, where the file names none, the axes that "Work on" implies."""
        layer, channel = self.image.value, self.channel.value
        if layer is None or "?" not in layers.leading_axes(layer, guess_channels=False):
            return {"channel": channel}
        pairs = zip(self.scope.value, layers.leading_axes(layer), strict=True)
        axes = "".join(known if chosen == IN_VIEW else chosen for chosen, known in pairs)
        axes += "YXC" if layer.rgb else "YX"
        if "?" in axes:
            raise InputError('Choose under "Work on" whether such stacks hold frames or depth.')
        return {"axes": axes, "channel": channel if "C" in axes else None}

    def _select(self, letters: str) -> scope.Selection:
        layer = self.image.value
        if layer is None:
            raise InputError("Open an image first.")
        return scope.select(self.viewer, layer, letters, self.channel.value if layer.rgb else None)

    def _image_under(self, mask: Layer) -> scope.Selection | None:
        """Return the most of the image that a mask's axes can cover."""
        if self.image.value is None:
            return None
        spans = {
            letters: len(letters.replace(IN_VIEW, ""))
            for letters in (self.scope.value, *self.scope.choices)
        }
        fitting = [letters for letters, span in spans.items() if span <= mask.ndim - 2]
        return self._select(max(fitting, key=spans.__getitem__))

    def _view_changed(self, event: object = None) -> None:
        if self._results.shows_preview:
            self._schedule_preview()

    def _schedule_preview(self) -> None:
        if self.live.value and self.image.value is not None and not self.closed:
            self._preview_soon.start()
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
            self.splitting.mask.value = self._results.show(selection, result.labels, recipe, keep)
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
    return f"{found}{size}."
