"""The chosen cell, kept in step across the scatter, the list and the viewer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Vectors

from cellgauge.metrics.lookup import Item, item_at, item_of_row, row_of_item
from cellgauge.widgets.metrics.live import LiveEvaluation
from cellgauge.widgets.metrics.overlays import Overlays
from cellgauge.widgets.metrics.panel import ResultPanel
from cellgauge.widgets.metrics.worst import WorstList

#: A press and release this close together, in screen pixels, is a click and not a drag.
_CLICK_SLACK = 4


class CellSelection:
    """Holds the choice by name and not by row, so that it survives edits."""

    def __init__(
        self, live: LiveEvaluation, overlays: Overlays, panel: ResultPanel, worst: WorstList
    ) -> None:
        self.item: Item | None = None
        self._live, self._overlays, self._panel, self._worst = live, overlays, panel, worst
        panel.canvas.picked.connect(self._on_point)
        worst.chosen.connect(self.go_to)

    @property
    def row(self) -> int | None:
        """The chosen row of the present evaluation."""
        evaluation = self._live.evaluation
        return None if evaluation is None or not self.item else row_of_item(evaluation, self.item)

    def go_to(self, row: int) -> None:
        """Choose a row, outline it, and centre the viewer on it. -1 chooses none."""
        evaluation = self._live.evaluation
        self._choose(None if evaluation is None or row < 0 else item_of_row(evaluation, row))
        self._outline(go_to=True)

    def refresh_outline(self) -> None:
        """Redraw the outline after a change, if one is on show."""
        if self.item and self._overlays.layer(Vectors) is not None:
            self._outline(go_to=False)

    def on_viewer_click(self, viewer: ViewerModel, event: Any) -> Iterator[None]:
        """Mark the point of the cell under a click in the image."""
        start, position = np.array(event.pos), event.position
        yield
        while event.type == "mouse_move":
            yield
        is_click = np.abs(event.pos - start).max() <= _CLICK_SLACK and viewer.dims.ndisplay == 2
        result, scored = self._live.evaluation, self._live.scored
        if not (is_click and result and scored):
            return
        if item := item_at(result, *scored.from_world(viewer, position)):
            self._choose(item)
            self.refresh_outline()

    def _on_point(self, row: int) -> None:
        self.go_to(row)
        if row >= 0:
            self._worst.setFocus()

    def _choose(self, item: Item | None) -> None:
        self.item = item
        self._panel.mark(self.row)
        self._worst.select(self.row)

    def _outline(self, go_to: bool) -> None:
        scored, evaluation = self._live.scored, self._live.evaluation
        if scored and evaluation and self.item and self.row is not None:
            self._overlays.outline(scored, evaluation, self.item, go_to)
        else:
            self._overlays.remove(Vectors)
