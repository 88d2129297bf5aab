"""The contestants, and what each of them makes of an image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from time import perf_counter
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.methods.registry import METHODS
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import Example
from cellgauge.study.lineup import splitter_variants


@dataclass(frozen=True, eq=False)
class Contestant:
    """A recipe or, without one, the masks that come with each image under this name.

    ``alias`` is the name under which a reference knows the masks, if that is another.
    """

    name: str
    recipe: Recipe | None = None
    alias: str = ""

    @property
    def cost(self) -> float:
        """Its rough time, relative to Otsu's."""
        return METHODS[self.recipe.method].cost if self.recipe else 0.0

    @cached_property
    def with_other_splitters(self) -> list[Contestant]:
        """A contestant for each splitter but its own."""
        variants = splitter_variants(self.name, self.recipe) if self.recipe else {}
        return [Contestant(name, recipe) for name, recipe in variants.items()]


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


def enrol(
    methods: Sequence[str], recipes: Mapping[str, Recipe], masks: Sequence[str]
) -> list[Contestant]:
    """List methods, recipes and masks as contestants, each under a name of its own."""
    contestants = [Contestant(name, Recipe.create(name)) for name in methods]
    contestants += [Contestant(str(name), recipe) for name, recipe in recipes.items()]
    contestants += [Contestant(name) for name in masks]
    names = [contestant.name for contestant in contestants]
    if not names:
        raise InputError("There is nothing to compare; give a method, a recipe or a mask.")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two contestants are called {name!r}; give one another name.")
    return contestants


def attempt(contestant: Contestant, example: Example) -> Attempt:
    """Run a contestant from scratch, so that its time is what it would take in an experiment."""
    recipe = contestant.recipe
    if recipe is None:
        return Attempt(example.masks[contestant.name])
    _compile(recipe.method, recipe.split)
    started = perf_counter()
    found = recipe.apply(example.image)
    seconds = perf_counter() - started
    report, stages = getattr(recipe, "report", None), StageCache()
    held_out = [
        (fold.held_out[example.fingerprint], fold.recipe.run(example.image, cache=stages))
        for fold in (report.folds if report else ())
        if example.fingerprint in fold.held_out
    ]
    return Attempt(found.labels, seconds, found.diameter, held_out)


@cache
def _compile(method: str, split: str) -> None:
    """Run on two touching discs, so that loading kernels does not count as a method's time."""
    rows, columns = np.ogrid[:48, :64]
    discs = np.hypot(rows - 24, np.abs(columns - 32) - 9) < 11
    noise = np.random.default_rng(0).normal(100, 5, discs.shape)
    Recipe.create(method, split).run((1000 * discs + noise).astype(np.uint16))
