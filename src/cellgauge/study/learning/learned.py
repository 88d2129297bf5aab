"""A learned recipe, and the report of how it did on cells that it had not seen."""

import json
from dataclasses import asdict, dataclass

from cellgauge.core.atomic import PathLike, atomic_path
from cellgauge.recipe.files import recipe_document
from cellgauge.study.reported_recipe import ReportedRecipe


@dataclass(frozen=True)
class Learning:
    """What learning achieved; ``str()`` gives it in words.

    Attributes
    ----------
    improved
        Whether held-out cells showed a gain. If not, the recipe is the starting one.
    error_before, error_after
        The match error of the starting recipe, and of models that had not learnt from the cells
        on which they were scored. Both are ``None`` if there were too few to hold any out.
    p
        The one-sided p-value of the gain.
    cells, images
        How many were learnt from.
    notes
        Further sentences for the user.
    unpaired, failures
        A sentence for each file that had no partner, and for each that could not be read.
    """

    improved: bool
    error_before: float | None
    error_after: float | None
    p: float | None
    cells: int
    images: int
    notes: tuple[str, ...] = ()
    unpaired: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()

    def __str__(self) -> str:
        cells = f"{self.cells} cell{'s' * (self.cells != 1)}"
        if self.error_after is None:
            outcome = "Kept the starting recipe: too few new cells to show a gain. Draw about ten."
        elif self.improved:
            outcome = (
                f"Learning from {cells} lowered the match error from {self.error_before:.2f} to "
                f"{self.error_after:.2f}, on cells that it had not seen."
            )
        else:
            outcome = (
                f"Kept the starting recipe (match error {self.error_before:.2f}): learning from "
                f"{cells} gave no clear gain on cells held out ({self.error_after:.2f})."
            )
        return " ".join([outcome, *self.notes])


class LearnedRecipe(ReportedRecipe[Learning]):
    """A recipe that holds its weights, with the ``report`` of its learning."""

    def save(self, path: PathLike) -> None:
        """Write the recipe to one JSON file, with its weights and its report."""
        if self.report is None or self.unregistered:
            super().save(path)
            return
        document = {"learning": asdict(self.report)} | recipe_document(self)
        with atomic_path(path) as draft:
            draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
