"""The comparison's two rounds: every method, then every splitter on the best of them."""

import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial as bind
from functools import reduce
from pathlib import Path
from typing import Any

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored, span
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.comparison.attempts import Contestant, attempt, enrol, quick_first
from cellgauge.study.comparison.journal import Journal
from cellgauge.study.comparison.result import Comparison
from cellgauge.study.comparison.scores import ImageScores, Score, score
from cellgauge.study.comparison.standings import Standings
from cellgauge.study.examples import Example, ReadOptions, Source, gather
from cellgauge.study.lineup import method_names
from cellgauge.study.tuning.tuned import TunedRecipe

#: The share of the work that the methods take, before the splitters.
FIRST_ROUND = 0.7


def compare(
    images: Any,
    references: Any,
    *,
    partial: bool = False,
    methods: Sequence[str] | None = None,
    baselines: bool = False,
    splitters: bool = True,
    recipes: Mapping[str, Recipe | PathLike] | None = None,
    masks: Mapping[str, Any] | None = None,
    conditions: Sequence[str] | None = None,
    include_border: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    pattern: str | None = None,
    reference_pattern: str | None = None,
    output: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Comparison:
    """Run every method on your images, and rank them by match error against your references.

    Parameters
    ----------
    images, references
        One of each, two lists, or two folders, whose files pair by name.
    partial
        Only some cells are drawn, so undrawn ones count against nothing.
    methods, baselines
        The methods to run, by default the everyday ones; whether to add Gharipour & Liew's.
    splitters
        Also run each splitter on the best method. A binary reference cannot rank them.
    recipes
        Further recipes, or their files, by name. A tuned one shows its held-out score on the
        cells that it was tuned to.
    masks
        Other tools' masks by name, each given as the references are.
    conditions
        A name for each image's condition. In a folder it is the image's subfolder.
    include_border, axes, spacing, channel
        As in :func:`cellgauge.evaluate`.
    pattern, reference_pattern
        Take only such files from a folder, and pair them by the ``*``: ``"*_ch1.tif"``.
    output
        A folder for the report and its tables. The scores of image files then wait there and not
        in memory, and a run that was interrupted resumes.
    workers, scheduler
        The cores to use, all by default; or the address of a dask.distributed scheduler.
    progress, cancel
        As in :func:`cellgauge.segment`.

    Returns
    -------
    Comparison
        Printing it gives the verdict, the ranked table and the rankings as ``A > B = C``.
    """
    saved = {
        name: recipe if isinstance(recipe, Recipe) else TunedRecipe.load(recipe)
        for name, recipe in (recipes or {}).items()
    }
    names = method_names(methods, baselines)
    contestants = enrol(names, saved, list(masks or ()))
    sources, unpaired = gather(images, references, masks, conditions, (pattern, reference_pattern))
    on_disk = output is not None and all(source.is_stored for source in sources)
    journal = Journal(Path(output)) if output is not None and on_disk else None
    reading = ReadOptions(partial, include_border, axes, spacing, channel)
    sheets = _Rounds(sources, reading, journal, workers, scheduler)
    with monitored(progress, cancel):
        with span(0, FIRST_ROUND if splitters else 1):
            sheets.play(contestants)
        standings = Standings([one.name for one in contestants], sheets)
        if splitters and (second := second_round(contestants, standings, names)):
            with span(FIRST_ROUND, 1):
                sheets.play(second)
            contestants += second
        result = Comparison(contestants, sheets, reading, unpaired, list(map(str, sheets.failures)))
        if output is not None:
            inputs = [
                path for path in (recipes or {}).values() if isinstance(path, str | os.PathLike)
            ]
            result.save(output, keep=inputs)
    return result


def second_round(
    contestants: Sequence[Contestant], standings: Standings, methods: Sequence[str]
) -> list[Contestant]:
    """Return the best of the methods with each other splitter, if the reference can rank them."""
    by_name = {contestant.name: contestant for contestant in contestants}
    best = next((row.name for row in standings.ranked if row.name in methods), None)
    if best is None or standings.binary:
        return []
    return [one for one in by_name[best].with_other_splitters() if one.name not in by_name]


class _Rounds:
    """Plays rounds over the sources. Iterating reads each image's sheet, all rounds joined."""

    def __init__(
        self,
        sources: Sequence[Source],
        reading: ReadOptions,
        journal: Journal | None,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        self._keys: dict[Source, list[str]] = {source: [] for source in sources}
        self._reading, self._workers, self._scheduler = reading, workers, scheduler
        self._store: Journal | dict[str, list[ImageScores]] = journal or {}
        self.failures: list[Failure] = []

    def play(self, contestants: Sequence[Contestant]) -> None:
        """Score these contestants on every source; one that cannot be read drops out."""
        for source, keys in self._keys.items():
            if isinstance(self._store, Journal):
                keys.append(Journal.key(source, contestants, self._reading))
            else:
                keys.append(f"{id(source)} {len(keys)}")
        due = [source for source, keys in self._keys.items() if not self._store.get(keys[-1])]
        results = run_jobs(
            bind(_play, tuple(contestants), self._reading),
            due,
            name=lambda source: source.name,
            workers=self._workers,
            scheduler=self._scheduler,
        )
        for source, result in zip(due, results, strict=True):
            if isinstance(result, Failure):
                self.failures.append(result)
                del self._keys[source]
            else:
                self._store[self._keys[source][-1]] = result
        if not self._keys:
            first = self.failures[0]
            raise InputError(first.reason if len(self.failures) == 1 else str(first))

    def __iter__(self) -> Iterator[ImageScores]:
        for source, keys in self._keys.items():
            rounds = [self._store.get(key) or [] for key in keys]
            if not all(rounds):
                raise InputError(f"The scores of {source.name} are gone from the output folder.")
            for frame in zip(*rounds, strict=True):
                yield reduce(operator.or_, frame)


def _play(
    contestants: Sequence[Contestant], reading: ReadOptions, source: Source
) -> list[ImageScores]:
    return [_sheet(contestants, example) for example in source.examples(reading)]


def _sheet(contestants: Sequence[Contestant], example: Example) -> ImageScores:
    def job(contestant: Contestant) -> Score:
        return score(contestant.name, attempt(contestant, example), example)

    results = {one.name: result for one, result in quick_first(job, contestants, example.image)}
    scores = {name: one for name, one in results.items() if isinstance(one, Score)}
    failures = {name: one.reason for name, one in results.items() if isinstance(one, Failure)}
    if not scores:
        raise InputError(failures[contestants[0].name])
    return ImageScores(example.name, example.condition, example.reference.binary, scores, failures)
