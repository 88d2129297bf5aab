"""A comparison that keeps its labels, to show them and to score them again as cells are drawn."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cellgauge.study.comparison.attempts import Attempt, Contestant, attempt
from cellgauge.study.comparison.disputes import Answer
from cellgauge.study.comparison.result import Comparison
from cellgauge.study.comparison.rounds import KeptAttempts, Rounds
from cellgauge.study.examples import Example


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The contestants that have finished. Each one's attempts are listed as the examples are."""

    examples: Sequence[Example]
    attempts: dict[str, list[Attempt]]
    comparison: Comparison


class LiveComparison:
    """Runs each contestant once on each example, known by its name; new pixels need a new one."""

    def __init__(self) -> None:
        self._kept: KeptAttempts = WeakKeyDictionary()

    def run(
        self,
        examples: Sequence[Example],
        contestants: Sequence[Contestant],
        split: Collection[str],
        answers: Sequence[Answer] = (),
        in_full: bool = False,
    ) -> Iterator[Snapshot]:
        """Yield the standings as new results arrive, and at the end; see :meth:`Rounds.run`."""
        rounds = Rounds(examples, kept=self._kept, in_full=in_full, answers=tuple(answers))
        for result in rounds.run(contestants, split, stepwise=True):
            scores = {image.image: image.scores for image in result.standings.scores}
            usable = [example for example in examples if example.name in scores]
            attempts = {
                name: [
                    self._kept[one][example.name] if one.recipe else attempt(one, example)
                    for example in usable
                ]
                for name, one in result.contestants.items()
                if all(name in by_name for by_name in scores.values())
            }
            yield Snapshot(usable, attempts, result)
