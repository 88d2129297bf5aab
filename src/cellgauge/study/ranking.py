"""Ranking by paired t-tests with Bonferroni's correction, as in Gharipour & Liew's Table 6."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle, product, starmap
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from cellgauge.core.errors import InputError

ALPHA = 0.05
#: Tests that pair fewer images than this can prove almost nothing.
ENOUGH_IMAGES = 5


class PairedTest(NamedTuple):
    """A two-sided paired t-test. Below two pairs, ``t``, ``p`` and ``margin`` are NaN.

    ``margin`` is half the width of the difference's 95% confidence interval.
    """

    pairs: int
    difference: float
    t: float
    p: float
    margin: float


def paired_t_test(first: ArrayLike, second: ArrayLike) -> PairedTest:
    """Test whether the mean of ``first - second`` is zero, skipping pairs with a missing value."""
    differences = np.asarray(first, float) - np.asarray(second, float)
    differences = differences[np.isfinite(differences)]
    pairs = len(differences)
    mean = float(differences.mean()) if pairs else math.nan
    if pairs < 2:
        return PairedTest(pairs, mean, math.nan, math.nan, math.nan)
    if standard_error := differences.std(ddof=1) / math.sqrt(pairs):
        t = float(mean / standard_error)
    else:
        t = math.copysign(math.inf, mean) if mean else 0.0
    p = float(2 * scipy.special.stdtr(pairs - 1, -abs(t)))
    return PairedTest(
        pairs, mean, t, p, float(scipy.special.stdtrit(pairs - 1, 0.975) * standard_error)
    )


@dataclass(frozen=True)
class Ranking:
    """Contestants from best to worst; ``str()`` writes them as ``A > B = C``.

    No two names in a run of ``=`` differ significantly. ``>`` means that every name in the run
    before it beats every name in the run after it, and ``>=`` that only some do.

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

    def interval(self, first: str, second: str) -> tuple[float, float]:
        """Return the 95% confidence interval of the first's score less the second's."""
        test = self.tests.get((first, second)) or self.tests[second, first]
        difference = test.difference if (first, second) in self.tests else -test.difference
        return difference - test.margin, difference + test.margin

    def groups(self, order: Sequence[str]) -> dict[str, str]:
        """Give each name letters, such that no two names that share one differ significantly."""
        letters = dict.fromkeys(order, "")
        reached, unused = 0, cycle(ascii_letters)
        for start in range(len(order)):
            if (stop := start + len(self._first_run(order[start:]))) > reached:
                reached, letter = stop, next(unused)
                for name in order[start:stop]:
                    letters[name] += letter
        return letters

    def _first_run(self, names: Sequence[str]) -> list[str]:
        """Return as many of the first names as can be taken with no two that differ."""
        run: list[str] = []
        for name in names:
            if any(self.differ(name, other) for other in run):
                break
            run.append(name)
        return run

    def __str__(self) -> str:
        text, before, rest = "", list[str](), self.order
        while run := self._first_run(rest):
            is_clear = all(starmap(self.differ, product(before, run)))
            text += (" > " if is_clear else " >= ") * bool(before) + " = ".join(run)
            before, rest = run, rest[len(run) :]
        return text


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
