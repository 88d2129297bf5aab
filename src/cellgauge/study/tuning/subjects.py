"""The images that a search holds in memory."""

import math
from collections.abc import Sequence

import numpy as np

from cellgauge.core.errors import InputError
from cellgauge.core.progress import checkpoint, unreported
from cellgauge.metrics.evaluation import Evaluation
from cellgauge.metrics.verdict import looks_partial
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure
from cellgauge.study.examples import Example, ReadOptions, Source
from cellgauge.study.learning.provenance import learnt_cells
from cellgauge.study.match_errors import (
    MatchErrors,
    added_near,
    centres,
    copied_cells,
    enough_own_cells,
)
from cellgauge.study.tuning.guard import Guard

#: A search holds about this many pixels or images. Further images only test its result.
_MOST_PIXELS, _MOST_IMAGES = 12_000_000, 30


class Subject:
    """An example for tuning: the cells that are scored, and the result of the starting recipe.

    Attributes
    ----------
    labels, centres
        The id and the place of each cell that judges.
    diameter, drawn_diameter
        What the default estimated, and the width of the median drawn cell (0 if none).
    learnt
        How many of those cells the starting recipe has learnt from.
    copies
        The number of cells that do not judge because they were copied from the default.
    """

    def __init__(self, example: Example, default: Recipe, cache: StageCache) -> None:
        self.example, self._cache = example, cache
        with unreported():
            found = example.apply(default, cache)
            result = example.evaluate(found.labels)
        # Cells copied from the default would only ever vote for it.
        copied = copied_cells(result, default.method)
        self._judges = result.counted & ~(copied & enough_own_cells(result.counted, copied))
        self.copies = int(np.count_nonzero(result.counted & ~self._judges))
        self.labels = result.columns["label"][self._judges]
        self.centres = centres(result.columns)[self._judges]
        self.learnt = int(learnt_cells(default, example.fingerprint, self.centres).sum())
        self.diameter, self.looks_partial = found.diameter, looks_partial(result)
        self.drawn_diameter = _drawn_diameter(result) if len(result.counted) else 0.0
        is_partial = example.reference.complete is not True and len(result.counted)
        self._guard = Guard(example, found.labels) if is_partial else None

    @property
    def length(self) -> int:
        """The length of its match errors: one for each cell, or one if it has no cell."""
        return max(1, len(self.labels))

    def match_errors(self, recipe: Recipe, guarded: bool = True) -> MatchErrors | None:
        """Score a recipe, or return ``None`` if it fails or misbehaves away from the cells."""
        try:
            labels = self.example.apply(recipe, self._cache).labels
        except InputError:
            return None
        if guarded and self._guard and not self._guard.allows(labels):
            return None
        result = self.example.evaluate(labels)
        if not len(self.labels):
            added = np.array([result.counted_added.sum()], float)
            return MatchErrors(added, added)
        added = added_near(result)
        return MatchErrors(result.columns["match_error"] + added, 1.0 + added).at(self._judges)


class Sample:
    """The first sources, as many as memory allows, and the ``rest``, which are not read yet."""

    def __init__(self, sources: Sequence[Source], options: ReadOptions) -> None:
        self.examples: list[Example] = []
        self.failures: list[Failure] = []
        self.rest = list(sources)
        pixels = with_cells = 0
        while self.rest and (
            with_cells < 2 or (pixels < _MOST_PIXELS and with_cells < _MOST_IMAGES)
        ):
            checkpoint()
            source = self.rest.pop(0)
            try:
                examples = list(source.examples(options))
            except InputError as error:
                self.failures.append(Failure(source.name, str(error)))
                continue
            self.examples += examples
            pixels += sum(math.prod(example.image.shape) for example in examples)
            with_cells += sum(bool(np.any(example.reference)) for example in examples)
        if not self.examples:
            first = self.failures[0]
            raise InputError(first.reason if len(sources) == 1 else str(first))
        if not with_cells:
            raise InputError("The reference holds no cell to tune to; draw about ten.")


def _drawn_diameter(result: Evaluation) -> float:
    area = float(np.median(result.columns["area"]))
    matching = result.parts[0].matching
    if result.parts[0].plane is None and len(matching.table.box) == 3:
        return float(np.median((matching.cells.highest - matching.cells.lowest + 1)[:, -2:]))
    return 2 * float(np.sqrt(area / np.pi))
