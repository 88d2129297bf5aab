"""Running each recipe once on the examples, for all the folds that ask about it."""

from collections.abc import Sequence
from itertools import product

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.core.errors import Cancelled, InputError
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.threads import parallel_map
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.match_errors import MatchErrors
from cellgauge.study.tuning.search import Errors
from cellgauge.study.tuning.subjects import Subject

#: About as many recipes as a search tries; the progress bar slows down past it.
_USUAL_TRIALS = 60


class Trials:
    """The match errors of every recipe tried so far. After Cancel, it answers from those alone."""

    def __init__(self, subjects: Sequence[Subject], start: Recipe) -> None:
        self.subjects, self._start = subjects, start
        self.results: dict[Recipe, MatchErrors | None] = {}
        self.cancelled = False
        self._run([start])

    def errors_on(self, cells: BoolArray) -> Errors:
        """Return what a search that may learn only from these cells gets to see."""

        def errors(recipes: Sequence[Recipe]) -> list[FloatArray | None]:
            try:
                if not self.cancelled:
                    self._run(recipes)
            except Cancelled:
                self.cancelled = True
            known = map(self.results.get, recipes)
            return [None if entries is None else entries.at(cells).samples for entries in known]

        return errors

    def __getitem__(self, recipe: Recipe) -> MatchErrors:
        entries = self.results[recipe]
        if entries is None:
            raise InputError(f"{recipe.method} cannot be run on all of these images.")
        return entries

    def _run(self, recipes: Sequence[Recipe]) -> None:
        new = [recipe for recipe in dict.fromkeys(recipes) if recipe not in self.results]
        scored = iter(parallel_map(self._score, product(new, self.subjects)))
        for recipe in new:
            parts = [next(scored) for _ in self.subjects]
            usable = [part for part in parts if part is not None]
            self.results[recipe] = MatchErrors.joined(usable) if len(usable) == len(parts) else None
        if new:
            checkpoint(1 - 0.2 ** (len(self.results) / _USUAL_TRIALS))

    def _score(self, pair: tuple[Recipe, Subject]) -> MatchErrors | None:
        recipe, subject = pair
        return subject.match_errors(recipe, guarded=recipe != self._start)
