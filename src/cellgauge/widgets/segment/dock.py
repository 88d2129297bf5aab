"""The Segment dock: choose an image, press Segment, and get a Labels layer."""

from dataclasses import replace
from typing import Any

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from psygnal import Signal

from cellgauge.core.image import Image
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common import scope
from cellgauge.widgets.common.controls import NO_IMAGE, Message, button, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.warm_up import warm_up
from cellgauge.widgets.segment.inputs import SegmentInputs
from cellgauge.widgets.segment.recipes import RecipeButtons
from cellgauge.widgets.segment.results import ResultLayers
from cellgauge.widgets.segment.settings_form import RecipeForm
from cellgauge.widgets.segment.splitting import SplitControls

_PREVIEW_DELAY_MS = 40
#: Methods that cost this much, such as other tools' large networks, run only on request.
_SLOWEST_PREVIEW = 1000


class SegmentDock(Dock):
    """Segments an Image layer, splits any Labels layer, and saves or runs the recipe."""

    recipe_changed = Signal()

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.inputs = inputs = SegmentInputs(self)
        self.image, self.channel, self.scope = inputs.image, inputs.channel, inputs.scope
        self.live = CheckBox(
            value=True,
            text="Live preview",
            tooltip="After a first run, redo it as settings change.",
        )
        self.segment_button = button("Segment", "Find the cells.", self.segment, main=True)
        self.form = RecipeForm(row(self.segment_button, self.live))
        self.splitting = SplitControls(self, lambda: self.recipe, inputs.select_under)
        self.recipes = RecipeButtons(self)
        self.lay_out(
            inputs.widget,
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
        self._preview_soon = timer(self._preview, _PREVIEW_DELAY_MS, self.native)
        self.image.changed.connect(self._forget_image)
        inputs.changed.connect(self._inputs_changed)
        self.form.edited.connect(self.recipe_changed.emit)
        for signal in (self.form.edited, self.live.changed):
            signal.connect(self._schedule_preview)
        camera = self.viewer.scene.camera.events
        for emitter in (camera.center, camera.zoom, self.viewer.dims.events.point):
            self.follow(emitter, self._view_changed)
        inputs.show_image()
        warm_up(self.runner, self._show_next_step)

    @property
    def recipe(self) -> Recipe:
        """The recipe exactly as the dock shows it; a badly typed value raises ``InputError``."""
        return self.inputs.written_into(self.form.recipe)

    @recipe.setter
    def recipe(self, recipe: Recipe) -> None:
        warning = self.inputs.show_recipe(recipe)
        self.form.recipe = recipe
        self.runner.message.complain(warning)

    def geometry(self) -> dict[str, Any]:
        """Return what the user said of the image's axes, to read files like it in the same way."""
        return self.inputs.geometry()

    def segment(self) -> None:
        """Run the recipe on the chosen image."""
        self._preview_soon.stop()
        self._cache, self._source = StageCache(), None  # The pixels may have changed in place.
        with self.reporting():
            self._run(self.inputs.select(), keep=True)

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
        self._cache, self._source = StageCache(), None

    def _inputs_changed(self) -> None:
        self.form.show_estimates(None)
        self.layers_changed()
        self._show_next_step()
        self.recipe_changed.emit()

    def _show_next_step(self) -> None:
        if not self.runner.busy:
            self.runner.message.say(NO_IMAGE if self.image.value is None else "")

    def _view_changed(self, event: object = None) -> None:
        if self._results.shows_preview:
            self._schedule_preview()

    def _schedule_preview(self) -> None:
        is_quick = self.form.method_in_use.cost < _SLOWEST_PREVIEW
        if self.live.value and is_quick and self.image.value is not None and not self.closed:
            self._preview_soon.start()
        else:
            self._results.remove_preview()

    def _preview(self) -> None:
        with self.reporting():
            plane = self.inputs.select(self.scope.choices[0])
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
            self.form.show_estimates(result.diameter)
            if region is not None:
                self._results.show_preview(selection.layer, result.labels, region)
                self.runner.message.say("This is a preview of the view; press Segment for it all.")
                return
            self.splitting.mask.value = self._results.show(selection, result.labels, recipe, keep)
            self.runner.message.say(_describe(result, count, recipe))

        self.runner.submit(
            lambda: replace(recipe, channel=selection.channel).apply(
                image, region=region, cache=cache
            ),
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
