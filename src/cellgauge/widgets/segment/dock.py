"""The Segment dock: choose an image, press Segment, and get a Labels layer."""

from collections.abc import Callable
from dataclasses import replace

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from psygnal import Signal

from cellgauge.core.arrays import Box
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common import layers, scope
from cellgauge.widgets.common.channels import channel_axis
from cellgauge.widgets.common.controls import NO_IMAGE, Message, button, folded, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.measurements import LiveMeasurements
from cellgauge.widgets.common.tabs import has_window, show_dock
from cellgauge.widgets.common.warm_up import warm_up
from cellgauge.widgets.segment.inputs import SegmentInputs
from cellgauge.widgets.segment.recipes import RecipeButtons
from cellgauge.widgets.segment.results import ResultLayers
from cellgauge.widgets.segment.settings_form import RecipeForm
from cellgauge.widgets.segment.splitting import SplitControls
from cellgauge.widgets.segment.wording import describe

_PREVIEW_DELAY_MS = 40
#: Methods that cost this much, such as other tools' large networks, run only on request.
_SLOWEST_PREVIEW = 1000


class SegmentDock(Dock):
    """Segments an Image layer, splits any Labels layer, and loads or saves the recipe."""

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
        self.improve_button = button(
            "Not right? Correct a patch →",
            "Fix about ten cells, and the whole mask learns from them.",
            self.improve,
        )
        self.form = RecipeForm(row(self.segment_button, self.live), self.improve_button)
        self.splitting = SplitControls(self, lambda: self.recipe, inputs.select_under)
        self.recipes = RecipeButtons(self)
        self.lay_out(
            inputs.widget,
            self.form,
            folded("Split the clumps in any mask", self.splitting.widget),
            self.recipes.widget,
            Message("Next: draw, score, compare, or run a folder", bold=True),
            self.links("Reference", "Metrics"),
            self.links("Compare", "Experiment"),
        )
        self._results = ResultLayers(self.viewer)
        self._measurements = LiveMeasurements(self)
        self._cache = StageCache()
        self._source: tuple[object, Image] | None = None
        self._preview_soon = timer(self._preview, _PREVIEW_DELAY_MS, self.native)
        self.image.changed.connect(self._forget_image)
        self.follow_new_pixels(self.image, self._take_new_pixels)
        inputs.changed.connect(self._inputs_changed)
        self.form.edited.connect(self.recipe_changed.emit)
        for signal in (self.form.edited, self.live.changed, inputs.whole_cells.changed):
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
        self.form.recipe = recipe
        self.runner.message.complain(self.inputs.show_recipe(recipe))

    def segment(self) -> None:
        """Run the recipe on the chosen image."""
        self._forget_image()  # The pixels may have changed in place.
        with self.reporting():
            self._run(self.inputs.select(), keep=True)

    def rerun(
        self,
        recipe: Recipe,
        image: Layer,
        mask: Labels | None,
        on_shown: Callable[[Labels], object],
    ) -> None:
        """Show a recipe and its result in place of a mask, without disturbing the user's work."""
        self.image.value, self.recipe = image, recipe

        def place(selection: scope.Selection, result: Segmentation) -> Labels:
            layer = self._results.show_instead(mask, selection, result, recipe)
            on_shown(layer)
            return layer

        with self.reporting():
            self._run(self.inputs.select(), keep=True, place=place)

    def improve(self) -> None:
        """Go to a patch of the latest mask, in the Reference dock."""
        with self.reporting():
            if (mask := self._results.latest(self.image.value)) is None:
                raise InputError("Press Segment first.")
            image, cells = self.image.value, self.inputs.whole_cells.value
            if not isinstance(cells, str):  # The tools must follow the edges of the cells.
                image = cells.layer
                axis = None if image.rgb else channel_axis(image)
                if axis is not None and cells.index is not None:
                    layers.move_slider(self.viewer, image, axis, cells.index)
            show_dock(self.viewer, "Reference").improve(mask, image)

    def layers_changed(self) -> None:
        """Enable what can be done now."""
        self._results.forget_removed()
        self.inputs.list_channels()
        self.segment_button.enabled = self.image.value is not None
        self.splitting.button.enabled = self.splitting.mask.value is not None
        has_mask = self._results.latest(self.image.value) is not None
        self.improve_button.enabled = has_mask and has_window(self.viewer)

    def shut_down(self) -> None:
        """Stop previewing, and free the cache."""
        super().shut_down()
        self._preview_soon.stop()
        self._results.remove_preview()
        self._measurements.follow(None)
        self._forget_image()

    def _forget_image(self) -> None:
        self._cache, self._source = StageCache(), None

    def _take_new_pixels(self) -> None:
        self._forget_image()
        self._results.outdate(self.image.value)
        self.inputs.show_image()

    def _inputs_changed(self) -> None:
        self.form.show_growth(self.inputs.grows)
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
            elif self._results.latest(plane.layer) or self._awaits_result():
                self._run(plane, keep=False)

    def _awaits_result(self) -> bool:
        return self.runner.busy and self._source is not None

    def _run(
        self,
        selection: scope.Selection,
        keep: bool,
        region: Box | None = None,
        place: Callable[[scope.Selection, Segmentation], Labels] | None = None,
    ) -> None:
        self._preview_soon.stop()
        recipe, cache, seeds = self.recipe, self._cache, self.inputs.seeds.value
        runnable, arguments = self.inputs.runnable(recipe, selection)
        # The cache knows images by identity, so the same part must stay the same object.
        reads = self.inputs.grows or bool(recipe.keep), selection.image.spacing
        identity = (selection.part, id(selection.layer.data), reads)
        if self._source is None or self._source[0] != identity:
            self._source = (identity, self.inputs.pixels(selection, recipe))
        image = self._source[1]

        def show(result: Segmentation) -> None:
            if selection.layer not in self.viewer.layers:
                return
            self.form.show_estimates(result.diameter)
            if region is not None:
                self._results.show_preview(selection.layer, result.labels, region)
                self.runner.message.say("This is a preview of the view; press Segment for it all.")
                return
            if result.anisotropy and result.anisotropy_is_estimated:
                self.inputs.z_step.show_estimate(result.anisotropy)
            if "nuclei" in arguments:  # They have a layer already.
                result = replace(result, nuclei=None)
            layer = (
                place(selection, result)
                if place
                else self._results.show(selection, result, recipe, keep)
            )
            if "nuclei" in arguments:
                layer.metadata = {**layer.metadata, layers.NUCLEI_KEY: seeds.name}
            self.splitting.mask.value = layer
            self._measurements.follow(layer)
            self.layers_changed()
            found, doubts = describe(result, recipe, image)
            message = self.runner.message
            (message.complain if doubts else message.say)(" ".join([found, *doubts]))

        self.runner.submit(
            lambda: runnable.apply(image, region=region, cache=cache, **arguments),
            show,
            "Segmenting…",
        )
