"""Match error per cell or image, kept as sum and count for paired tests."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.metrics.evaluation import Evaluation
from cellgauge.metrics.result import Columns

#: With fewer uncopied cells than this, a copied cell counts for every mask but its source.
ENOUGH_OWN_CELLS = 5


class MatchErrors(NamedTuple):
    """For each cell or image, the sum of its match error entries and their number."""

    total: FloatArray
    number: FloatArray

    @classmethod
    def joined(cls, parts: Iterable[MatchErrors]) -> MatchErrors:
        """Put entries end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def mean(self) -> float:
        """The match error; 0 where there is nothing to find and nothing was added."""
        return float(self.total.sum() / max(float(self.number.sum()), 1))

    @property
    def samples(self) -> FloatArray:
        """A value per cell or image, whose mean and standard error are those of the match error.

        This linearises the ratio of two sums. Without added objects, it is each cell's own error.
        """
        if not self.number.any():
            return np.zeros(len(self.number))
        return self.mean + (self.total - self.mean * self.number) / self.number.mean()

    def at(self, which: Array) -> MatchErrors:
        """Keep some cells or images."""
        return MatchErrors(self.total[which], self.number[which])

    def pooled(self, groups: IntArray) -> MatchErrors:
        """Sum the cells that share a group."""
        index = np.unique(groups, return_inverse=True)[1]
        return MatchErrors(*(np.bincount(index, values).astype(float) for values in self))


def centres(columns: Columns) -> FloatArray:
    """Return the (row, column) of each cell or object."""
    return np.column_stack([columns["row"], columns["column"]])


def added_near(result: Evaluation) -> IntArray:
    """Count, for each cell, the added objects to which it is the nearest counted cell."""
    counted = np.flatnonzero(result.counted)
    if not len(counted) or not result.counted_added.any():
        return np.zeros(len(result.counted), int)
    tree = scipy.spatial.KDTree(centres(result.columns)[counted])
    nearest = tree.query(centres(result.added_columns)[result.counted_added])[1]
    return np.bincount(counted[nearest], minlength=len(result.counted))


def copied_cells(result: Evaluation, name: str) -> BoolArray:
    """Find the cells that were copied from this mask, under its name or under any other."""
    if "origin" not in result.columns:
        return np.zeros(len(result.counted), bool)
    repeated = (result.columns["origin"] == "copied") & result.columns["identical"]
    return repeated | result.copied_from(name)


def enough_own_cells(counted: BoolArray, copied: BoolArray) -> bool:
    """Say whether the cells that were not copied can judge by themselves."""
    return int(np.count_nonzero(counted & ~copied)) >= ENOUGH_OWN_CELLS
