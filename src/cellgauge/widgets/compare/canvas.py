"""The dock's plot: the scatters of the rows in view, or the threshold path."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import QSizePolicy

from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import Style, Theme
from cellgauge.plots.comparison import LinkedScatters
from cellgauge.plots.threshold_path import PathPlot
from cellgauge.study.threshold_path import ThresholdPath

#: Room for ticks, labels and titles, in pixels at 100 dpi.
_LEFT, _BOTTOM, _RIGHT, _TOP, _TITLE = 42, 33, 3, 3, 14


class CompareCanvas(FigureCanvasQTAgg):
    """``picked`` carries the row of a clicked cell, and ``dragged`` a point of the path."""

    picked = Signal(int)
    dragged = Signal(int)

    def __init__(self) -> None:
        super().__init__(Figure(dpi=100))
        self.plot: LinkedScatters | PathPlot | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 110)
        self.mpl_connect("resize_event", lambda _: self._fit())
        self.mpl_connect("button_press_event", self._on_press)
        self.mpl_connect("motion_notify_event", self._on_move)

    def sizeHint(self) -> QSize:
        """Ask for little, and take what is spare."""
        return self.minimumSize()

    def show_scatters(self, cells: Mapping[Style, Columns], theme: Theme, overlaid: bool) -> None:
        """Plot the same cells under each contestant; with none, leave the canvas blank."""
        self.figure.clear()
        self.figure.set_facecolor(theme.background)
        self.plot = LinkedScatters(self.figure, cells, theme, overlaid) if cells else None
        self._fit()

    def show_path(self, path: ThresholdPath, theme: Theme) -> None:
        """Plot a threshold path."""
        self.plot = PathPlot(self.figure, np.column_stack([path.tet, path.tee]), path.marks, theme)
        self._fit()

    def mark(self, index: int | None) -> None:
        """Ring a cell in every scatter, or put the handle on a point of the path."""
        if self.plot:
            self.plot.mark(index)
            self.draw_idle()

    def _fit(self) -> None:
        width, height = (max(100 * inches, 100) for inches in self.figure.get_size_inches())
        top = _TITLE if len(self.figure.axes) > 1 else _TOP
        self.figure.subplots_adjust(
            _LEFT / width, _BOTTOM / height, 1 - _RIGHT / width, 1 - top / height, 0.08, 0.25
        )
        self.draw_idle()

    def _on_press(self, event: Any) -> None:
        if self.plot and (index := self.plot.nearest(event.x, event.y)) is not None:
            (self.dragged if isinstance(self.plot, PathPlot) else self.picked).emit(index)

    def _on_move(self, event: Any) -> None:
        if isinstance(self.plot, PathPlot) and event.button:
            self._on_press(event)
        is_live = self.plot is not None and self.plot.nearest(event.x, event.y) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_live else Qt.CursorShape.ArrowCursor)
