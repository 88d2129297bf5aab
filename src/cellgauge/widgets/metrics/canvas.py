"""The scatter as a Qt widget. Only the points are redrawn when they move."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import QSizePolicy

from cellgauge.core.arrays import FloatArray
from cellgauge.plots.colours import Theme
from cellgauge.plots.scatter import Scatter
from cellgauge.plots.series import Series
from cellgauge.plots.stamps import stamp_markers

#: Room for ticks and labels, in pixels at 100 dpi: left, bottom, and the other two sides.
_LEFT, _BOTTOM, _RIM = 42, 33, 3
#: Readable on both themes.
_FAINT = "#909090"


class ScatterCanvas(FigureCanvasQTAgg):
    """Signals carry the table row of the point under the mouse, or -1."""

    hovered = Signal(int)
    picked = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__(Figure(dpi=100, facecolor=theme.background))
        self.scatter = Scatter(self.figure.add_axes((0, 0, 1, 1)), theme, animated=True)
        self._background: Any = None
        style: dict[str, Any] = {"color": _FAINT, "alpha": 0.5, "linewidth": 0.6}
        self.trails = Line2D([], [], **style)
        self.origins = Line2D(
            [], [], linestyle="", marker="o", markersize=4, fillstyle="none", **style
        )
        for line in (self.trails, self.origins):
            line.set(figure=self.figure, transform=self.scatter.axes.transData)
            line.set_clip_box(self.scatter.axes.bbox)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 190)
        self.mpl_connect("draw_event", self._keep_background)
        self.mpl_connect("resize_event", self._fit_axes)
        self.mpl_connect("motion_notify_event", self._on_move)
        self.mpl_connect("figure_leave_event", lambda _: self.hovered.emit(-1))
        self.mpl_connect("button_press_event", lambda event: self.picked.emit(self._row_at(event)))

    def sizeHint(self) -> QSize:
        """Ask for little, and take what is spare."""
        return self.minimumSize()

    def show_series(
        self, series: Sequence[Series], marked: FloatArray, *view: Any, **guides: Any
    ) -> None:
        """Plot as :meth:`Scatter.show` does, with a ring on the marked points."""
        self.figure.set_facecolor(self.scatter.theme.background)
        if self.scatter.show(series, *view, **guides):
            self._background = None
        self.mark(marked)

    def set_moves(self, moves: FloatArray) -> None:
        """Join where points were to where they are, given as (points, 2, 2), from the next draw."""
        breaks = np.full((len(moves), 1, 2), np.nan)
        self.trails.set_data(*np.hstack([moves, breaks]).reshape(-1, 2).T)
        self.origins.set_data(*moves[:, 0].T)

    def mark(self, points: FloatArray) -> None:
        """Ring these points and redraw."""
        self.scatter.mark(points)
        if self._background is None:
            self.draw_idle()
        else:
            self.restore_region(self._background)
            self._draw_points()
            self.update()

    def _keep_background(self, event: object) -> None:
        self._background = self.copy_from_bbox(self.figure.bbox)
        self._draw_points()

    def _draw_points(self) -> None:
        renderer = self.get_renderer()
        if np.size(self.origins.get_xydata()):
            self.trails.draw(renderer)
            self.origins.draw(renderer)
        for artist in self.scatter.artists:
            stamp_markers(artist, renderer)

    def _fit_axes(self, event: object) -> None:
        self._background = None
        width, height = (max(100 * inches, 100) for inches in self.figure.get_size_inches())
        self.scatter.axes.set_position(
            (
                _LEFT / width,
                _BOTTOM / height,
                1 - (_LEFT + _RIM) / width,
                1 - (_BOTTOM + _RIM) / height,
            )
        )

    def _on_move(self, event: Any) -> None:
        row = self._row_at(event)
        self.setCursor(Qt.CursorShape.ArrowCursor if row < 0 else Qt.CursorShape.PointingHandCursor)
        self.hovered.emit(row)

    def _row_at(self, event: Any) -> int:
        found = self.scatter.nearest(event.x, event.y)
        return -1 if found is None else found[1]
