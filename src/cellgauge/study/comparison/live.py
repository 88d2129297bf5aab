"""A comparison that keeps its labels, to show them and to score them again as cells are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cellgauge.core.progress import span
from cellgauge.study.batch import Failure
from cellgauge.study.comparison.attempts import Attempt, Contestant, attempt, quick_first
from cellgauge.study.comparison.contest import FIRST_ROUND, second_round
from cellgauge.study.comparison.scores import ImageScores, Score, score
from cellgauge.study.comparison.standings import Standings
from cellgauge.study.examples import Example

_Results = dict[Contestant, list[tuple[Attempt, Score]] | Failure]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The contestants that have finished. Sheets and attempts are listed as the examples are."""

    examples: Sequence[Example]
    contestants: dict[str, Contestant]
    attempts: dict[str, list[Attempt]]
    sheets: list[ImageScores]
    standings: Standings


class LiveComparison:
    """Runs each recipe once on each example, known by its name; new pixels need a new board."""

    def __init__(self) -> None:
        self._attempts: dict[tuple[str, Contestant], Attempt] = {}

    def play(
        self, examples: Sequence[Example], contestants: Sequence[Contestant], methods: Sequence[str]
    ) -> Iterator[Snapshot]:
        """Yield the standings as new results arrive, and at the end.

        The best of the contestants named in ``methods`` also runs with each other splitter.
        """
        results: _Results = {}
        lineup = list(contestants)
        for start, stop in ((0, FIRST_ROUND), (FIRST_ROUND, 1)):
            due = [one for one in lineup if one not in results]
            known = [one for one in due if (examples[0].name, one) in self._attempts]
            with span(start, stop):
                for one, result in quick_first(
                    partial(self._job, examples), due, examples[0].image
                ):
                    results[one] = result
                    if one.recipe and one not in known and set(known) <= set(results):
                        yield _snapshot(examples, lineup, results)
            snapshot = _snapshot(examples, lineup, results)
            if start == 0:
                lineup += second_round(lineup, snapshot.standings, methods)
        yield snapshot

    def forget(self, name: str) -> None:
        """Drop the labels of a contestant, so that another can take its name."""
        self._attempts = {key: one for key, one in self._attempts.items() if key[1].name != name}

    def _job(self, examples: Sequence[Example], one: Contestant) -> list[tuple[Attempt, Score]]:
        results = []
        for example in examples:
            made = self._attempts.get((example.name, one)) or attempt(one, example)
            if one.recipe:
                narrow = made.labels.astype(np.min_scalar_type(made.labels.max()), copy=False)
                made = self._attempts[example.name, one] = replace(made, labels=narrow)
            results.append((made, score(one.alias or one.name, made, example, in_full=False)))
        return results


def _snapshot(
    examples: Sequence[Example], lineup: Sequence[Contestant], results: _Results
) -> Snapshot:
    finished = {one.name: results[one] for one in lineup if one in results}
    failures = {name: one.reason for name, one in finished.items() if isinstance(one, Failure)}
    scored = {name: one for name, one in finished.items() if not isinstance(one, Failure)}
    sheets = [
        ImageScores(
            example.name,
            binary=example.reference.binary,
            scores={name: pairs[index][1] for name, pairs in scored.items()},
            failures=failures,
        )
        for index, example in enumerate(examples)
    ]
    return Snapshot(
        examples,
        {one.name: one for one in lineup if one in results},
        {name: [made for made, _ in pairs] for name, pairs in scored.items()},
        sheets,
        Standings(list(finished), sheets),
    )
