"""Cross-validation: the whole search, choice of method included, is repeated without each fold."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.errors import Cancelled, InputError
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.examples import LOOKS_PARTIAL, ReadOptions, Source
from cellgauge.study.expected_error import expected_error, handicap, typical_error
from cellgauge.study.match_errors import MatchErrors
from cellgauge.study.ranking import ALPHA, ENOUGH_IMAGES, paired_t_test
from cellgauge.study.tuned_recipe import Fold, Tuning
from cellgauge.study.tuning.search import Search, Space
from cellgauge.study.tuning.subjects import Subject
from cellgauge.study.tuning.trials import Trials

_FOLDS = 5
_FEWEST_CELLS = 3
#: The share of the match error that tuning must remove, on held-out cells, to be kept.
_LEAST_GAIN = 0.05
#: Moving the edge by mistake costs about as much as failing to move it, so it needs less proof.
_ALPHA_FOR_EDGE = 0.2
#: The network carries over to other images best, so it need only be likelier than not to gain.
_ALPHA_FOR_NETWORK = 0.5
#: The match error by which the wider search must beat the edge alone, on a single image.
_LEAST_LEAD = 0.05


class _Outcome(NamedTuple):
    """The recipe chosen on all cells, and how the same search did on cells that it had not seen."""

    recipe: Recipe
    held_out: MatchErrors
    folds: tuple[Fold, ...] = ()
    alpha: float = ALPHA


class Validation:
    """Searches the edge alone and then everything, and takes the wider search only if it pays."""

    def __init__(self, subjects: Sequence[Subject], space: Space, rng: np.random.Generator) -> None:
        self._subjects, self._start = subjects, space.start
        self._trials = Trials(subjects, space.start)
        self._cells = sum(len(subject.labels) for subject in subjects)
        self._image = np.repeat(np.arange(len(subjects)), [one.length for one in subjects])
        self._by_image = sum(len(subject.labels) > 0 for subject in subjects) > 1
        self._default = self._trials[space.start]
        self._outcome = _Outcome(space.start, self._default)
        self.failures: list[Failure] = []
        if self._cells >= _FEWEST_CELLS:
            fold_of = self._image_folds() if self._by_image else self._region_folds(rng)
            narrow = self._validate(space.edge_only(), fold_of, _ALPHA_FOR_EDGE)
            wide = self._validate(space, fold_of, ALPHA)
            lead = narrow.held_out.mean - wide.held_out.mean
            pays = lead > _LEAST_LEAD / len(subjects) and self._judge(wide, narrow.held_out)[0]
            self._outcome = wide if pays else narrow
            # A method may lead only because its outlines happen to be as tight as the user's.
            for rival in space.rivals:
                if rival.declared_method.uses_model and self._trials.results.get(rival):
                    edges = Space(rival, fixed=space.fixed).edge_only()
                    moved = self._validate(edges, fold_of, _ALPHA_FOR_NETWORK)
                    self._outcome = min(self._outcome, moved, key=self._expected_of)
            if self._expected_of(self._outcome) >= self._expected(self._default, space.start):
                # Compare would not advise it.
                self._outcome = self._outcome._replace(recipe=space.start)

    @property
    def best(self) -> Recipe:
        """The recipe that the search chose, whether or not its gain holds up."""
        return self._outcome.recipe

    def test_on(
        self, sources: Sequence[Source], reading: ReadOptions, scheduler: str | None
    ) -> None:
        """Add images that the search never saw, one at a time, to the held-out score."""
        if not sources or self.best == self._start or self._trials.cancelled:
            return
        job = partial(_score_both, (self._start, self.best), reading)
        scored: list[tuple[int, MatchErrors, MatchErrors]] = []
        try:
            for result in run_jobs(job, sources, name=lambda one: one.name, scheduler=scheduler):
                if isinstance(result, Failure):
                    self.failures.append(result)
                else:
                    scored += result
        except Cancelled:
            self._trials.cancelled = True
        self._cells += sum(cells for cells, _, _ in scored)
        self._default = MatchErrors.joined([self._default, *(default for _, default, _ in scored)])
        held_out = MatchErrors.joined([self._outcome.held_out, *(tuned for _, _, tuned in scored)])
        self._outcome = self._outcome._replace(held_out=held_out)
        self._image = np.append(self._image, len(self._subjects) + np.arange(len(scored)))

    def report(self) -> Tuning:
        """Judge the gain over the default on the held-out cells."""
        outcome = self._outcome
        holds, p = self._judge(outcome, self._default) if outcome.folds else (False, None)
        improved = holds and self.best != self._start
        return Tuning(
            improved,
            self._default.mean,
            outcome.held_out.mean if outcome.folds else None,
            p,
            "image" if self._by_image else "region",
            self._cells,
            int(self._image[-1]) + 1,
            len(self._trials.results),
            self._trials.cancelled,
            tuple(self._notes()),
            folds=outcome.folds if improved else (),
        )

    def _validate(self, space: Space, fold_of: IntArray, alpha: float) -> _Outcome:
        # This search goes first, so that Cancel leaves the most useful recipes behind.
        best = self._search(space, np.ones(len(fold_of), bool))
        held_out, folds = MatchErrors(*np.zeros((2, len(fold_of)))), []
        for fold in np.unique(fold_of):
            held = fold_of == fold
            recipe = self._search(space, ~held)
            held_out.total[held], held_out.number[held] = self._trials[recipe].at(held)
            folds.append(Fold(recipe, self._labels_in(held)))
        return _Outcome(best, held_out, tuple(folds), alpha)

    def _search(self, space: Space, cells: BoolArray) -> Recipe:
        images = sum(len(self._subjects[i].labels) > 0 for i in np.unique(self._image[cells]))
        return Search(space, self._trials.errors_on(cells), images).best()

    def _judge(self, outcome: _Outcome, before: MatchErrors) -> tuple[bool, float]:
        """Return whether an outcome's gain holds up, and its one-sided p-value."""
        after = outcome.held_out
        if self._image[-1] + 1 >= ENOUGH_IMAGES:
            before, after = before.pooled(self._image), after.pooled(self._image)
        test = paired_t_test(before.samples, after.samples)
        p = test.p / 2 if test.t > 0 else 1 - test.p / 2
        return p < outcome.alpha and test.difference > _LEAST_GAIN * before.mean, p

    def _expected(self, errors: MatchErrors, recipe: Recipe) -> float:
        with_cells = [index for index, one in enumerate(self._subjects) if len(one.labels)]
        typical = [typical_error(errors.at(self._image == index)) for index in with_cells]
        return expected_error(errors.mean, typical, handicap(recipe))

    def _expected_of(self, outcome: _Outcome) -> float:
        return self._expected(outcome.held_out, outcome.recipe)

    def _image_folds(self) -> IntArray:
        """Deal out the images, which are in random order; those with cells go first."""
        order = np.argsort([len(one.labels) == 0 for one in self._subjects], kind="stable")
        return np.argsort(order)[self._image] % _FOLDS

    def _region_folds(self, rng: np.random.Generator) -> IntArray:
        """Cut the one image with cells into parallel strips that hold equally many."""
        (index,) = [i for i, subject in enumerate(self._subjects) if len(subject.labels)]
        across = self._subjects[index].centres @ rng.normal(size=2)
        folds = np.zeros(len(self._image), int)
        folds[self._image == index] = across.argsort().argsort() * _FOLDS // len(across)
        return folds

    def _labels_in(self, held: BoolArray) -> dict[str, list[int]]:
        return {
            subject.example.fingerprint: subject.labels[mine].tolist()
            for index, subject in enumerate(self._subjects)
            if (mine := held[self._image == index][: len(subject.labels)]).any()
        }

    def _notes(self) -> list[str]:
        notes = []
        if 2 * sum(subject.looks_partial for subject in self._subjects) > len(self._subjects):
            notes.append(LOOKS_PARTIAL)
        if copies := sum(subject.copies for subject in self._subjects):
            notes.append(f"Cells copied from its own mask were left out ({copies}).")
        if learnt := sum(subject.learnt for subject in self._subjects):
            notes.append(f"The recipe has learnt from {learnt} of these cells, which flatters it.")
        if any(subject.example.reference.binary for subject in self._subjects):
            notes.append("The reference is binary, so only the foreground was tuned.")
        return notes


def _score_both(
    recipes: tuple[Recipe, Recipe], reading: ReadOptions, source: Source
) -> list[tuple[int, MatchErrors, MatchErrors]]:
    """Return each frame's number of cells, and its pooled entries under both recipes."""
    scored = []
    for example in source.examples(reading):
        subject = Subject(example, recipes[0], StageCache())
        default, tuned = (subject.match_errors(recipe, guarded=False) for recipe in recipes)
        if default is None or tuned is None:
            raise InputError("The tuned recipe cannot be run on it.")
        whole = np.zeros(subject.length, int)
        scored.append((len(subject.labels), default.pooled(whole), tuned.pooled(whole)))
    return scored
