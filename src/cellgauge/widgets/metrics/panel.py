"""The result as the user sees it: a sentence, the main figures, the scatter and its legend."""

import math

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel, QVBoxLayout, QWidget

from cellgauge.core.arrays import FloatArray
from cellgauge.metrics.result import Evaluation
from cellgauge.plots.colours import Theme
from cellgauge.plots.scatter import fitting_low
from cellgauge.plots.series import TET_TEE, measure_series, status_series
from cellgauge.widgets.metrics.canvas import ScatterCanvas
from cellgauge.widgets.metrics.figures import Legend, MainFigures, legend_html
from cellgauge.widgets.metrics.worst import describe


class ResultPanel(QWidget):
    """Shows an evaluation, and names the cell under the mouse."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.figures, self.canvas = MainFigures(), ScatterCanvas(theme)
        self.legend = Legend()
        self.hover = QLabel(self.canvas)
        self.hover.setTextFormat(Qt.TextFormat.PlainText)
        self.hover.hide()
        self.hover.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hover.setStyleSheet("background: #202020; color: white; padding: 3px; font-size: 8pt;")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for widget in (self.figures, self.canvas, self.legend):
            layout.addWidget(widget, stretch=widget is self.canvas)
        self.canvas.hovered.connect(self._name_row)
        self._evaluation: Evaluation | None = None
        self._view, self._low = TET_TEE, 1.0

    def show_evaluation(
        self,
        evaluation: Evaluation,
        view: tuple[str, str],
        colour_by: str,
        marked_row: int | None,
        keep_view: bool,
        moves: FloatArray,
    ) -> None:
        """Plot an evaluation, with trails from where its cells were before learning.

        With ``keep_view`` the axes only widen, so that edits do not jolt them.
        """
        self._evaluation, self._view = evaluation, view
        columns = evaluation.columns
        if colour_by == "status":
            series = status_series(columns, view, evaluation.status_codes)
        else:
            series = measure_series(columns, colour_by, view)
        if view == TET_TEE:
            self._low = min(fitting_low(series), self._low if keep_view else 1.0)
            self._low = min(self._low, math.floor(5 * moves.min(initial=1)) / 5)
        self.canvas.set_moves(moves if view == TET_TEE else moves[:0])
        guides = {"region": evaluation.region, "een_cutoff": evaluation.scoring.een_cutoff}
        self.canvas.show_series(series, self._points(marked_row), view, low=self._low, **guides)
        self.figures.show_summary(evaluation.summary)
        self.legend.show_html(legend_html(evaluation, series, counts_first=colour_by == "status"))
        self.hover.hide()

    def mark(self, row: int | None) -> None:
        """Ring the point of one row; an added object has none."""
        self.canvas.mark(self._points(row))

    def _points(self, row: int | None) -> FloatArray:
        if row is None or self._evaluation is None or row >= len(self._evaluation.counted):
            return np.empty((0, 2))
        return np.array([[self._evaluation.columns[name][row] for name in self._view]])

    def _name_row(self, row: int) -> None:
        self.hover.setVisible(row >= 0)
        if row < 0 or self._evaluation is None:
            return
        name, status, tet, tee = describe(self._evaluation, row)
        columns = self._evaluation.columns
        scores = f"TET {tet}  TEE {tee}  d_seg {columns['d_seg'][row]:.2f}"
        een = f"  EEN {columns['een'][row]:.2f}" if "een" in columns else ""
        self.hover.setText(f"Cell {name}: {status}\n{scores}{een}")
        self.hover.adjustSize()
        across, up = self.canvas.scatter.axes.transData.transform(self._points(row))[0]
        ratio, size = self.canvas.devicePixelRatioF(), self.hover.size()
        left, top = across / ratio - size.width() / 2, self.canvas.height() - up / ratio + 12
        if top + size.height() > self.canvas.height():
            top -= size.height() + 24
        self.hover.move(int(np.clip(left, 0, self.canvas.width() - size.width())), int(top))
