"""Choosing cells by the range of a measurement."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import BoolArray
from cellgauge.core.errors import InputError, unknown_name
from cellgauge.measurements.columns import Columns


class Range(NamedTuple):
    """The values of a column that are kept, both ends included; ``None`` leaves an end open."""

    column: str
    low: float | None
    high: float | None

    @classmethod
    def parse(cls, column: str, limits: Any) -> Self:
        """Read limits given as a pair, or as text such as ``"20:400"`` or ``"20:"``."""
        try:
            low, high = map(_limit, limits.split(":") if isinstance(limits, str) else limits)
        except TypeError, ValueError:
            raise InputError(
                f"The range of {column} needs a low and a high end, such as 20:400 or 20:, "
                f"not {limits!r}."
            ) from None
        if low is not None and high is not None and low > high:
            raise InputError(f"The range of {column} starts at {low:g}, above its end {high:g}.")
        return cls(str(column).strip(), low, high)


def within(table: Columns, ranges: Iterable[Range]) -> BoolArray:
    """Mark the rows that lie in every range. A value that is missing lies in none."""
    kept = np.ones(len(table["label"]), bool)
    for column, low, high in ranges:
        if column not in table:
            raise unknown_name("measurement", column, table)
        kept &= table[column] >= (-math.inf if low is None else low)
        kept &= table[column] <= (math.inf if high is None else high)
    return kept


def _limit(value: Any) -> float | None:
    if value is None or not str(value).strip():
        return None
    if math.isnan(number := float(value)):
        raise ValueError
    return None if math.isinf(number) else number
