"""A recipe that carries the report of how it was found."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from cellgauge.recipe.recipe import Recipe


@dataclass(frozen=True, eq=False)
class ReportedRecipe[R](Recipe):
    """A recipe with a ``report``. It equals the plain recipe, and a changed copy has no report."""

    report: R | None = field(default=None, init=False, repr=False)

    @classmethod
    def of(cls, recipe: Recipe, report: R | None) -> Self:
        """Attach a report to a recipe."""
        reported = cls(*_stages(recipe))
        object.__setattr__(reported, "report", report)
        return reported

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and _stages(self) == _stages(other)

    def __hash__(self) -> int:
        return hash(_stages(self))


def _stages(recipe: Recipe) -> tuple[Any, ...]:
    return tuple(getattr(recipe, stage.name) for stage in fields(Recipe))
