"""The threshold path: mean TEE against mean TET, with a handle that slides along it."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from cellgauge.core.arrays import FloatArray
from cellgauge.plots.colours import SERIES_COLOURS, Theme
from cellgauge.plots.guides import FONT_SIZE, draw_overlap_guides

_MARKERS = "osD^v<>"


class PathPlot:
    """Draws a path of (TET, TEE) points; ``marks`` names some of them by index."""

    def __init__(
        self, figure: Figure, points: FloatArray, marks: Mapping[str, int], theme: Theme
    ) -> None:
        figure.clear()
        figure.set_facecolor(theme.background)
        self._points, self._axes = points, figure.add_subplot()
        axes = self._axes
        draw_overlap_guides(axes, theme, 0.0, words=False)
        axes.set(xlabel="mean TET", ylabel="mean TEE")
        axes.plot(*points.T, color=theme.text, linewidth=1.2)
        for (name, index), colour, marker in zip(
            marks.items(), cycle(SERIES_COLOURS), cycle(_MARKERS)
        ):
            # Open shapes stay readable where several rules choose the same level.
            axes.plot(*points[index], marker, color=colour, fillstyle="none", mew=1.4, label=name)
        axes.legend(
            loc="lower left",
            ncols=2,
            frameon=False,
            fontsize=FONT_SIZE - 1,
            labelcolor=theme.text,
            handletextpad=0.2,
            columnspacing=0.8,
        )
        (self._handle,) = axes.plot([], [], "o", color=theme.text, markersize=13, alpha=0.45)

    def nearest(self, x: float, y: float) -> int:
        """Return the point of the path that is closest to a position on the canvas."""
        return int(np.hypot(*(self._axes.transData.transform(self._points) - (x, y)).T).argmin())

    def mark(self, index: int | None) -> None:
        """Put the handle on a point, or take it away."""
        self._handle.set_data(*self._points[[] if index is None else [index]].T)
