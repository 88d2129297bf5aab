"""The Compare dock: try every method, see why one wins, tune it and take its recipe."""

from collections.abc import Callable, Iterator

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Labels
from qtpy.QtCore import QTimer

from cellgauge.methods.registry import METHODS
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.attempts import Contestant
from cellgauge.study.comparison.live import LiveComparison, Snapshot
from cellgauge.study.lineup import describe, method_names
from cellgauge.study.threshold_path import ThresholdPath, threshold_path
from cellgauge.study.tuning import TunedRecipe, tune
from cellgauge.widgets.common.controls import Message, button, row
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.edits import EditWatcher
from cellgauge.widgets.common.layers import reference_of
from cellgauge.widgets.common.tabs import show_dock
from cellgauge.widgets.common.warm_up import warm_up
from cellgauge.widgets.compare.choices import Choices
from cellgauge.widgets.compare.display import Display, Sweep
from cellgauge.widgets.compare.field import ComparedImage
from cellgauge.widgets.compare.guidance import HOW_TO_LOOK, first_choice, next_step, summary

_TUNED = "tuned"


class CompareDock(Dock):
    """Ranks the methods against a reference, and scores them again as it is drawn."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.choices = Choices(self, self._reset, self._rescore)
        self.image, self.reference = self.choices.image, self.choices.reference
        self.baselines = CheckBox(
            text="Add baselines", tooltip="Also try the methods that Gharipour & Liew compare with."
        )
        self.try_button = button(
            "Try all", "Run every method, then each splitter on the best.", self.try_all, True
        )
        self.tune_button = button(
            "Tune", "Search methods and settings for the best fit to the reference.", self.tune
        )
        self.use_button = button(
            "Use this", "Send the highlighted recipe to Segment.", self.use_chosen, True
        )
        self.headline, self.notes = Message(bold=True), Message()
        self._links = self.links("Reference")
        self.display = Display(
            self.viewer,
            row(self.tune_button, self.use_button),
            self._on_drawn,
            self.runner.message.say,
        )
        self.lay_out(
            *self.choices.widgets,
            row(self.try_button, self.baselines),
            self.headline,
            self.notes,
            self._links,
            self.display.widget,
        )
        layout = self.body.native.layout()
        layout.setSpacing(4)
        layout.setStretchFactor(self.display.widget.native, 1)
        self._live = LiveComparison()
        self._field: ComparedImage | None = None
        self._recipes: list[Contestant] = []
        self._methods: list[str] = []
        self._scored: object = None
        self._watcher = EditWatcher(self._rescore)
        self._leave_soon = QTimer(self.native)
        self._leave_soon.setSingleShot(True)
        self._leave_soon.timeout.connect(self.display.leave)
        self.tab.raised.connect(self._rescore)
        self.tab.covered.connect(lambda: self._leave_soon.start())
        changes = self.viewer.layers.events
        for emitter in (changes.inserted, changes.removed, changes.reordered):
            self.follow(emitter, self._on_users_layers)
        self.follow(self.viewer.dims.events.point, self.display.follow_sliders)
        self.follow(self.viewer.events.theme, self._on_theme)
        self.choices.follow_layers()
        self.choices.show_image()
        warm_up(self.runner)

    def try_all(self) -> None:
        """Run every method afresh, and show the leaders."""
        with self.reporting():
            self._reset()
            self._field = self.choices.field()
            self._links.hide()
            self.headline.say("")
            self.notes.say("")
            self._methods = method_names(baselines=self.baselines.value)
            self._recipes = [Contestant(name, Recipe.create(name)) for name in self._methods]
            self._play("Trying every method…", self._show_leaders)

    def tune(self) -> None:
        """Tune to the reference, and rank the result by its held-out score."""
        if (snapshot := self.display.snapshot) is None:
            return
        images = [example.image for example in snapshot.examples]
        references = [example.reference for example in snapshot.examples]
        methods, found = method_names(baselines=self.baselines.value), []
        self.runner.submit(
            lambda: found.append(tune(images, references, methods=methods)),
            lambda _: None,
            "Tuning… Cancel keeps the best so far.",
            # After Cancel the search still returns its best, and the next job waits for that.
            on_end=lambda: self._collect(found),
        )

    def use_chosen(self) -> None:
        """Run the highlighted recipe in the Segment dock."""
        recipe, field = self.display.chosen[1], self._field
        if recipe is None or field is None:
            return
        self.display.leave()
        segment = show_dock(self.viewer, "Segment")
        segment.image.value = field.layer
        segment.recipe = recipe
        if field.layer.rgb:
            segment.channel.value = field.selection.channel
        if not field.is_cropped:
            segment.scope.value = field.scope
            segment.segment()

    def layers_changed(self) -> None:
        """Keep up with the user's layers."""
        if not self.display.panels.changing:
            self.choices.follow_layers()
            self._rescore()

    def shut_down(self) -> None:
        """Give the viewer back, and free the labels."""
        super().shut_down()
        self._leave_soon.stop()
        self._reset()

    def _reset(self) -> None:
        if self._field is not None:
            self.runner.abandon()
            self.runner.message.say("")
        self._live, self._field, self._scored = LiveComparison(), None, None
        self._watcher.watch()
        self.display.clear()
        self._show_next_step()

    def _show_next_step(self) -> None:
        self.try_button.enabled = self.image.value is not None
        self._links.visible = self.image.value is not None and self.reference.value is None
        if self._field is None:
            headline, notes = next_step(self.image.value, self.reference.value)
            self.headline.say(headline)
            self.notes.say(notes)

    def _masks(self) -> dict[str, Labels]:
        taken = {*METHODS, _TUNED}
        return {
            f"{layer.name} (layer)"
            if layer.name.partition(" + ")[0] in taken
            else layer.name: layer
            for layer in self.choices.masks
        }

    def _labels_state(self, field: ComparedImage) -> object:
        """Return a value that changes whenever the scores would."""
        layers = {"": self.reference.value, **self._masks()}
        pixels = [(name, field.checksum(one)) for name, one in layers.items() if one is not None]
        facts = None if self.reference.value is None else reference_of(self.reference.value)
        return pixels, facts and (facts.complete, dict(facts.origins)), self.choices.partial.value

    def _play(self, message: str, then: Callable[[], object] | None = None) -> None:
        field, live, methods, masks = self._field, self._live, self._methods, self._masks()
        if field is None:
            return
        self._scored = self._labels_state(field)
        self._watcher.watch(self.reference.value, *masks.values())
        read = field.reader(self.reference.value, masks, self.choices.partial.value)
        contestants = self._recipes + [
            Contestant(name, alias=one.name) for name, one in masks.items()
        ]
        finished = []

        def work() -> Iterator[Snapshot]:
            yield from live.run(read(), contestants, methods)
            finished.append(True)

        def end() -> None:
            if (snapshot := self.display.snapshot) is None:
                return
            if not finished:  # What Cancel cut off must not start again with the next edit.
                self._recipes = [
                    one for one in snapshot.comparison.contestants.values() if one.recipe
                ]
                self._methods = []
            if snapshot.comparison.standings.looks_partial and not self.choices.is_guessed_partial:
                self.choices.guess_partial()
            if self._labels_state(field) != self._scored and finished:
                self._play(message, then)
                return
            headline, notes = summary(snapshot, field, self.choices.is_guessed_partial)
            self.headline.say(headline)
            self.notes.say(notes)
            if not self.display.table.is_users_choice:
                self._choose_leaders()
            (then or self.display.draw)()

        self.runner.submit(work, lambda snapshot: self.display.show(field, snapshot), message, end)

    def _rescore(self) -> None:
        if self._field is None:
            self._show_next_step()
        elif self.tab.is_in_front and not self.runner.busy and not self.closed:
            self.choices.show_completeness()
            if self._labels_state(self._field) != self._scored:
                with self.reporting():
                    self._play("Scoring…")

    def _choose_leaders(self, first: str | None = None) -> None:
        table, snapshot = self.display.table, self.display.snapshot
        names = first_choice(snapshot, first) if snapshot else []
        table.choose(names, next(iter(names), None))
        table.is_users_choice = first is not None
        table.scrollToTop()

    def _show_leaders(self, first: str | None = None) -> None:
        self._choose_leaders(first)
        if self.tab.is_in_front:
            self.display.enter()
        self.display.draw()
        if self.tune_button.enabled and not self.runner.message.value:
            self.runner.message.say(HOW_TO_LOOK)

    def _collect(self, found: list[TunedRecipe]) -> None:
        if found or self.runner.message.value == "Cancelled.":
            self.runner.submit(lambda: found, self._enter_tuned)

    def _enter_tuned(self, found: list[TunedRecipe]) -> None:
        report = found[0].report if found else None
        if report is None or not report.improved:
            self.runner.message.say(str(report or "Cancelled."))
            return

        def show() -> None:
            self._show_leaders(_TUNED)
            self.runner.message.say(f"{report} It has {describe(found[0])}.")

        self._recipes = [one for one in self._recipes if one.name != _TUNED]
        self._recipes.append(Contestant(_TUNED, found[0]))
        self._play("Scoring the tuned recipe…", show)

    def _on_drawn(self) -> None:
        display, (name, recipe) = self.display, self.display.chosen
        self.use_button.enabled = recipe is not None
        self.use_button.text = f"Use this: {name}" if recipe else "Use this"
        self.tune_button.enabled = bool(
            display.snapshot and display.snapshot.comparison.standings.cells
        )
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
