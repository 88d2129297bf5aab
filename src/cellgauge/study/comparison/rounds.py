"""Running a comparison: every contestant, then every splitter on the best method."""

import math
import operator
from collections.abc import Collection, Iterator, Mapping, MutableMapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np

from cellgauge.core.errors import InputError
from cellgauge.core.progress import span
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.comparison.advice import lowest_expected
from cellgauge.study.comparison.attempts import Attempt, Contestant, attempt
from cellgauge.study.comparison.disputes import Answer
from cellgauge.study.comparison.journal import Journal
from cellgauge.study.comparison.result import Comparison
from cellgauge.study.comparison.scores import ImageScores, Score, score
from cellgauge.study.comparison.standings import Standings
from cellgauge.study.examples import Example, ReadOptions, Source
from cellgauge.study.expected_error import OTHER_SPLITTER

#: Each contestant's labels, by the name of the example.
KeptAttempts = MutableMapping[Contestant, dict[str, Attempt]]

#: The share of the work that the methods take, before the splitters.
_FIRST_ROUND = 0.7
#: Contestants run side by side only while their images add up to no more than this.
_PIXELS_AT_ONCE = 50_000_000


@dataclass
class Rounds:
    """The one driver of comparisons, for a folder of files and for the images in a viewer.

    Attributes
    ----------
    sources
        Files or arrays to read, or examples that are read already.
    journal
        If given, scores wait on disk, and those that are there already are not redone.
    kept
        If given, labels are kept in it, and those that are there already are only scored again.
    in_full
        Whether to add contour distances and pictures, which a report needs.
    answers
        What the user has said of disputed objects.
    """

    sources: Sequence[Source | Example]
    options: ReadOptions = field(default_factory=ReadOptions)
    journal: Journal | None = None
    kept: KeptAttempts | None = None
    in_full: bool = True
    workers: int | None = None
    scheduler: str | None = None
    answers: tuple[Answer, ...] = ()

    def __post_init__(self) -> None:
        self._store: Journal | dict[str, list[ImageScores]] = self.journal or {}
        self._keys: dict[Source | Example, tuple[str, ...]] = dict.fromkeys(self.sources, ())
        self._failures: list[Failure] = []

    def run(
        self, contestants: Sequence[Contestant], split: Collection[str], stepwise: bool = False
    ) -> Iterator[Comparison]:
        """Yield the comparison after each round, and if ``stepwise`` after each new contestant.

        The best of the contestants that are named in ``split`` also runs with each other splitter,
        and its row takes the best of those.
        """
        rows = {one.name: one for one in contestants}
        with span(0, _FIRST_ROUND if split else 1):
            done: list[Contestant] = []
            for batch in self._score(self._batches(contestants) if stepwise else [contestants]):
                if len(done := [*done, *batch]) < len(contestants):
                    yield self._comparison({one.name: one for one in contestants if one in done})
        self._drop_unscored()
        result = self._comparison(rows)
        best = next((rows[name] for name in result.advice.order if name in split), None)
        if best and best.with_other_splitters and result.best and not result.standings.binary:
            if stepwise and not all(map(self._is_ready, best.with_other_splitters)):
                yield result
            with span(_FIRST_ROUND, 1):
                list(self._score([best.with_other_splitters]))
            variants = {one.name: one for one in (best, *best.with_other_splitters)}
            splitters = self._comparison(variants)
            handicaps = dict.fromkeys(variants, OTHER_SPLITTER) | {best.name: 1.0}
            rows[best.name] = variants[lowest_expected(splitters.standings, handicaps)]
            result = self._comparison(rows, splitters)
        yield result

    def _is_ready(self, contestant: Contestant) -> bool:
        return contestant.recipe is None or contestant in (self.kept or ())

    def _batches(self, contestants: Sequence[Contestant]) -> list[Sequence[Contestant]]:
        """Put together those whose labels are there; the rest come one by one, quickest first."""
        ready = [one for one in contestants if self._is_ready(one)]
        due = sorted((one for one in contestants if one not in ready), key=lambda one: one.cost)
        return [batch for batch in (ready, *([one] for one in due)) if batch]

    def _score(self, batches: Sequence[Sequence[Contestant]]) -> Iterator[Sequence[Contestant]]:
        """Yield each batch once it is scored on every source. An unreadable source drops out."""
        keys = [{source: self._key(source, batch) for source in self._keys} for batch in batches]
        due = [
            [source for source, key in by_source.items() if not self._store.get(key)]
            for by_source in keys
        ]
        results = run_jobs(
            partial(_score_source, self.options, self.kept, self.in_full),
            [(source, batch) for batch, some in zip(batches, due, strict=True) for source in some],
            name=lambda job: job[0].name,
            workers=self.workers,
            at_once=_at_once([one for batch in batches for one in batch], self.sources[0]),
            scheduler=self.scheduler,
        )
        with closing(results):
            for batch, by_source, some in zip(batches, keys, due, strict=True):
                for source, result in zip(some, results, strict=False):
                    if isinstance(result, Failure):
                        self._drop(source, result.reason)
                    else:
                        self._store[by_source[source]] = result
                self._keys = {one: (*old, by_source[one]) for one, old in self._keys.items()}
                yield batch

    def _key(self, source: Source | Example, batch: Sequence[Contestant]) -> str:
        if self.journal and isinstance(source, Source):
            return self.journal.key(source, batch, self.options)
        return repr((id(source), *map(id, batch)))

    def _drop_unscored(self) -> None:
        """Leave out an image on which every contestant failed, or it would cost them all a rank."""
        for source, keys in list(self._keys.items()):
            for image in _StoredScores(self._store, {source: keys}):
                if not image.scores:
                    self._drop(source, next(iter(image.failures.values())))

    def _drop(self, source: Source | Example, reason: str) -> None:
        if self._keys.pop(source, None) is not None:
            self._failures.append(Failure(source.name, reason))
        if not self._keys:
            raise InputError(reason if len(self._failures) == 1 else str(self._failures[0]))

    def _comparison(
        self, rows: Mapping[str, Contestant], splitters: Comparison | None = None
    ) -> Comparison:
        names = {name: one.name for name, one in rows.items()}
        standings = Standings(list(rows), _StoredScores(self._store, dict(self._keys), names))
        failures = tuple(map(str, self._failures))
        return Comparison(dict(rows), standings, self.options, splitters, self.answers, failures)


