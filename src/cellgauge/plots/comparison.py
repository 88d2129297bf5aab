"""The scatters of several contestants: overlaid, or as small multiples on equal axes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import PAPER, Style, Theme
from cellgauge.plots.guides import FONT_SIZE
from cellgauge.plots.scatter import Scatter, fitting_low
from cellgauge.plots.series import Series, one_series


def panel_figure(series: Sequence[Series], low: float) -> Figure:
    """Draw one small multiple by itself, for a page that lays them out and names them."""
    figure = Figure((2.2, 2.2), facecolor=PAPER.background)
    Scatter(figure.add_axes((0.17, 0.16, 0.81, 0.81)), words=False).show(series, low=low)
    return figure


class LinkedScatters:
    """The same cells under several contestants, with one cell ringed in all of them.

    Parameters
    ----------
    cells
        For each contestant's style, its columns. All have the same rows, and those that are
        ``copied`` from the contestant get no point.
    overlaid
        Share one axes, instead of a panel each.
    """

    def __init__(
        self, figure: Figure, cells: Mapping[Style, Columns], theme: Theme, overlaid: bool
    ) -> None:
        figure.clear()
        figure.set_facecolor(theme.background)
        series = [
            one_series(one, style, np.flatnonzero(~one["copied"])) for style, one in cells.items()
        ]
        groups = [series] if overlaid else [[one] for one in series]
        across = len(groups) if len(groups) <= 4 else math.ceil(len(groups) / 2)
        down, low = math.ceil(len(groups) / across), fitting_low(series)
        self.scatters = []
        for index, group in enumerate(groups):
            axes = figure.add_subplot(down, across, index + 1)
            scatter = Scatter(axes, theme, words=len(groups) == 1)
            scatter.show(group, low=low)
            axes.yaxis.set_label_text("TEE")  # The dock's plot is too low for more.
            if len(groups) > 1:
                style = group[0].style
                axes.set_title(
                    style.name, color=style.colour, size=FONT_SIZE, pad=2, parse_math=False
                )
                axes.label_outer()
                axes.set_xticks([low + (1 - low) / 2, 1])
            self.scatters.append(scatter)

    def nearest(self, x: float, y: float) -> int | None:
        """Return the row of the cell whose point lies near a position on the canvas, if any."""
        found = (scatter.nearest(x, y) for scatter in self.scatters)
        return next((row for _, row in filter(None, found)), None)

    def mark(self, row: int | None) -> None:
        """Ring one cell in every panel, or none."""
        for scatter in self.scatters:
            scatter.mark(np.vstack([one.points[one.rows == row] for one in scatter.series]))
