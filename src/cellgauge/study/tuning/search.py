"""The search, which sees recipes only through their errors on the cells that it may learn from.

Ten cells are few, so it moves one setting at a time and only on evidence. The settings that most
often carry over to other images need the least.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.recipe.recipe import Recipe

#: Each recipe's error per cell, or ``None`` for one that cannot be used.
Errors = Callable[[Sequence[Recipe]], list[FloatArray | None]]

#: Rival methods that get their own edge before the best of them is tuned in full.
_SHORTLIST = 2
#: A rival whose error is more than this many times the leader's will not catch up.
_WITHIN_REACH = 1.5
#: How often the step of ``edge`` is halved at the end. A declared step shifts IoU by a tenth.
_EDGE_HALVINGS = 2


class Evidence(NamedTuple):
    """What a change must gain.

    Attributes
    ----------
    share, standard_errors
        A share of the error, and a multiple of the gain's own uncertainty over the cells.
    risk
        The match error that such a change often costs on images unlike the one at hand, which
        its cells cannot show. It shrinks with the number of images.
    """

    share: float
    standard_errors: float
    risk: float

    def favours(self, new: FloatArray | None, old: FloatArray | None, images: int) -> bool:
        """Say whether the new errors are clearly the lower."""
        if new is None or old is None:
            return new is not None
        gains = old - new
        noise = gains.std(ddof=1) / math.sqrt(len(gains)) if len(gains) > 1 else 0.0
        needed = self.share * old.mean(), self.standard_errors * noise, self.risk / images
        return bool(gains.mean() > np.max(needed))


FOR_EDGE = Evidence(0.02, 1.0, 0.02)
FOR_FINER_EDGE = Evidence(0.02, 1.0, 0.0)
FOR_SETTING = Evidence(0.05, 1.5, 0.04)
FOR_METHOD = Evidence(0.2, 2.0, 0.08)


@dataclass(frozen=True)
class Space:
    """Where to start, which other methods to try, and what may change."""

    start: Recipe
    rivals: tuple[Recipe, ...] = ()
    diameters: tuple[float, ...] = ()
    fixed: Collection[str] = ()

    def values(self, recipe: Recipe) -> dict[str, tuple[Any, ...]]:
        """List, in order, the values to try for each setting of a recipe."""
        declared = {name: spec.tune for name, spec in recipe.specs.items()}
        declared["diameter"] = self.diameters
        return {name: tried for name, tried in declared.items() if tried and name not in self.fixed}

    def edge_only(self) -> Space:
        """Return the part of the space in which nothing but the edge changes."""
        return Space(self.start, fixed={*self.fixed, *self.start.settings.keys() - {"edge"}})

    def changed(self, recipe: Recipe, name: str, value: Any) -> Recipe:
        """Change one setting. A diameter that was searched for must not give way to estimates."""
        if name == "diameter":
            start = self.start.common
            recipe = recipe.with_settings({"rescale": start.rescale and value == start.diameter})
        return recipe.with_settings({name: value})


@dataclass(frozen=True)
class Search:
    """One search of a space, on the cells of some images."""

    space: Space
    errors: Errors
    images: int = 1

    def best(self) -> Recipe:
        """Return the start, changed wherever the errors clearly ask for it."""
        leader = self._tuned(self.space.start)
        shortlist = self._in_order(self.space.rivals)[:_SHORTLIST]
        for rival in self._in_order([self._with_edge(rival) for rival in shortlist])[:1]:
            if self._mean(rival) < _WITHIN_REACH * self._mean(leader):
                leader = self._step(leader, [self._tuned(rival)], FOR_METHOD)
        return self._with_fine_edge(leader)

    def _tuned(self, recipe: Recipe) -> Recipe:
        # A misplaced edge would hide behind every other setting, so it goes first.
        recipe = self._with_edge(recipe)
        for name in self.space.values(recipe):
            if name != "edge" and (moved := self._walk(recipe, name)) != recipe:
                recipe = self._with_edge(moved)
        return recipe

    def _walk(self, recipe: Recipe, name: str) -> Recipe:
        """Go downhill along one setting, and stay at the bottom if that is clearly better."""
        values = self.space.values(recipe).get(name, ())
        here, previous = recipe, None
        while here != previous:
            nearby = [
                self.space.changed(here, name, v) for v in _neighbours(values, here.settings[name])
            ]
            previous, here = here, next(iter(self._in_order([here, *nearby])), here)
        return self._step(recipe, [here], FOR_SETTING)

    def _with_edge(self, recipe: Recipe) -> Recipe:
        """Try every edge, nearest first; on small cells, one step may not move a pixel."""
        declared = self.space.values(recipe).get("edge", ())
        edges = sorted(declared, key=lambda edge: abs(edge - recipe.common.edge))
        return self._step(recipe, [recipe.with_settings({"edge": one}) for one in edges], FOR_EDGE)

    def _with_fine_edge(self, recipe: Recipe) -> Recipe:
        if values := self.space.values(recipe).get("edge"):
            step = float(np.diff(values).min())
            for _ in range(_EDGE_HALVINGS):
                step /= 2
                edges = np.clip(recipe.common.edge + np.array([-step, step]), -0.5, 0.5).round(5)
                nearby = [recipe.with_settings({"edge": edge}) for edge in edges]
                has_moved = recipe.common.edge != self.space.start.common.edge
                recipe = self._step(recipe, nearby, FOR_FINER_EDGE if has_moved else FOR_EDGE)
        return recipe

    def _step(self, recipe: Recipe, options: Sequence[Recipe], evidence: Evidence) -> Recipe:
        for best in self._in_order(options)[:1]:
            new, old = self.errors([best, recipe])
            if evidence.favours(new, old, self.images):
                return best
        return recipe

    def _in_order(self, recipes: Sequence[Recipe]) -> list[Recipe]:
        """Sort the usable recipes from best to worst; ties keep their order."""
        scored = zip(recipes, self.errors(recipes), strict=True)
        means = {recipe: errors.mean() for recipe, errors in scored if errors is not None}
        return sorted(means, key=means.__getitem__)

    def _mean(self, recipe: Recipe) -> float:
        (errors,) = self.errors([recipe])
        return math.inf if errors is None else float(errors.mean())


def _neighbours(values: Sequence[Any], value: Any) -> list[Any]:
    """Return the next number down and up, or every other choice where they have no order."""
    if not all(isinstance(one, int | float) for one in (*values, value)):
        return [other for other in values if other != value]
    ordered = sorted(values)
    return [v for v in ordered if v < value][-1:] + [v for v in ordered if v > value][:1]
