"""Ranking by paired t-tests with Bonferroni's correction, as in Gharipour & Liew's Table 6."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from cellgauge.core.errors import InputError

ALPHA = 0.05


class PairedTest(NamedTuple):
    """A two-sided paired t-test. ``t`` and ``p`` are NaN with fewer than two pairs."""

    pairs: int
    difference: float
    t: float
    p: float


def paired_t_test(first: ArrayLike, second: ArrayLike) -> PairedTest:
    """Test whether the mean of ``first - second`` is zero, skipping pairs with a missing value."""
    differences = np.asarray(first, float) - np.asarray(second, float)
    differences = differences[np.isfinite(differences)]
    pairs = len(differences)
    mean = float(differences.mean()) if pairs else math.nan
    if pairs < 2:
        return PairedTest(pairs, mean, math.nan, math.nan)
    if standard_error := differences.std(ddof=1) / math.sqrt(pairs):
        t = float(mean / standard_error)
    else:
        t = math.copysign(math.inf, mean) if mean else 0.0
    return PairedTest(pairs, mean, t, float(2 * scipy.special.stdtr(pairs - 1, -abs(t))))


@dataclass(frozen=True)
class Ranking:
    """Contestants from best to worst; ``str()`` writes them as ``A > B = C``.

    Each sign compares two neighbours, so the ends of a chain of ``=`` may still differ.

    Attributes
    ----------
    means
        Each contestant's mean score, best first.
    tests
        The test of every pair, keyed by (better, worse).
    alpha
        The chance of calling any pair different that is not.
    """

    means: dict[str, float]
    tests: dict[tuple[str, str], PairedTest]
    alpha: float = ALPHA

    @property
    def order(self) -> list[str]:
        """The names, best first."""
        return list(self.means)

    @property
    def leaders(self) -> list[str]:
        """The best contestant, and those that the tests cannot tell from it."""
        best, *others = self.order or [""]
        return self.order[:1] + [name for name in others if not self.differ(best, name)]

    def corrected_p(self, first: str, second: str) -> float:
        """Return a pair's p-value, multiplied by the number of pairs and capped at 1."""
        test = self.tests.get((first, second)) or self.tests[second, first]
        return float(np.minimum(test.p * len(self.tests), 1.0))

    def differ(self, first: str, second: str) -> bool:
        """Say whether two contestants differ significantly."""
        return self.corrected_p(first, second) < self.alpha

    def __str__(self) -> str:
        rest = (f" {'>' if self.differ(a, b) else '='} {b}" for a, b in pairwise(self.order))
        return "".join([*self.order[:1], *rest])


def rank(
    scores: Mapping[str, ArrayLike], *, higher_is_better: bool = False, alpha: float = ALPHA
) -> Ranking:
    """Order contestants by their mean score, and test every pair.

    Parameters
    ----------
    scores
        For each contestant, a score per image (or cell), in the same order for all. ``None`` or
        NaN marks a missing score, and a contestant with no score at all is left out.
    higher_is_better
        True for scores such as Jaccard, False for errors and distances.
    alpha
        The significance level of the whole family of tests.

    Examples
    --------
    >>> str(rank({"C": [5.0, 6.2, 7.0], "A": [1.0, 2.1, 3.0], "B": [5.1, 5.9, 7.1]}))
    'A > B = C'
    """
    columns = {name: np.asarray(values, float) for name, values in scores.items()}
    if len({values.shape for values in columns.values()}) > 1:
        raise InputError("Every contestant needs the same number of scores, so that they pair up.")
    means = {
        name: float(values[np.isfinite(values)].mean())
        for name, values in columns.items()
        if np.isfinite(values).any()
    }
    order = sorted(means, key=means.__getitem__, reverse=higher_is_better)
    tests = {(a, b): paired_t_test(columns[a], columns[b]) for a, b in combinations(order, 2)}
    return Ranking({name: means[name] for name in order}, tests, alpha)
