"""Letting Ctrl+Z undo what is not pixels, such as marking a patch complete.

napari's history holds only pixel changes, and has no public interface. So each other change is
entered there as a change of no pixels, and follows that entry between the undo and redo lists.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Any

import numpy as np
from napari.layers import Labels


@dataclass
class _Change:
    entry: Any
    do: Callable[[], object]
    undo: Callable[[], object]
    is_done: bool = True


class UndoHistory:
    """A Labels layer's history, with room for other changes."""

    def __init__(self, layer: Labels) -> None:
        self._layer = layer
        self._changes: list[_Change] = []
        layer.events.set_data.connect(self._follow)

    def release(self) -> None:
        """Stop following the layer."""
        self._layer.events.set_data.disconnect(self._follow)

    def run(self, do: Callable[[], object], undo: Callable[[], object]) -> None:
        """Make a change that Ctrl+Z undoes, in its turn among the edits to pixels."""
        nothing = np.empty(0, int)
        entry = ((nothing,) * self._layer.ndim, nothing, nothing)
        self._layer._redo_history.clear()
        self._layer._undo_history.append([entry])
        self._changes = [*(c for c in self._changes if c.is_done), _Change(entry, do, undo)]
        do()

    @contextmanager
    def one_step(self) -> Iterator[None]:
        """Make one Ctrl+Z undo all the changes in the block."""
        history = self._layer._undo_history
        last = history[-1] if history else None
        yield
        added = list(takewhile(lambda step: step is not last, reversed(history)))
        if added:
            history.append(list(chain(*reversed([history.pop() for _ in added]))))

    def _follow(self, event: object) -> None:
        done, undone = (
            {id(entry) for step in history for entry in step}
            for history in (self._layer._undo_history, self._layer._redo_history)
        )
        for change in reversed(self._changes):
            if change.is_done and id(change.entry) in undone:
                change.is_done = False
                change.undo()
        for change in self._changes:
            if not change.is_done and id(change.entry) in done:
                change.is_done = True
                change.do()
