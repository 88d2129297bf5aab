"""The buttons by which the user says, a key each, whether disputed objects are cells."""

from collections.abc import Callable, Sequence

from qtpy.QtGui import QKeySequence

from cellgauge.study.comparison.disputes import Answer, DisputedObject
from cellgauge.widgets.common.controls import button, row


class Questions:
    """Calls ``show`` with the object to look at, and ``on_answer`` once ``answers`` has changed."""

    def __init__(
        self,
        show: Callable[[DisputedObject], object],
        on_answer: Callable[[], object],
        draw_patch: Callable[[DisputedObject], object],
    ) -> None:
        self._show, self._on_answer = show, on_answer
        self.answers: list[Answer] = []
        self._disputed: list[DisputedObject] = []
        self._skipped: list[DisputedObject] = []
        self.show_button = button("Show them", "Look at the disputed objects.", self.ask, True)
        self.yes = button("Cell (Y)", "The ringed object is a cell.", lambda: self._say(True), True)
        self.no = button("No cell (N)", "It is not a cell.", lambda: self._say(False), True)
        self.skip = button("Skip", "Show another one (S).", self._skip)
        self.back = button("Back", "Take the last answer back (B).", self._take_back)
        self.patch = button(
            "Patch →", "Draw every cell around it instead.", lambda: draw_patch(self.current)
        )
        self._keyed = {"Y": self.yes, "N": self.no, "S": self.skip, "B": self.back}
        for key, one in self._keyed.items():
            one.native.setShortcut(QKeySequence(key))
        self.widget = row(self.show_button, *self._keyed.values(), self.patch)
        self.offer(())

    @property
    def current(self) -> DisputedObject:
        """The object to ask about; those that were skipped come last."""
        unseen = (one for one in self._disputed if one not in self._skipped)
        return next(unseen, self._disputed[0])

    def offer(self, disputed: Sequence[DisputedObject]) -> None:
        """Take the objects that are in dispute now, without showing any."""
        self._disputed = list(disputed)
        self.widget.visible = bool(disputed)
        self.pause()

    def ask(self) -> None:
        """Show the next object, and listen for the keys."""
        if self._disputed:
            self._show(self.current)
            self._listen(True)

    def pause(self) -> None:
        """Give the keys back, as the object is no longer on show."""
        self._listen(False)

    def _listen(self, is_asking: bool) -> None:
        self.show_button.visible = not is_asking
        for one in self._keyed.values():
            one.visible = is_asking
        self.back.enabled = bool(self.answers)

    def _say(self, is_cell: bool) -> None:
        self.answers.append(Answer(self.current.image, self.current.centre, is_cell))
        self._on_answer()

    def _take_back(self) -> None:
        self.answers.pop()
        self._on_answer()

    def _skip(self) -> None:
        self._skipped = [] if self.current in self._skipped else [*self._skipped, self.current]
        self.ask()
