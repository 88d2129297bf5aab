"""A measurement by condition: cells faintly, and the mean of each image or well boldly."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellgauge.core.arrays import FloatArray
from cellgauge.metrics.confidence import Interval
from cellgauge.plots.colours import PAPER, SERIES_COLOURS, Theme
from cellgauge.plots.guides import FONT_SIZE

_UNITS = {"_um2": " (µm²)", "_um3": " (µm³)", "_um": " (µm)"}
_IN_PIXELS = {
    *("area", "nucleus_area", "cytoplasm_area"),
    *("diameter", "major_axis", "minor_axis", "perimeter"),
}
_GOLDEN = (5**0.5 - 1) / 2
#: Names stand upright, in a few short lines, for up to this many conditions.
_MOST_UPRIGHT = 4
_REACH_PIXELS = 8


@dataclass(frozen=True, eq=False)
class ConditionPoints:
    """A condition's name, its cells' values, its replicates' means, and the mean of those."""

    name: str
    cells: FloatArray
    replicates: FloatArray
    interval: Interval


def condition_figure(
    measurement: str, conditions: Sequence[ConditionPoints], replicate: str = "image"
) -> Figure:
    """Draw the plot for a paper or a report."""
    width = min(max(1.6 + 0.9 * len(conditions), 3.2), 24)
    figure = Figure((width, 3.6), facecolor=PAPER.background, layout="constrained")
    ConditionPlot(figure.add_subplot()).show(measurement, conditions, replicate)
    return figure


def measurement_title(name: str) -> str:
    """Turn a column's name, such as ``area_um2``, into words."""
    unit = next((ending for ending in _UNITS if name.endswith(ending)), "")
    words = name.removesuffix(unit).replace("nucleus_cytoplasm", "nucleus/cytoplasm")
    in_pixels = " (pixels)" * (name in _IN_PIXELS)
    return words[0].upper() + words[1:].replace("_", " ") + _UNITS.get(unit, in_pixels)


class ConditionPlot:
    """Draws on given axes, and finds the point under the mouse."""

    def __init__(self, axes: Axes, theme: Theme = PAPER) -> None:
        self.axes, self.theme = axes, theme
        self._cells: list[FloatArray] = []
        self._replicates: list[FloatArray] = []

    def show(
        self, measurement: str, conditions: Sequence[ConditionPoints], replicate: str = "image"
    ) -> None:
        """Draw the conditions side by side; ``replicate`` says what a bold point stands for."""
        axes, ink = self.axes, self.theme.text
        axes.clear()
        limits = _limits(conditions)
        self._cells = [
            _spread(at, one.cells.clip(*limits), 0.3) for at, one in enumerate(conditions)
        ]
        self._replicates = [_spread(at, one.replicates, 0.2) for at, one in enumerate(conditions)]
        most_cells = max((len(one.cells) for one in conditions), default=0)
        most_replicates = max((len(one.replicates) for one in conditions), default=0)
        faintness = float(np.clip(8 / np.sqrt(most_cells + 1), 0.12, 0.45))
        size = float(np.clip(30 / np.sqrt(most_replicates + 1), 3, 7))
        for at, one in enumerate(conditions):
            style: dict[str, Any] = {
                "color": SERIES_COLOURS[at % len(SERIES_COLOURS)],
                "linestyle": "none",
            }
            below, above = one.cells < limits[0], one.cells > limits[1]
            within = self._cells[at][~(below | above)]
            axes.plot(*within.T, "o", ms=2.5, mew=0, alpha=faintness, **style)
            for marker, beyond in (("v", below), ("^", above)):
                axes.plot(*self._cells[at][beyond].T, marker, ms=4, mew=0, alpha=0.7, **style)
            axes.plot(*self._replicates[at].T, "o", ms=size, mec=ink, mew=size / 9, **style)
            mean, low, high = one.interval
            axes.plot([at - 0.3, at + 0.3], [mean, mean], color=ink, lw=1.5)
            axes.plot([at + 0.38] * 2, [low, high], "_-", color=ink, lw=1.2, ms=5, scaley=False)
        self._label(measurement, conditions, replicate)

    def nearest(self, x: float, y: float) -> tuple[int, bool, int] | None:
        """Find the point near a canvas position: its condition, whether it is a cell, its index."""
        for is_cell, layer in ((False, self._replicates), (True, self._cells)):
            reach, found = _REACH_PIXELS if is_cell else _REACH_PIXELS / 2, None
            for at, points in enumerate(layer):
                distances = np.hypot(*(self.axes.transData.transform(points) - (x, y)).T)
                if distances.min(initial=np.inf) < reach:
                    reach, found = distances.min(), (at, is_cell, int(distances.argmin()))
            if found:
                return found
        return None

    def _label(
        self, measurement: str, conditions: Sequence[ConditionPoints], replicate: str
    ) -> None:
        axes, ink = self.axes, self.theme.text
        text: dict[str, Any] = {"color": ink, "size": FONT_SIZE, "parse_math": False}
        names = [(one.name or "all images", len(one.replicates)) for one in conditions]
        if len(names) <= _MOST_UPRIGHT:
            labels = [f"{textwrap.fill(name, 14, max_lines=3)}\nn = {n}" for name, n in names]
            axes.set_xticks(range(len(names)), labels, **text)
        else:
            labels = [f"{name[:30]} (n = {n})" for name, n in names]
            axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", **text)
        axes.set_xlim(-0.5, max(len(names), 1) - 0.5)
        axes.set_ylabel(textwrap.fill(measurement_title(measurement), 24), **text)
        axes.set_xlabel(f"Bold: {replicate} means. Bar: 95% interval.", **text)
        axes.set_facecolor(self.theme.background)
        axes.tick_params(colors=ink, labelsize=FONT_SIZE)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(ink)


def _limits(conditions: Sequence[ConditionPoints]) -> tuple[float, float]:
    """Return the range to show. A few far cells would flatten the rest, so they go on its edge."""
    if not conditions:
        return 0, 1
    low, high = np.percentile(np.concatenate([one.cells for one in conditions]), (1, 99))
    means = np.concatenate([one.replicates for one in conditions])
    margin = (high - low) / 5
    return float(means.min(initial=low - margin)), float(means.max(initial=high + margin))


def _spread(position: int, values: FloatArray, width: float) -> FloatArray:
    """Place points to either side of their condition's position, the same way every time."""
    offsets = (0.5 + _GOLDEN * np.arange(len(values))) % 1 - 0.5
    return np.column_stack([position + 2 * width * offsets, values])
