"""The Compare dock: try every method, see why one wins, tune it and take its recipe."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from napari.components import ViewerModel

from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.recipe.stages import GIVEN_NUCLEI
from cellgauge.study.comparison.disputes import DisputedObject
from cellgauge.study.comparison.live import Snapshot
from cellgauge.study.lineup import describe
from cellgauge.study.threshold_path import ThresholdPath, threshold_path
from cellgauge.study.tuning import TunedRecipe, tune
from cellgauge.widgets.common.controls import Message, button, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.edits import EditWatcher
from cellgauge.widgets.common.tabs import find_dock, show_dock
from cellgauge.widgets.common.warm_up import warm_up
from cellgauge.widgets.compare.choices import Choices
from cellgauge.widgets.compare.display import Display, Sweep
from cellgauge.widgets.compare.guidance import HOW_TO_LOOK, first_choice, next_step, summary
from cellgauge.widgets.compare.inputs import Inputs
from cellgauge.widgets.compare.lineup import TUNED, Lineup
from cellgauge.widgets.compare.questions import Questions


class CompareDock(Dock):
    """Ranks the methods against the references, and scores them again as those are drawn."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.choices = Choices(self, self._on_image, self._forget, self._rescore)
        self.image, self.reference = self.choices.image, self.choices.reference
        self.lineup = Lineup(self, lambda: self.reference.value, self._rescore)
        self.questions = Questions(self._ask_about, self._on_answer, self._draw_patch)
        self.try_button = button(
            "Try all", "Run every method, then each splitter on the best.", self.try_all, True
        )
        self.tune_button = button(
            "Tune", "Fit the settings of the best method to the reference.", self.tune
        )
        self.use_button = button(
            "Use this", "Send the highlighted recipe to Segment.", self.use_chosen, True
        )
        self.save_button = button(
            "Save report", "Save a figure, a methods paragraph and the tables.", self.save_report
        )
        self.headline, self.notes = Message(bold=True), Message()
        self._links = self.links("Reference")
        buttons = row(self.tune_button, self.use_button, self.save_button)
        for place, share in enumerate((1, 3, 2)):  # The middle button names a method.
            buttons.native.layout().setStretch(place, share)
        self.display = Display(self.viewer, buttons, self._on_drawn, self.runner.message.say)
        self.lay_out(
            *self.choices.widgets,
            row(self.try_button, self.lineup.button),
            self.headline,
            self.notes,
            self.questions.widget,
            self._links,
            self.display.widget,
        )
        layout = self.body.native.layout()
        layout.setSpacing(3)
        layout.setStretchFactor(self.display.widget.native, 1)
        self._inputs: Inputs | None = None
        self._scored: object = None
        self._watcher = EditWatcher(self._rescore)
        self._leave_soon = timer(self.display.leave, parent=self.native)
        self.display.on_panels = self.questions.pause
        self.display.on_image = lambda layer: setattr(self.image, "value", layer)
        self.tab.raised.connect(self._rescore)
        self.tab.covered.connect(lambda: self._leave_soon.start())
        changes = self.viewer.layers.events
        for emitter in (changes.inserted, changes.removed, changes.reordered):
            self.follow(emitter, self._on_users_layers)
        self.follow(self.viewer.dims.events.point, self.display.follow_sliders)
        self.follow(self.viewer.events.theme, self._on_theme)
        self.choices.follow_layers([])
        self.choices.show_image()
        warm_up(self.runner)

    def try_all(self) -> None:
        """Run every method afresh, and show the leaders."""
        with self.reporting():
            self._reset()
            in_use = self._recipe_in_use()
            self._inputs = Inputs(self.choices, in_use)
            self._links.hide()
            self.headline.say("")
            self.notes.say("")
            self.lineup.start(self._inputs.template, in_use)
            self._run("Trying every method…", self._show_leaders)

    def tune(self) -> None:
        """Tune the best row to the references, and rank the result by its held-out score."""
        if (snapshot := self.display.snapshot) is None or (name := self._row_to_tune()) is None:
            return
        start, methods, found = snapshot.comparison.recipes[name], self.lineup.methods, []
        images = [example.pixels_for(start) for example in snapshot.examples]
        references = [example.reference for example in snapshot.examples]
        self.runner.submit(
            lambda: found.append(tune(images, references, start=start, methods=methods)),
            lambda _: None,
            f"Tuning {name}… Cancel keeps the best so far.",
            # After Cancel the search still returns its best, and the next job waits for that.
            on_end=lambda: self._collect(found, name),
        )

    def use_chosen(self) -> None:
        """Run the highlighted recipe in the Segment dock."""
        recipe, image = self.display.chosen[1], self.display.image
        if recipe is None or image is None:
            return
        self.display.leave()
        segment = show_dock(self.viewer, "Segment")
        segment.image.value = image.layer
        segment.recipe = recipe
        if not image.is_cropped:
            segment.scope.value = image.scope
            segment.segment()

    def save_report(self) -> None:
        """Ask where, and write the report into a new folder there."""
        if self._inputs is None or (parent := self.ask_folder("Save the report in")) is None:
            return
        folders = (parent / f"comparison {n}".removesuffix(" 1") for n in count(1))
        folder = next(one for one in folders if not one.exists())
        snapshots = self._inputs.prepare(self.lineup, self.questions.answers, in_full=True)

        def save() -> Path:
            *_, last = snapshots()
            return last.comparison.save(folder)

        def show(path: Path) -> None:
            self.runner.message.say(f"Saved {path.name}, the figure and more in {folder}.")

        self.runner.submit(save, show, "Writing the report…")

    def layers_changed(self) -> None:
        """Keep up with the user's layers."""
        if not self.display.panels.changing:
            self.choices.follow_layers(list(self.lineup.masks.values()))
            self._rescore()

    def shut_down(self) -> None:
        """Give the viewer back, and free the labels."""
        super().shut_down()
        self._leave_soon.stop()
        self._reset()

    def _recipe_in_use(self) -> Recipe | None:
        """Return the Segment dock's recipe, if it needs nothing but the image."""
        segment = find_dock(self.viewer, "Segment")
        recipe: Recipe | None = segment and segment.recipe
        return recipe if recipe and recipe.nuclei != GIVEN_NUCLEI else None

    def _reset(self) -> None:
        if self._inputs is not None:
            self.runner.abandon()
            self.runner.message.say("")
        self._inputs = self._scored = None
        self._watcher.watch()
        self.questions.offer(())
        self.display.clear()
        self._show_next_step()

    def _forget(self) -> None:
        """Start afresh on other pixels, to which the user's answers do not apply."""
        self.questions.answers.clear()
        self._reset()

    def _on_image(self) -> None:
        if self._inputs and (image := self._inputs.images.get(self.image.value)):
            self.display.show_image(image)
            self._rescore()
        else:
            self._forget()

    def _show_next_step(self) -> None:
        self.try_button.enabled = self.image.value is not None
        if self._inputs is None:
            has_reference = any(self.choices.pairs().values())
            self._links.visible = self.image.value is not None and not has_reference
            headline, notes = next_step(self.image.value is not None, has_reference)
            self.headline.say(headline)
            self.notes.say(notes)

    def _run(self, message: str, then: Callable[[], object] | None = None) -> None:
        """Segment what is new and score everything, in the background."""
        if (inputs := self._inputs) is None:
            return
        snapshots = inputs.prepare(self.lineup, self.questions.answers)
        self._scored = inputs.state(self.lineup)
        self._watcher.watch(*inputs.watched(self.lineup))
        finished = []

        def work() -> Iterator[Snapshot]:
            yield from snapshots()
            finished.append(True)

        def end() -> None:
            if (snapshot := self.display.snapshot) is None:
                return
            if not finished:
                self.lineup.keep_only(snapshot.comparison.contestants)
                self._scored = inputs.state(self.lineup)
            inputs.guess_partial(snapshot)
            if finished and inputs.state(self.lineup) != self._scored:
                self._run(message, then)
                return
            self._show_verdict(snapshot)
            if not self.display.table.is_users_choice:
                self._choose_leaders()
            (then or self.display.draw)()

        def show(snapshot: Snapshot) -> None:
            self.display.show(snapshot, inputs.image_of, self.image.value)

        self.runner.submit(work, show, message, end)

    def _rescore(self) -> None:
        if self._inputs is None:
            self._show_next_step()
        elif self.tab.is_in_front and not self.runner.busy and not self.closed:
            self.choices.show_completeness()
            with self.reporting():
                if self._inputs.state(self.lineup) != self._scored:
                    self._run("Scoring…")

    def _show_verdict(self, snapshot: Snapshot) -> None:
        assert self._inputs is not None
        headline, notes = summary(snapshot, self._inputs.notes(self.lineup))
        self.headline.say(headline)
        self.notes.say(notes)
        self.questions.offer(snapshot.comparison.advice.disputed)

    def _choose_leaders(self) -> None:
        table, snapshot = self.display.table, self.display.snapshot
        if snapshot:
            table.choose(first_choice(snapshot), snapshot.comparison.best)
            table.is_users_choice = False
            table.scrollToTop()

    def _show_leaders(self) -> None:
        self._choose_leaders()
        if self.tab.is_in_front:
            self.display.enter()
        self.display.draw()
        if self.tune_button.enabled and not self.runner.message.value:
            self.runner.message.say(HOW_TO_LOOK)
        if self.tab.is_in_front:
            self.questions.ask()

    def _ask_about(self, disputed: DisputedObject) -> None:
        self.display.ring(disputed)
        self.runner.message.say(f"Is the ringed object a cell? Only {disputed.found_by} finds it.")

    def _on_answer(self) -> None:
        if (snapshot := self.display.snapshot) is None:
            return
        comparison = replace(snapshot.comparison, answers=tuple(self.questions.answers))
        self.display.update(snapshot := replace(snapshot, comparison=comparison))
        self._show_verdict(snapshot)
        if comparison.advice.disputed:
            self.questions.ask()
        else:
            self.runner.message.say("")
            self._run("Trying the splitters…", self._show_leaders)

    def _draw_patch(self, disputed: DisputedObject) -> None:
        assert self._inputs is not None
        image, point = self.display.locate(disputed.image, disputed.centre)
        if (reference := self.choices.pairs().get(image.layer)) is not None:
            self.display.leave()
            show_dock(self.viewer, "Reference").patch_at(
                image.layer, reference, image.point_in(reference, point)
            )

    def _row_to_tune(self) -> str | None:
        """Name the best row that has a recipe, unless there is no advice yet."""
        comparison = self.display.snapshot and self.display.snapshot.comparison
        if not comparison or comparison.best is None:
            return None
        names = (name for name in comparison.advice.order if name != TUNED)
        return next((name for name in names if name in comparison.recipes), None)

    def _collect(self, found: list[TunedRecipe], start: str) -> None:
        if found or self.runner.message.value == "Cancelled.":
            self.runner.submit(lambda: found, lambda _: self._enter_tuned(found, start))

    def _enter_tuned(self, found: list[TunedRecipe], start: str) -> None:
        report = found and found[0].report and replace(found[0].report, start=start)
        if not report or not report.improved:
            self.runner.message.say(str(report or "Cancelled."))
            return

        def show() -> None:
            self._show_leaders()
            self.runner.message.say(f"{report} It has {describe(found[0])}.")

        self.lineup.enter(TUNED, found[0])
        self._run("Scoring the tuned recipe…", show)

    def _on_drawn(self) -> None:
        display, (name, recipe) = self.display, self.display.chosen
        self.use_button.enabled = recipe is not None
        self.use_button.text = f"Use this: {name[:16]}".replace("&", "&&") if recipe else "Use this"
        self.tune_button.enabled = self._row_to_tune() is not None
        self.save_button.enabled = bool(display.snapshot and display.snapshot.comparison.best)
        if display.snapshot and display.shows_path and not display.sweep and not self.runner.busy:
            index, cache = display.example, StageCache()
            example = display.snapshot.examples[index]

            def show(path: ThresholdPath) -> None:
                display.sweep = Sweep(path, index, cache, int(path.match_error.argmin()))
                display.enter()
                display.draw()
                self.runner.message.say("This is the best level. Drag along the path.")

            self.runner.submit(lambda: threshold_path(example, cache=cache), show, "Sweeping…")

    def _on_users_layers(self, event: object) -> None:
        # The list is still sending its event, so its layers are changed afterwards.
        if self.display.panels.is_open and not self.display.panels.changing:
            self._leave_soon.start()

    def _on_theme(self, event: object) -> None:
        if self.display.snapshot:
            self.display.draw()
