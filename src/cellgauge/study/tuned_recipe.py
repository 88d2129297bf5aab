"""A tuned recipe, which remembers how it did on cells that it had not seen."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, InstanceOf, TypeAdapter, ValidationError

from cellgauge.core.atomic import PathLike, atomic_path
from cellgauge.core.errors import InputError
from cellgauge.recipe.files import migrated_settings, recipe_document
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.reported_recipe import ReportedRecipe


@dataclass(frozen=True)
class Fold:
    """The recipe that the search chose without some cells, and their ids by image fingerprint."""

    recipe: Recipe
    held_out: Mapping[str, list[int]]


@dataclass(frozen=True)
class Tuning:
    """The tuner's cross-validated report; ``str()`` gives it in words.

    Attributes
    ----------
    improved
        Whether the gain held up. If not, the recipe is the one from which the search started.
    default_error
        The match error of the recipe from which the search started.
    held_out_error
        The match error of the whole search, on cells that it did not see. It is ``None`` if there
        were too few to hold any out.
    p
        The one-sided p-value of the gain.
    held_out_by
        What was held out: whole images, or regions of the one image.
    cells, images, trials
        How many were used.
    cancelled
        Whether the search was stopped early.
    notes
        Further sentences for the user, on how the references were read.
    unpaired, failures
        A sentence for each file that had no partner, and for each that could not be read.
    folds
        What each fold chose.
    start
        The name of the recipe from which the search started.
    """

    improved: bool
    default_error: float
    held_out_error: float | None
    p: float | None
    held_out_by: Literal["image", "region"]
    cells: int
    images: int
    trials: int
    cancelled: bool = False
    notes: tuple[str, ...] = ()
    unpaired: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    folds: tuple[InstanceOf[Fold], ...] = field(default=(), repr=False)
    start: str = "the default"

    @property
    def match_error(self) -> float:
        """The match error to expect of the recipe that was returned."""
        if self.improved and self.held_out_error is not None:
            return self.held_out_error
        return self.default_error

    def __str__(self) -> str:
        cells = f"{self.cells} cell{'s' * (self.cells != 1)}"
        if self.held_out_error is None:
            outcome = f"Kept {self.start} as it is: {cells} cannot show a gain. Draw about ten."
        elif self.improved:
            outcome = (
                f"Tuning lowered the match error of {self.start} from {self.default_error:.3f} to "
                f"{self.held_out_error:.3f}, on {cells}, each scored with settings chosen on the "
                f"other {'images' if self.held_out_by == 'image' else 'parts of the image'}."
            )
        else:
            outcome = (
                f"Kept {self.start} as it is (match error {self.default_error:.3f} on {cells}): "
                "no change did clearly better on cells that it was not fitted to."
            )
        stopped = ["Stopped early, with the best so far."] if self.cancelled else []
        return " ".join([*stopped, outcome, *self.notes])


class TunedRecipe(ReportedRecipe[Tuning]):
    """A recipe with the ``report`` of its tuning."""

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read any recipe file, with its report unless its settings were edited since."""
        recipe = Recipe.load(path)
        document = json.loads(Path(path).read_bytes())
        if (stored := document.get("tuning")) is None:
            return cls.of(recipe, None)
        version = int(document["version"])
        try:
            own = _StoredTuning.model_validate(stored)
            folds = [Fold(fold.recipe.like(recipe, version), fold.held_out) for fold in own.folds]
            report = TypeAdapter(Tuning).validate_python(stored | {"folds": folds})
            is_unedited = own.recipe.like(recipe, version) == recipe
        except ValidationError, InputError:
            raise InputError(
                f'Cannot read the recipe {Path(path).name}: its "tuning" entry is damaged.'
            ) from None
        return cls.of(recipe, report if is_unedited else None)

    def save(self, path: PathLike) -> None:
        """Write the recipe to a JSON file, and its report with it."""
        if self.report is None or self.unregistered:
            super().save(path)
            return
        folds = [{"recipe": _entry(f.recipe), "held_out": f.held_out} for f in self.report.folds]
        tuning = asdict(replace(self.report, folds=())) | {"recipe": _entry(self), "folds": folds}
        document = recipe_document(self) | {"tuning": tuning}
        with atomic_path(path) as draft:
            draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


def tuning_folds(recipe: Recipe | None) -> tuple[Fold, ...]:
    """Return the folds by which a recipe was tuned, if it was."""
    return recipe.report.folds if isinstance(recipe, TunedRecipe) and recipe.report else ()


def _entry(recipe: Recipe) -> dict[str, Any]:
    return {"method": recipe.method, "split": recipe.split, "settings": recipe.settings}


class _StoredRecipe(BaseModel):
    method: str
    split: str
    settings: dict[str, Any]

    def like(self, recipe: Recipe, version: int) -> Recipe:
        """Rebuild it with the channels and weights of another recipe."""
        made = recipe.with_method(self.method).with_splitter(self.split)
        return made.with_settings(migrated_settings(version, self.method, self.settings))


class _StoredFold(BaseModel):
    recipe: _StoredRecipe
    held_out: dict[str, list[int]]


class _StoredTuning(BaseModel):
    """The recipes in a file's ``tuning`` entry. Its other keys are the fields of the report."""

    recipe: _StoredRecipe
    folds: list[_StoredFold]
