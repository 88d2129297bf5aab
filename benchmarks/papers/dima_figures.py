"""Dima's Figures 4 to 9, from a table with a row per cell, method and choice of ``log``."""

from collections.abc import Iterator, Sequence
from itertools import product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmarks.papers import published
from benchmarks.papers.page import Results
from cellgauge.metrics.agreement import AgreementRegion, agreement_region
from cellgauge.plots.colours import RAMP, SERIES_COLOURS, Style
from cellgauge.plots.guides import FONT_SIZE
from cellgauge.plots.scatter import Scatter
from cellgauge.plots.series import EEN_D_SEG, one_series

#: The real set, whose condition is 0.
REAL = "neuroblastoma"
CONDITIONS = (1, 2, 3, 4, 5)

_LINES = {
    "large": Style("large simulated cells", SERIES_COLOURS[0]),
    "small": Style("small simulated cells", SERIES_COLOURS[1]),
    REAL: Style(REAL, SERIES_COLOURS[2]),
}
_CONDITIONS = {0: Style(REAL, "#555555")} | {
    condition: Style(f"condition {condition}", colour)
    for condition, colour in zip(CONDITIONS, RAMP, strict=True)
}


def figures(cells: pd.DataFrame, second: pd.DataFrame) -> Results:
    """Draw every figure; ``second`` holds the scores of the stand-in for a second person."""
    region = agreement_region(second.tet.to_numpy(), second.tee.to_numpy())
    return {
        "dima-figure-4": _second_reference(second, region),
        "dima-figure-5": _scatters(cells, "condition", region),
        "dima-figure-6": _scatters(cells[cells.condition.isin((0, 3))], "method", region),
        "dima-figure-7": _mean_distances(cells),
        "dima-figure-8": _against_een(cells[cells.line == "large"]),
        "dima-figure-9": _against_een(cells[cells.line == "small"]),
        "dima-figure-9-real": _against_een(cells[cells.line == REAL]),
    }


def _second_reference(second: pd.DataFrame, region: AgreementRegion | None) -> Figure:
    figure = Figure((4.2, 4.2), layout="constrained")
    axes = figure.add_subplot(box_aspect=1)
    _scatter(axes, second, region, low=0.6)
    axes.set_title(f"mean d_seg {second.d_seg.mean():.3f}", fontsize=FONT_SIZE + 1)
    return _with_legend(figure, [_LINES[line] for line in second.line.unique()])


def _scatters(cells: pd.DataFrame, by: str, region: AgreementRegion | None) -> Figure:
    figure = Figure(layout="constrained")
    for axes, chosen in _panels(figure, cells, by):
        _scatter(axes, chosen, region, low=0.0)
    return _with_legend(figure, list(_LINES.values()))


def _scatter(axes: Axes, cells: pd.DataFrame, region: AgreementRegion | None, low: float) -> None:
    lines = cells.groupby("line")
    scatter = Scatter(axes, words=False)
    scatter.show([one_series(rows, _LINES[line]) for line, rows in lines], region=region, low=low)
    for points in scatter.artists:
        points.set_markersize(3)
    for line, rows in lines:
        look = {"color": _LINES[line].colour, "markeredgecolor": "black", "zorder": 5}
        axes.plot(rows.tet.mean(), rows.tee.mean(), "*", markersize=11, **look)


def _against_een(cells: pd.DataFrame) -> Figure:
    figure = Figure(layout="constrained")
    for axes, chosen in _panels(figure, cells.dropna(subset="een"), "method"):
        series = [
            one_series(rows, _CONDITIONS[condition], view=EEN_D_SEG)
            for condition, rows in chosen.groupby("condition")
        ]
        scatter = Scatter(axes, words=False)
        scatter.show(series, EEN_D_SEG)
        for points in scatter.artists:
            points.set_markersize(3)
        for words in axes.texts:
            words.set_visible(False)
        axes.set(xlabel="EEN", xlim=(0, 1.05 * cells.een.max()), ylim=(-0.02, 1.05))
    return _with_legend(figure, [_CONDITIONS[condition] for condition in cells.condition.unique()])


def _mean_distances(cells: pd.DataFrame) -> Figure:
    figure = Figure((10, 3.4), layout="constrained")
    theirs = pd.DataFrame(published.D_SEG, [*CONDITIONS, "all"]).T.sort_values("all")
    panels = {"published": theirs[list(CONDITIONS)]} | {
        "here, log" if log else "here": rows.pivot_table("d_seg", "method", "condition")
        for log, rows in cells.groupby("log")
    }
    for axes, (title, means) in zip(
        figure.subplots(1, 3, sharey=True), panels.items(), strict=True
    ):
        for condition, column in means.loc[theirs.index].items():
            axes.plot(column, "o-", color=_CONDITIONS[condition].colour, markersize=4, lw=0.6)
        axes.set_title(title, fontsize=FONT_SIZE + 1)
        axes.tick_params(labelsize=FONT_SIZE)
        axes.tick_params("x", rotation=60)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("mean d_seg", fontsize=FONT_SIZE)
    figure.axes[0].set_ylim(0, 1)
    return _with_legend(figure, list(_CONDITIONS.values()))


def _panels(figure: Figure, cells: pd.DataFrame, by: str) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Yield a panel for each value of a column, first without ``log`` and then with it."""
    keys = list(product((False, True), cells[by].unique()))
    rows = -(-len(keys) // 6)
    figure.set_size_inches(11.5, 2.05 * rows + 0.3)
    for index, (log, value) in enumerate(keys, 1):
        axes = figure.add_subplot(rows, 6, index, box_aspect=1)
        name = _CONDITIONS[value].name if by == "condition" else value
        axes.set_title(name + ", log" * log, fontsize=FONT_SIZE + 1)
        yield axes, cells[(cells.log == log) & (cells[by] == value)]


def _with_legend(figure: Figure, styles: Sequence[Style]) -> Figure:
    handles = [Line2D([], [], ls="", marker="o", color=s.colour, label=s.name) for s in styles]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=6, frameon=False, fontsize=FONT_SIZE
    )
    return figure
