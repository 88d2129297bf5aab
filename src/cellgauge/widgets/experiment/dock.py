"""The Experiment dock: run a recipe on a folder, check and correct the masks, and plot them."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

from magicgui.widgets import ComboBox, Container, LineEdit
from napari.components import ViewerModel
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QComboBox, QTabWidget

from cellgauge.core.errors import InputError
from cellgauge.core.progress import span
from cellgauge.plots.conditions import measurement_title
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment.identity import absolute_path
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.plot_data import PlotData
from cellgauge.study.experiment.results import OpenedImage, Results, holds_results
from cellgauge.study.experiment.segmenting import Run, segment_files
from cellgauge.study.experiment.survey import Survey
from cellgauge.study.lineup import describe
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.controls import button, form, plot_theme, row, timer, with_button
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.tabs import find_dock, has_window, show_dock
from cellgauge.widgets.experiment.canvas import ConditionCanvas
from cellgauge.widgets.experiment.image_display import ImageDisplay
from cellgauge.widgets.experiment.image_list import ImageList
from cellgauge.widgets.experiment.run_form import RunForm

_KEYS = {".": 1, "PageDown": 1, ",": -1, "PageUp": -1}
_NOTES_SHOWN = 3
_LOOK_OUT_MS = 250
_RUN_PAGE, _CHECK_PAGE = range(2)


class ExperimentDock(Dock):
    """A view of :mod:`cellgauge.study.experiment`.

    Attributes
    ----------
    inputs, output, results
        The chosen images, the folder for their results, and those results once there are any.
    runner, loader, follower
        Run the recipe; read the image to show; keep the plot and the tables up to date.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.inputs: list[Path] = []
        self.output: Path | None = None
        self.results: Results | None = None
        self.loader, self.follower = self.new_runner(), self.new_runner()
        self.display = ImageDisplay(self.viewer, self.save_correction)
        self._recipe = Recipe.create()
        self._segment: Any = None
        self._is_running = self._is_showing = self._tables_are_behind = False
        #: One thread at a time works on the results; a second would be refused the folder.
        self._turn = Lock()
        self._keys = ExitStack()
        self._build()
        # napari does not say when a dock opens.
        self._look_out = timer(self._follow_segment_dock, _LOOK_OUT_MS, self.native, repeats=True)
        self._look_out.start()
        self.follow(self.viewer.events.theme, lambda _: self._show_plot(self.canvas.data))
        for key, step in _KEYS.items():
            self.viewer.bind_key(key, lambda _, step=step: self.step(step), overwrite=True)
            self._keys.callback(self.viewer.bind_key, key, None, overwrite=True)
        if application := QApplication.instance():
            self.follow(application.aboutToQuit, self._save_everything)
        self._show_recipe(self._recipe)
        self._follow_segment_dock()
        self._show_results(None)

    @property
    def recipe(self) -> Recipe:
        """The recipe that Run runs. The Segment dock, if it is open, shows the same."""
        self._follow_segment_dock()
        return self._recipe

    @recipe.setter
    def recipe(self, recipe: Recipe) -> None:
        if self._segment:
            self._segment.recipe = recipe
        self._show_recipe(recipe)

    def open_folder(self, folder: Path | None = None) -> None:
        """Open a folder of images, with its earlier results if it has any, or a results folder."""
        if not (folder := folder or self.ask_folder("A folder of images, or of results")):
            return
        folder = Path(folder).resolve()
        self.folder.value, self.folder.tooltip = folder.name, str(folder)
        self.inputs = [] if holds_results(folder) else [folder]
        self.use_output(folder.with_name(f"{folder.name}_results") if self.inputs else folder)

    def use_output(self, folder: Path | None = None) -> None:
        """Choose the folder for the results, and open those that it holds."""
        if not (folder := folder or self.ask_folder("The folder for the results")):
            return
        self._save_everything()
        self.display.release()
        self.output = output = Path(folder).resolve()
        self._show_results(None)

        def show(results: Results | None) -> None:
            self.form.show_settings(results.settings if results else None, output)
            if results:
                self.recipe = results.settings.recipe
                self.inputs = self.inputs or [
                    absolute_path(p, output) for p in results.settings.inputs
                ]
                self._show_results(results)

        work = (lambda: Results(output)) if holds_results(output) else lambda: None
        self.runner.submit(work, show, "Opening…", on_end=self.survey)

    def survey(self) -> None:
        """Show how the folder is understood. New conditions apply to its results at once."""
        form = self.form
        if self._is_running or not self.inputs:
            return
        with self.reporting():
            inputs, rule, reading = list(self.inputs), form.rule, form.reading
            grouping: dict[str, Any] = {"conditions": rule, "references": form.references.value}

            def work() -> Survey | InputError:
                try:
                    return Survey.of(inputs, rule, **reading)
                except InputError as error:
                    return error

            def show(survey: Survey | InputError) -> None:
                form.run_button.enabled = isinstance(survey, Survey)
                if isinstance(survey, InputError):
                    form.understood.complain(str(survey))
                    return
                form.understood.say("\n".join(survey.sentences))
                form.show_channels(self._recipe, survey.channels)
                if self.results and self.results.would_change(**grouping):
                    self._follow_changes(**grouping)

            self.runner.submit(work, show, "Looking at the folder…")

    def run(self, teach: bool = False) -> None:
        """Run the recipe on every image; with ``teach``, learn from the corrected patches first."""
        with self.reporting():
            self.save_correction()
            recipe, options, results = self.recipe, self.form.run_options(), self.results
            inputs, output = list(self.inputs), self.output
            self.form.check_channels(recipe)
            if output is None or not inputs:
                raise InputError("Choose a folder of images first.")
            lines: list[str] = []

            def work() -> Iterator[Recipe | Run]:
                with self._turn:
                    taught = recipe
                    if teach and results:
                        from cellgauge.study.experiment.teaching import learn_from_corrections

                        with span(0, 0.5):
                            yield (taught := learn_from_corrections(results, recipe))
                    with span(0.5 * teach, 1):
                        yield segment_files(taught, inputs, output, **options)

            def show(step: Recipe | Run) -> None:
                if isinstance(step, Run):
                    remarks = [*step.failures, *step.notes][:_NOTES_SHOWN]
                    lines.extend([step.summary, *map(str, remarks)])
                else:
                    self.recipe = step
                    lines.append(str(getattr(step, "report", "")))

            self.follower.abandon()
            self._set_running(True)
            message = "Learning, then segmenting…" if teach else "Segmenting…"
            self.runner.submit(work, show, message, on_end=lambda: self._after_run(output, lines))

    def step(self, step: int = 1) -> None:
        """Show the next image of the list, or with -1 the one before."""
        if record := self.images.neighbour(step):
            self.show_image(record)

    def show_image(self, record: MaskRecord, row: int | None = None) -> None:
        """Show an image with its mask, and go to the cell in a row of its table."""
        if (results := self.results) is None:
            return
        self.images.choose(record.image)

        def show(opened: OpenedImage | None) -> None:
            if opened and self.save_correction():
                self._is_showing = True
                try:
                    recipe = {layers.RECIPE_KEY: results.settings.recipe}
                    self.display.show(results.folder, record, opened, **recipe)
                finally:
                    self._is_showing = False
            if row is not None:
                self.display.go_to_cell(results.cells(record), row)

        if self.display.record and self.display.record.mask == record.mask:
            self.loader.abandon()
            with self.reporting():
                show(None)
        else:
            self.loader.submit(lambda: results.read(record), show, "Reading…")

    def save_correction(self) -> bool:
        """Save any edits to the mask on show. It returns False if they could not be saved."""
        try:
            if self.display.save():
                self._tables_are_behind = True
                self._follow_changes()
        except InputError as error:
            self.loader.report(error)
            return False
        return True

    def check_patch(self) -> None:
        """Go to a random patch of the mask on show, with the Reference dock's tools."""
        with self.reporting():
            if self.display.record is None:
                raise InputError("Choose an image in the list first.")
            tools = show_dock(self.viewer, "Reference")
            tools.correct(self.display.mask, self.display.segmented_channel)
            tools.next_patch()

    def save_report(self) -> None:
        """Save the plot on show, the tables and the report in the results folder."""
        if self.save_correction():
            self._follow_changes(plot=self.measurement.value)

    def layers_changed(self) -> None:
        """Save a mask that was removed."""
        self.display.forget_removed()

    def shut_down(self) -> None:
        """Save the last edits, and leave the tables true."""
        self.closed = True
        super().shut_down()
        self._save_everything()
        self.display.release()
        self._look_out.stop()
        self._keys.close()

    def _build(self) -> None:
        self.folder = LineEdit(label="Folder", tooltip="A folder of images, or of results.")
        self.folder.native.setReadOnly(True)
        self.folder.native.setPlaceholderText("choose a folder of images")
        self.choose_button = button(
            "Open…", "Choose a folder of images, or of earlier results.", self.open_folder
        )
        self.form = RunForm(self, self.run, self.use_output)
        self.form.reading_changed.connect(self.survey)
        self.form.channels_changed.connect(self._take_channels)
        self.form.enabled = False
        self.images = ImageList()
        self.images.chosen.connect(self._show_named)
        self.measurement = ComboBox(tooltip="The measurement to plot by condition.")
        self.measurement.native.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.measurement.native.activated.connect(lambda: self._follow_changes())
        self.canvas = ConditionCanvas(plot_theme(self.viewer.theme))
        self.canvas.setToolTip("Click a faint point to see its cell, or a bold one for its image.")
        self.canvas.picked.connect(self.show_image)
        self.next_button = button(
            "Next (.)", "Show the next image; the comma goes back.", self.step
        )
        self.patch_button = button(
            "Check a patch",
            "Correct every cell in a random box. Such patches teach the recipe and show its bias.",
            self.check_patch,
        )
        self.patch_button.enabled = has_window(self.viewer)
        self.learn_button = button(
            "Learn and run",
            "Learn from the checked patches, and run again.",
            lambda: self.run(teach=True),
        )
        self.save_button = button(
            "Save figure, tables and report",
            "They go in the results folder.",
            self.save_report,
            main=True,
        )
        checking = Container(
            widgets=[
                row(self.next_button, self.patch_button, self.learn_button),
                self.measurement,
                self.save_button,
            ],
            labels=False,
        )
        checking.margins = (0, 4, 0, 0)
        checking.native.layout().insertWidget(2, self.canvas, 3)
        checking.native.layout().insertWidget(0, self.images, 2)
        self.checking = checking
        self.pages = QTabWidget()
        self.pages.addTab(self.form.native, "1. Run")
        self.pages.addTab(checking.native, "2. Check and plot")
        self.lay_out(form(with_button(self.folder, self.choose_button)), stretch=False)
        self.body.native.layout().addWidget(self.pages, 1)
        self.extend([self.loader, self.follower])
        # A clicked control would take the keys that step through the images.
        for control in (self.next_button, self.patch_button, self.learn_button, self.measurement):
            control.native.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _follow_segment_dock(self) -> None:
        """Take the Segment dock's recipe. One that has only just opened gets this dock's."""
        if self.closed or (dock := find_dock(self.viewer, "Segment")) is self._segment:
            return
        self._segment = dock
        if dock:
            self.follow(dock.recipe_changed, self._take_segment_recipe)
            with suppress(InputError):
                if replace(dock.recipe, channel=None) == Recipe.create() != self._recipe:
                    dock.recipe = self._recipe
                else:
                    self._show_recipe(dock.recipe)

    def _take_segment_recipe(self) -> None:
        if self._segment and not self._is_showing:
            with suppress(InputError):  # A value is being typed.
                self._show_recipe(self._segment.recipe)

    def _take_channels(self) -> None:
        self.recipe = self.form.with_channels(self.recipe)

    def _show_recipe(self, recipe: Recipe) -> None:
        self._recipe = recipe
        learned = ", learned from your cells" * bool(recipe.model or recipe.cell_model)
        size = "" if recipe.common.diameter else " Each image's cell size is estimated."
        self.form.recipe_text.say(f"Recipe: {describe(recipe)}{learned}.{size}")
        self.form.show_channels(recipe)

    def _set_running(self, is_running: bool) -> None:
        self._is_running = is_running
        for control in (self.form, self.checking, self.choose_button):
            control.enabled = not is_running

    def _after_run(self, output: Path, lines: list[str]) -> None:
        """Show what is there now, even if the run was cancelled."""
        self._set_running(False)
        if lines:
            self.runner.message.say("\n".join(filter(None, lines)))

        def reopen() -> Results | None:
            with self._turn:
                return Results(output) if holds_results(output) else None

        if self.save_correction():
            self.display.release()
            self.loader.submit(reopen, self._show_results, "Opening…")

    def _show_results(self, results: Results | None) -> None:
        self.results = results
        self.follower.abandon()
        self.form.enabled = self.output is not None
        self.images.show_results(results)
        self._show_plot(None)
        has_images = bool(results and results.images)
        self.pages.setTabEnabled(_CHECK_PAGE, results is not None)
        self.pages.setCurrentIndex(_CHECK_PAGE if has_images else _RUN_PAGE)
        if results and has_images:
            self.measurement.choices = []
            self.measurement.choices = [(measurement_title(n), n) for n in results.measurements]
            self.step()
            self._follow_changes()

    def _show_named(self, name: str) -> None:
        if name in self.images.records:
            self.show_image(self.images.records[name])
        elif self.results:
            self.loader.message.complain(f"{name}: {self.results.failures[name]}")

    def _show_plot(self, data: PlotData | None) -> None:
        self.canvas.show_data(data, plot_theme(self.viewer.theme))

    def _follow_changes(self, **options: Any) -> None:
        """Bring the plot up to date, and then the files, which take longer."""
        results, measurement = self.results, self.measurement.value
        if results is None or self._is_running or self.closed:
            return

        def work() -> Iterator[PlotData | list[str]]:
            with self._turn:
                is_behind = results.refresh(**options)
                yield results.plot_data(measurement)
                if is_behind or options:
                    yield results.update()

        def show(step: PlotData | list[str]) -> None:
            if isinstance(step, PlotData):
                self.images.show_results(results, keep_order=True)
                self._show_plot(step)
            else:
                self._tables_are_behind = False
                saved = f"Saved in {results.folder.name}; see experiment.html."
                lines = [*[saved] * ("plot" in options), *step[:_NOTES_SHOWN]]
                self.runner.message.say("")
                self.follower.message.say("\n".join(lines))

        self.follower.submit(work, show, "Updating the tables…")

    def _save_everything(self) -> None:
        """Save any edits, and wait until the tables have them."""
        self.save_correction()
        self.follower.abandon()
        if self.results and self._tables_are_behind:
            self._tables_are_behind = False
            with suppress(InputError), self._turn:
                self.results.update()
