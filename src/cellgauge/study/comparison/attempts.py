"""The contestants, and what each of them makes of an image."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import cycle
from threading import Lock
from time import perf_counter
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.methods.registry import SPLITTERS
from cellgauge.plots.colours import CONTESTANT_COLOURS, Style
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.common import CommonSettings
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import Example
from cellgauge.study.tuned_recipe import tuning_folds

_MARKERS = "osD^vP<h>"
_WAITING_IS_NOT_TIMED = Lock()


@dataclass(frozen=True, eq=False)
class Contestant:
    """A recipe or, without one, the masks that come with each image under this name.

    ``alias`` is the name under which a reference knows its masks, if that is another.
    """

    name: str
    recipe: Recipe | None = None
    alias: str = ""
    colour: str = CONTESTANT_COLOURS[0]

    @property
    def cost(self) -> float:
        """Its rough time, relative to Otsu's."""
        return self.recipe.declared_method.cost if self.recipe else 0.0

    def style(self, name: str) -> Style:
        """Return how its points look, under the name of its row."""
        return Style(
            name, self.colour, _MARKERS[CONTESTANT_COLOURS.index(self.colour) % len(_MARKERS)]
        )

    @cached_property
    def with_other_splitters(self) -> list[Contestant]:
        """A contestant for each splitter but its own."""
        if self.recipe is None or self.recipe.keeps_labels:
            return []
        recipes = (
            self.recipe.with_splitter(name) for name in SPLITTERS if name != self.recipe.split
        )
        return [
            replace(self, name=f"{self.name} + {one.split}", recipe=one, alias=self.name)
            for one in recipes
        ]


@dataclass(frozen=True, eq=False)
class Attempt:
    """A contestant's labels for one image.

    Attributes
    ----------
    held_out
        If the recipe was tuned to cells of this image: for each fold, their ids and the labels of
        the recipe that was chosen without them.
    """

    labels: Any
    seconds: float | None = None
    diameter: float | None = None
    held_out: Sequence[tuple[list[int], Array]] = field(default=())

    def labels_for(self, cell: int) -> Any:
        """Return the labels by which a cell is judged."""
        return next((labels for ids, labels in self.held_out if cell in ids), self.labels)


def enrol(entries: Sequence[tuple[str, Recipe | None]]) -> list[Contestant]:
    """Make a contestant of each recipe, or of each name of masks, with a colour of its own."""
    names = [name for name, _ in entries]
    if not names:
        raise InputError("There is nothing to compare; give a method, a recipe or a mask.")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two contestants are called {name!r}; give one another name.")
    pairs = zip(entries, cycle(CONTESTANT_COLOURS))
    return [Contestant(name, recipe, colour=colour) for (name, recipe), colour in pairs]


def attempt(contestant: Contestant, example: Example) -> Attempt:
    """Run a contestant from scratch, so that its time is what it would take in an experiment."""
    recipe = contestant.recipe
    if recipe is None:
        return Attempt(example.masks[contestant.name])
    with nullcontext() if recipe.declared_method.in_threads else _WAITING_IS_NOT_TIMED:
        if not recipe.unregistered:
            _warm_up(
                Recipe(
                    recipe.method,
                    recipe.split,
                    CommonSettings(),
                    recipe.method_settings,
                    recipe.split_settings,
                )
            )
        started = perf_counter()
        found = example.apply(recipe)
        seconds = perf_counter() - started
    stages, folds = StageCache(), tuning_folds(recipe)
    seen = example.fingerprint_for(recipe) if folds else ""
    held_out = [
        (fold.held_out[seen], example.apply(fold.recipe, stages).labels)
        for fold in folds
        if seen in fold.held_out
    ]
    return Attempt(found.labels, seconds, found.diameter, held_out)


@cache
def _warm_up(recipe: Recipe) -> None:
    """Run on two touching discs, so that loading kernels or weights is not timed."""
    rows, columns = np.ogrid[:48, :64]
    discs = np.hypot(rows - 24, np.abs(columns - 32) - 9) < 11
    noise = np.random.default_rng(0).normal(100, 5, discs.shape)
    with suppress(InputError):  # If it fails on the real image too, that is reported.
        recipe.run((1000 * discs + noise).astype(np.uint16))
