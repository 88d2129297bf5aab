"""The images that a search holds in memory."""

import math
from collections.abc import Sequence

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.progress import unreported
from cellgauge.metrics.evaluation import Evaluation
from cellgauge.metrics.verdict import looks_partial
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure
from cellgauge.study.examples import Example, ReadOptions, Source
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
    """An example as the tuner sees it: the cells that judge, and what the default made of it.

    Attributes
    ----------
    labels, centres
        The id and the place of each cell that judges.
    diameter, drawn_diameter
        What the default estimated, and the width of the median drawn cell (0 if none).
    log_widths
        The logarithm of the width of each default object off the border, up to a constant.
    copies
        The number of cells that do not judge because they were copied from the default.
    """

    def __init__(self, example: Example, default: Recipe, cache: StageCache) -> None:
        self.example, self._cache = example, cache
        with unreported():
            found = default.apply(example.image, cache=cache)
            result = example.evaluate(found.labels)
        # Cells copied from the default would only ever vote for it.
        copied = copied_cells(result, default.method)
        self._judges = result.counted & ~(copied & enough_own_cells(result.counted, copied))
        self.copies = int(np.count_nonzero(result.counted & ~self._judges))
        self.labels = result.columns["label"][self._judges]
        self.centres = centres(result.columns)[self._judges]
        self.diameter, self.looks_partial = found.diameter, looks_partial(result)
        self.log_widths = _log_widths(found.labels)
        self.drawn_diameter = _drawn_diameter(result) if len(result.counted) else 0.0
        is_partial = example.reference.complete is not True and len(result.counted)
        self._guard = Guard(example, found.labels) if is_partial else None

    @property
    def pieces(self) -> int:
        """The number of entries that it gives; an image without cells gives one."""
        return max(1, len(self.labels))

    def entries(self, recipe: Recipe, guarded: bool = True) -> MatchErrors | None:
        """Score a recipe, or return ``None`` if it fails or misbehaves away from the cells."""
        try:
            labels = recipe.run(self.example.image, cache=self._cache)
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

    def __init__(self, sources: Sequence[Source], reading: ReadOptions, default: Recipe) -> None:
        self.subjects: list[Subject] = []
        self.failures: list[Failure] = []
        self.rest = list(sources)
        cache = StageCache()
        while self.rest and not self._is_full():
            source = self.rest.pop(0)
            try:
                self.subjects += [Subject(one, default, cache) for one in source.examples(reading)]
            except InputError as error:
                self.failures.append(Failure(source.name, str(error)))
        if not self.subjects:
            first = self.failures[0]
            raise InputError(first.reason if len(sources) == 1 else str(first))
        if not any(subject.drawn_diameter for subject in self.subjects):
            raise InputError("The reference holds no cell to tune to; draw about ten.")

    def _is_full(self) -> bool:
        pixels = sum(math.prod(subject.example.image.shape) for subject in self.subjects)
        with_cells = sum(len(subject.labels) > 0 for subject in self.subjects)
        return with_cells >= 2 and (pixels >= _MOST_PIXELS or with_cells >= _MOST_IMAGES)


def _drawn_diameter(result: Evaluation) -> float:
    area = float(np.median(result.columns["area"]))
    matching = result.parts[0].matching
    if result.parts[0].plane is None and len(matching.table.box) == 3:
        return float(np.median((matching.cells.highest - matching.cells.lowest + 1)[:, -2:]))
    return 2 * float(np.sqrt(area / np.pi))


def _log_widths(labels: IntArray) -> FloatArray:
    sizes = np.bincount(labels.ravel())
    sizes[0] = sizes[labels[..., [0, -1], :]] = sizes[labels[..., [0, -1]]] = 0
    return np.log(sizes[sizes > 0]) / labels.ndim