@dataclass(frozen=True)
class _StoredScores:
    """Iterating reads the scores of one image after another, with all batches joined."""

    store: Journal | dict[str, list[ImageScores]]
    keys: dict[Source | Example, tuple[str, ...]]
    names: Mapping[str, str] | None = None

    def __iter__(self) -> Iterator[ImageScores]:
        for source, keys in self.keys.items():
            batches = [self.store.get(key) or [] for key in keys]
            if not all(batches):
                raise InputError(f"The scores of {source.name} are gone from the output folder.")
            for frame in zip(*batches, strict=True):
                joined: ImageScores = reduce(operator.or_, frame)
                yield joined if self.names is None else joined.renamed(self.names)


def _at_once(contestants: Sequence[Contestant], source: Source | Example) -> int | None:
    """Return how many jobs may run together, where memory limits that."""
    if isinstance(source, Example):
        return max(1, _PIXELS_AT_ONCE // math.prod(source.image.shape))
    return None


def _score_source(
    options: ReadOptions,
    kept: KeptAttempts | None,
    in_full: bool,
    job: tuple[Source | Example, Sequence[Contestant]],
) -> list[ImageScores]:
    source, contestants = job
    examples = [source] if isinstance(source, Example) else source.examples(options)
    return [_score_example(contestants, kept, in_full, example) for example in examples]


def _score_example(
    contestants: Sequence[Contestant], kept: KeptAttempts | None, in_full: bool, example: Example
) -> ImageScores:
    def job(contestant: Contestant) -> Score:
        known = {} if kept is None or not contestant.recipe else kept.get(contestant, {})
        made = known.get(example.name) or attempt(contestant, example)
        if kept is not None and contestant.recipe and example.name not in known:
            narrow = made.labels.astype(np.min_scalar_type(made.labels.max()))
            kept.setdefault(contestant, {})[example.name] = replace(made, labels=narrow)
        return score(contestant, made, example, in_full)

    outcomes = run_jobs(
        job, contestants, name=lambda one: one.name, at_once=_at_once(contestants, example)
    )
    results = dict(zip((one.name for one in contestants), outcomes, strict=True))
    scores = {name: one for name, one in results.items() if isinstance(one, Score)}
    failures = {name: one.reason for name, one in results.items() if isinstance(one, Failure)}
    return ImageScores(example.name, example.condition, example.reference.binary, scores, failures)
