"""The plot by condition as a Qt widget."""

from typing import Any

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import QSizePolicy

from cellgauge.plots.colours import Theme
from cellgauge.plots.conditions import ConditionPlot
from cellgauge.study.experiment.plot_data import PlotData


class ConditionCanvas(FigureCanvasQTAgg):
    """``picked`` carries a clicked point's record, and its cell's row or ``None``."""

    picked = Signal(object, object)

    def __init__(self, theme: Theme) -> None:
        super().__init__(Figure(dpi=100, layout="constrained", facecolor=theme.background))
        self.plot = ConditionPlot(self.figure.add_subplot(), theme)
        self.data: PlotData | None = None
        self.plot.show("area", [])
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 200)
        self.mpl_connect("motion_notify_event", self._on_move)
        self.mpl_connect("button_press_event", self._on_click)

    def sizeHint(self) -> QSize:
        """Ask for little, and take what is spare."""
        return self.minimumSize()

    def show_data(self, data: PlotData | None, theme: Theme) -> None:
        """Draw a measurement, or empty axes."""
        self.data, self.plot.theme = data, theme
        self.figure.set_facecolor(theme.background)
        if data is None:
            self.plot.show("area", [])
        else:
            self.plot.show(data.measurement, data.points, data.replicate)
        self.draw_idle()

    def _on_move(self, event: Any) -> None:
        is_near = self.plot.nearest(event.x, event.y) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_near else Qt.CursorShape.ArrowCursor)

    def _on_click(self, event: Any) -> None:
        if self.data and (point := self.plot.nearest(event.x, event.y)):
            self.picked.emit(*self.data.locate(*point))
