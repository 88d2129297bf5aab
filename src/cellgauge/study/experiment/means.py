"""Means by image, replicate and condition. Cells of one image or well are not independent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.image import Channel
from cellgauge.io.finding import natural_order
from cellgauge.measurements.columns import Columns
from cellgauge.metrics.confidence import Interval, mean_interval
from cellgauge.study.experiment.conditions import Group

_POSITIONS = ("frame", "label", "plane", "row", "column", "border")
_CONTROL = re.compile(r"\b(control|ctrl|dmso|vehicle|untreated|mock|wt)\b", re.IGNORECASE)
_RATIO = "nucleus_cytoplasm_ratio"


class Total(NamedTuple):
    """The sum of a measurement over the cells that have it, and their number."""

    sum: float
    cells: int

    @property
    def mean(self) -> float:
        """The mean over those cells; NaN if there are none."""
        return self.sum / self.cells if self.cells else np.nan


class ConditionMean(NamedTuple):
    """A measurement in one condition: each replicate's mean, and the number of cells in all."""

    replicates: dict[str, float]
    cells: int

    @property
    def mean(self) -> float:
        """The mean of the replicates' means."""
        return float(np.mean(list(self.replicates.values())))

    @property
    def sd(self) -> float:
        """Their standard deviation; NaN for a single replicate."""
        values = list(self.replicates.values())
        return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan

    @property
    def interval(self) -> Interval:
        """The mean with its 95% interval, whose ends are NaN for a single replicate."""
        found = mean_interval(list(self.replicates.values()), bounds=(-np.inf, np.inf))
        return found or Interval(self.mean, np.nan, np.nan)


class CellSample(NamedTuple):
    """A measurement in one image: its total, and some cells by their row in the image's table."""

    total: Total
    rows: IntArray
    values: FloatArray

    @classmethod
    def of(cls, table: Columns, measurement: str, size: int) -> CellSample:
        """Take cells at even steps through the sorted values, from a start that varies."""
        values = np.asarray(table.get(measurement, ()), float)
        known = np.flatnonzero(np.isfinite(values))
        size, start = min(size, len(known)), np.random.default_rng(len(known)).random()
        ranks = ((np.arange(size) + start) * len(known) / max(size, 1)).astype(int)
        rows = known[np.argsort(values[known])[ranks]]
        return cls(Total(float(values[known].sum()), len(known)), rows, values[rows])


def measurement_names(table: Columns) -> list[str]:
    """List the columns that describe a cell, rather than say which one it is and where."""
    return [name for name in table if name not in _POSITIONS]


def main_measurement(names: Sequence[str], nuclei: Channel | None) -> str:
    """Choose what to plot: a nuclear to cytoplasmic ratio if there is one, or else the size."""
    ratios = [name for name in names if name.startswith(_RATIO)]
    stain = str(nuclei).casefold()
    others = [
        name
        for index, name in enumerate(ratios)
        if stain not in (str(index), name.removeprefix(f"{_RATIO}_").casefold())
    ]
    sizes = (name for name in ("area_um2", "volume_um3") if name in names)
    return others[-1] if others else next(sizes, "area")


def totals(table: Columns) -> dict[str, Total]:
    """Sum each measurement over an image's cells."""
    names = measurement_names(table)
    values = np.array([table[name] for name in names], float)
    is_known = np.isfinite(values)
    sums, counts = values.sum(axis=1, where=is_known), is_known.sum(axis=1)
    return dict(zip(names, map(Total, sums.tolist(), counts.tolist()), strict=True))


def condition_means(images: Iterable[tuple[Group, Total]]) -> dict[str, ConditionMean]:
    """Pool the cells of each replicate, and gather the replicates by condition, controls first."""
    pooled: dict[str, dict[str, Total]] = defaultdict(dict)
    for group, total in images:
        if total.cells:
            before = pooled[group.condition].get(group.replicate, Total(0, 0))
            after = Total(before.sum + total.sum, before.cells + total.cells)
            pooled[group.condition][group.replicate] = after
    if len(pooled) > 1:
        pooled.pop("", None)  # Images without a condition.
    return {
        condition: ConditionMean(
            {replicate: total.mean for replicate, total in pooled[condition].items()},
            sum(total.cells for total in pooled[condition].values()),
        )
        for condition in in_order(pooled)
    }


def in_order(conditions: Iterable[str]) -> list[str]:
    """Sort conditions by name, but put the controls first."""
    return sorted(
        conditions,
        key=lambda name: (not _CONTROL.search(name.replace("_", " ")), natural_order(name)),
    )
