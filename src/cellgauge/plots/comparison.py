"""Several contestants: their ranked errors, and their scatters overlaid or side by side."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import PAPER, Style, Theme
from cellgauge.plots.guides import FONT_SIZE
from cellgauge.plots.scatter import Scatter, fitting_low
from cellgauge.plots.series import Series, measure_series, one_series

#: With more images than this, the dots of single images would hide the interval.
_MOST_DOTS = 200


class RankedError(NamedTuple):
    """A contestant's match error, with its 95% interval, its value on each image, and its group."""

    style: Style
    error: float
    interval: tuple[float, float] | None
    by_image: Sequence[float]
    group: str


def ranking_figure(ranked: Sequence[RankedError], cells: Sequence[Columns]) -> Figure:
    """Draw a figure two columns wide: every contestant's error, and the first ones' scatters."""
    heights = 0.6 + 0.21 * len(ranked), 2.5
    figure = Figure((7.0, sum(heights)), layout="constrained", facecolor=PAPER.background)
    places = figure.add_gridspec(2, height_ratios=heights)
    top, bottom = figure.add_subfigure(places[0]), figure.add_subfigure(places[1])
    _draw_ranking(top.add_subplot(), ranked)
    series = [measure_series(one, "status") for one in cells]
    low = fitting_low([one for several in series for one in several])
    legend: dict[object, Artist] = {}
    for index, (entry, several) in enumerate(zip(ranked, series, strict=False)):
        scatter = Scatter(bottom.add_subplot(1, len(cells), index + 1, box_aspect=1), words=False)
        scatter.show(several, low=low)
        scatter.axes.set_title(entry.style.name, size=FONT_SIZE, parse_math=False)
        scatter.axes.set_xlabel("Share of the cell found (TET)")
        scatter.axes.set_ylabel("Share of the mask right (TEE)")
        scatter.axes.label_outer()
        legend |= {handle.get_label(): handle for handle in scatter.legend_handles(counts=False)}
    bottom.legend(
        handles=list(legend.values()),
        loc="outside right center",
        frameon=False,
        fontsize=FONT_SIZE,
        handletextpad=0.2,
    )
    for letter, part in zip("ab", (top, bottom), strict=True):
        part.text(0.004, 1, letter, va="top", weight="bold", size=FONT_SIZE + 3)
    return figure


def _draw_ranking(axes: Axes, ranked: Sequence[RankedError]) -> None:
    for place, (style, error, interval, by_image, _) in enumerate(ranked):
        axes.barh(place, error, 0.7, color=style.colour, alpha=0.6, linewidth=0)
        if 1 < len(by_image) <= _MOST_DOTS:
            heights = place + np.linspace(-0.22, 0.22, len(by_image))
            axes.plot(by_image, heights, ".", color=PAPER.text, alpha=0.55, ms=5, mew=0)
        if interval:
            axes.plot(interval, [place] * 2, "-|", color=PAPER.text, lw=0.9, ms=5)
    axes.set_yticks(range(len(ranked)), [one.style.name for one in ranked], parse_math=False)
    axes.set(xlim=(0, None), ylim=(len(ranked) - 0.5, -0.5))
    axes.set_xlabel("Match error (0 is perfect)", size=FONT_SIZE)
    axes.tick_params(labelsize=FONT_SIZE, length=2)
    axes.spines[["top", "right"]].set_visible(False)
    if len({one.group for one in ranked}) > 1:
        for place, one in enumerate(ranked):
            axes.text(
                1.01,
                place,
                one.group,
                transform=axes.get_yaxis_transform(),
                va="center",
                size=FONT_SIZE,
            )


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
