"""The part of the dock that learns from the drawn cells, and shows the improved mask."""

from collections.abc import Callable
from dataclasses import replace

from magicgui.widgets import CheckBox, Container
from napari.layers import Labels, Layer

from cellgauge.core.errors import InputError
from cellgauge.editing.recovery import fingerprint
from cellgauge.recipe.recipe import Recipe
from cellgauge.study import learning
from cellgauge.widgets.common.controls import Message, button, plot_theme, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import RECIPE_KEY, SAVE_KEY, parent_image
from cellgauge.widgets.common.runner import deliver_early
from cellgauge.widgets.common.slicing import IN_VIEW
from cellgauge.widgets.common.tabs import dock_named, find_dock, has_window
from cellgauge.widgets.reference.choices import ReferenceChoices
from cellgauge.widgets.reference.curve import ErrorCurve, has_levelled_off
from cellgauge.widgets.reference.lessons import Lessons
from cellgauge.widgets.reference.patches import PatchControls
from cellgauge.widgets.reference.tool_context import ToolContext

#: Edits outside a patch are learnt from once the user has paused this long.
_PAUSE_MS = 700
_LEVEL = "The last three patches were no better than the three before: more may not pay."


class Teaching:
    """Learns in the background from the cells of every image, always from the same start.

    Each run starts from the recipe that had seen none of them, so that its check is fair. The
    Segment dock is given each result, and makes the mask.

    Attributes
    ----------
    recipes
        The starting recipe, then each checked one that replaced it; Step back drops the last.
    runner
        Learns. The latest request wins, and drawing never waits for it.
    """

    def __init__(
        self,
        dock: Dock,
        choices: ReferenceChoices,
        patches: PatchControls,
        context: Callable[[], ToolContext],
    ) -> None:
        self._viewer, self._choices = dock.viewer, choices
        self._patches, self._context = patches, context
        self.lessons = Lessons(dock.viewer)
        self.recipes: list[Recipe] = []
        self.runner = dock.new_runner()
        self.learn_button = button(
            "Learn (G)", "Improve the mask from all that you drew, in every image.", self.learn
        )
        self.back_button = button("Step back", "Return to the mask before.", self.step_back)
        self.keep_learning = CheckBox(
            value=True,
            text="Keep learning",
            tooltip="Learn after each complete patch, and after edits outside a patch.",
        )
        self.result, self.curve = Message(), ErrorCurve()
        self.buttons = row(self.learn_button, self.back_button, self.keep_learning)
        self.buttons.enabled, self.back_button.enabled = has_window(dock.viewer), False
        self.status = Container(widgets=[self.result], labels=False)
        self.status.margins = (0, 0, 0, 0)
        self.status.native.layout().addWidget(self.curve)
        #: The recipe that was last given to the Segment dock, which may be an unchecked one.
        self._shown: Recipe | None = None
        self._seen: tuple[Labels, tuple[object, ...]] | None = None
        self._soon = timer(self._learn_if_idle, _PAUSE_MS, dock.native)

    @property
    def follows_edits(self) -> bool:
        """Whether the switch is on, and the mask came from a recipe that can learn."""
        mask = self._mask()
        # The Experiment dock learns from the masks that it keeps saved.
        if mask is None or SAVE_KEY in mask.metadata:
            return False
        recipe = mask.metadata.get(RECIPE_KEY)
        can_learn = recipe is not None and recipe.declared_method.uses_model
        return bool(can_learn and self.keep_learning.value and has_window(self._viewer))

    def learn(self) -> None:
        """Learn from every lesson now, in place of any run that is under way."""
        self._soon.stop()
        try:
            start = self._start()
            self._take_lesson(start)
            if not self.lessons:
                raise InputError("Complete a patch or draw some cells first.")
        except InputError as error:
            self.runner.report(error)
            return
        images, references = self.lessons.arguments()
        if self.recipes[:1] != [start]:
            self.recipes = [start]

        def work() -> tuple[Recipe, learning.Learning | None]:
            learned = learning.learn(
                images, references, start=start, preview=lambda quick: deliver_early((quick, None))
            )
            return learned, learned.report

        self.result.say("")
        self.runner.submit(work, self._receive, "Learning…", self._drop_unchecked)

    def step_back(self) -> None:
        """Return to the recipe before the one on show."""
        self._stop()
        if len(self.recipes) > 1 and self._shown is self.recipes[-1]:
            self.recipes.pop()
        self._show(self.recipes[-1])
        self.result.say("Stepped back. Your cells are kept, and Learn uses them all again.")

    def start_over(self) -> None:
        """Forget the other images' cells, and return to the starting recipe."""
        self._stop()
        self.lessons.clear()
        self._patches.scores.clear()
        del self.recipes[1:]
        self._drop_unchecked()
        self.result.say("")
        self._show_curve()

    def follow_edits(self, at_once: bool = False) -> None:
        """Note the reference as it is now, and learn if it changed in a way that calls for it."""
        edited = self._context().edited
        self._show_curve()
        self.lessons.forget_discarded()
        is_partial = edited.reference.complete is not True
        if not (edited.is_in_memory and is_partial) or SAVE_KEY in edited.layer.metadata:
            return
        seen, self._seen = self._seen, (edited.layer, fingerprint(edited.reference))
        if seen is None or seen[0] is not edited.layer or seen == self._seen:
            return
        boxes_changed = seen[1][-1] != self._seen[1][-1]
        if not boxes_changed and (self._patches.open or edited.is_a_mask):
            return
        if self._image() is not None and has_window(self._viewer):
            self._take_lesson(self._start())
        if self.follows_edits:
            self._learn_if_idle() if at_once else self._soon.start()

    def shut_down(self) -> None:
        """Leave no unchecked recipe behind."""
        self._stop()
        if find_dock(self._viewer, "Segment"):
            self._drop_unchecked()

    def _learn_if_idle(self) -> None:
        if self.lessons:
            self.learn()
        elif self.recipes:  # All was undone.
            self.start_over()

    def _mask(self) -> Labels | None:
        """Return the mask to improve, which may be the layer that is corrected in place."""
        reference = self._choices.reference.value
        is_mask = reference is not None and RECIPE_KEY in reference.metadata
        return reference if is_mask else self._choices.mask.value

    def _image(self) -> Layer | None:
        mask = self._mask()
        return (mask and parent_image(self._viewer, mask)) or self._choices.image.value

    def _start(self) -> Recipe:
        """Return the mask's recipe, as it would be without what these lessons taught it."""
        mask = self._mask()
        if not (recipe := mask and mask.metadata.get(RECIPE_KEY)):
            segment = dock_named(self._viewer, "Segment")
            segment.image.value = self._image() or segment.image.value
            recipe = segment.recipe
        if not recipe.declared_method.uses_model:
            recipe = recipe.with_method("auto").with_splitter("auto")
        ours = [each for each in (*self.recipes[1:], self._shown) if each is not None]
        if recipe in ours:
            return self.recipes[0]
        if any((recipe.model, recipe.cell_model) == (e.model, e.cell_model) for e in ours):
            first = self.recipes[0]  # The user has changed a setting since.
            return replace(recipe, model=first.model, cell_model=first.cell_model)
        return recipe

    def _take_lesson(self, start: Recipe) -> None:
        if (image := self._image()) is None:
            raise InputError("Open the image that the cells were drawn on.")
        segment, patch = find_dock(self._viewer, "Segment"), self._patches.open
        is_same = segment is not None and segment.image.value is image
        self.lessons.update(
            image,
            self._context().edited,
            segment.scope.value.replace("T", IN_VIEW) if is_same else "",
            in_all_channels=(start.channel, start.nuclei) != (None, None),
            unchecked=patch.copied_ids if patch else (),
        )

    def _receive(self, result: tuple[Recipe, learning.Learning | None]) -> None:
        recipe, report = result
        if report is None:
            self.result.say("This is a first try, which is still being checked.")
        else:
            recipe = recipe if report.improved else self.recipes[0]
            if recipe is not self.recipes[-1]:
                self.recipes.append(recipe)
            images = f"It uses {len(self.lessons)} images." * (len(self.lessons) > 1)
            advice = _LEVEL * has_levelled_off(self._patches.scores)
            self.result.say(" ".join(filter(None, (str(report), images, advice))))
        self._show(recipe)

    def _drop_unchecked(self) -> None:
        if self._shown is not None and self._shown is not self.recipes[-1]:
            self._show(self.recipes[-1])
            self.result.say("")

    def _show(self, recipe: Recipe) -> None:
        self._shown = recipe
        self.back_button.enabled = recipe is not self.recipes[0]
        segment, mask, image = dock_named(self._viewer, "Segment"), self._mask(), self._image()
        if image is None or (mask is not None and mask is self._choices.reference.value):
            segment.recipe = recipe  # The mask is the user's now, so only the recipe changes.
        else:
            segment.rerun(recipe, image, mask, self._choose_mask)
        self._show_curve()

    def _choose_mask(self, layer: Labels) -> None:
        if self._choices.mask.value is not layer and layer in self._choices.mask.choices:
            self._choices.mask.value = layer

    def _show_curve(self) -> None:
        scores = self._patches.scores if self.recipes else []
        self.curve.show_scores(scores, plot_theme(self._viewer.theme))

    def _stop(self) -> None:
        self._soon.stop()
        self.runner.abandon()
        self.runner.message.say("")
