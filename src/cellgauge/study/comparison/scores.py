"""Scoring the attempts on one image. A method gets no credit for cells that it has seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cellgauge.core.arrays import BoolArray
from cellgauge.metrics.evaluation import Evaluation
from cellgauge.metrics.result import Columns
from cellgauge.metrics.verdict import looks_partial
from cellgauge.study.comparison.attempts import Attempt, Contestant
from cellgauge.study.comparison.disputes import Objects
from cellgauge.study.comparison.gallery import Thumbnail, worst_cells
from cellgauge.study.examples import Example
from cellgauge.study.learning.provenance import learnt_cells
from cellgauge.study.match_errors import MatchErrors, added_near, centres, copied_cells

_PLACE_COLUMNS = ("border", "area", "plane", "row", "column")
CELL_COLUMNS = ("label", "tet", "tee", "d_seg", "match_error", "status", *_PLACE_COLUMNS)
#: Figures of a whole mask. Those that judge its edges mean nothing where cells were copied from it.
_EDGE_FIGURES = ("jaccard", "hausdorff", "mad")
_COUNT_FIGURES = ("split", "merged", "missing")


@dataclass(frozen=True, eq=False)
class Score:
    """One contestant on one image.

    Attributes
    ----------
    cells
        Columns of :attr:`cellgauge.Evaluation.cells`, with ``counted``, ``copied`` (from this
        contestant, or learnt by it), ``in_patch``, ``held_out`` and ``added`` (the added objects
        nearest to the cell).
    figures
        The figures of the whole image; ``None`` where one does not apply.
    worst
        Pictures of the cells with the highest match error.
    looks_partial
        Whether most of the mask lies outside a reference that is taken as complete.
    objects
        Where its objects are, unless the reference is complete.
    """

    cells: Columns
    figures: dict[str, Any]
    worst: list[Thumbnail]
    looks_partial: bool
    objects: Objects | None = None


@dataclass(frozen=True, eq=False)
class ImageScores:
    """Every contestant's score on one image, or the reason why it has none."""

    image: str
    condition: str = ""
    binary: bool = False
    scores: Mapping[str, Score] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: ImageScores) -> ImageScores:
        scores, failures = {**self.scores, **other.scores}, {**self.failures, **other.failures}
        return ImageScores(self.image, self.condition, self.binary, scores, failures)

    def renamed(self, names: Mapping[str, str]) -> ImageScores:
        """Keep the contestants that are the values of ``names``, each under its key."""
        scores = {new: self.scores[old] for new, old in names.items() if old in self.scores}
        failures = {new: self.failures[old] for new, old in names.items() if old in self.failures}
        return replace(self, scores=scores, failures=failures)

    def cells_where(self, column: str) -> BoolArray:
        """Mark the counted cells for which a column is true under any contestant."""
        marks = [one.cells["counted"] & one.cells[column] for one in self.scores.values()]
        return np.any(marks, axis=0) if marks else np.zeros(0, bool)

    def match_errors(self, name: str, cells: BoolArray) -> MatchErrors:
        """Return a contestant's match error on some cells, each with its nearest added objects."""
        score = self.scores[name]
        if not score.cells["counted"].any():
            only_added = np.array([score.figures["added"] or 0], float)
            return MatchErrors(only_added, only_added)
        added = score.cells["added"]
        return MatchErrors(score.cells["match_error"] + added, 1.0 + added).at(cells)


def score(contestant: Contestant, attempt: Attempt, example: Example, in_full: bool) -> Score:
    """Score an attempt. Contour distances and pictures, which cost the most, come ``in_full``."""
    result = example.evaluate(attempt.labels)
    cells = _cells(result)
    cells["copied"] = copied_cells(result, contestant.alias or contestant.name)
    if (recipe := contestant.recipe) and (recipe.model or recipe.cell_model):
        cells["copied"] |= learnt_cells(recipe, example.fingerprint_for(recipe), centres(cells))
    cells["held_out"] = np.zeros(len(result.counted), bool)
    figures = _figures(result, in_full)
    for ids, labels in attempt.held_out:
        unseen, held = example.evaluate(labels), np.isin(cells["label"], ids)
        for column, values in _cells(unseen).items():
            cells[column] = np.where(held, values, cells[column])
        cells["held_out"] |= held
        figures = _figures(unseen, in_full)
    if len(attempt.held_out) > 1:
        figures = _stitched_figures(cells, figures)
    if cells["copied"].any():
        figures |= dict.fromkeys(_EDGE_FIGURES)
    figures |= {"seconds": attempt.seconds, "diameter": attempt.diameter}
    worst = worst_cells(example, attempt, cells) if in_full else []
    is_complete = result.scoring.layout.complete is True
    objects = None if is_complete else Objects.of(result, attempt.labels)
    return Score(cells, figures, worst, looks_partial(result), objects)


def _cells(result: Evaluation) -> Columns:
    names = [name for name in (*CELL_COLUMNS, "origin") if name in result.columns]
    columns = {name: result.columns[name] for name in names}
    drawn = [part.matching.cells for part in result.parts]
    in_patch = np.concatenate([one.complete_area > 0 for one in drawn])
    return columns | {"counted": result.counted, "in_patch": in_patch, "added": added_near(result)}


def _figures(result: Evaluation, in_full: bool) -> dict[str, Any]:
    summary = result.summary
    names = (
        "objects",
        "f1",
        "jaccard",
        *_COUNT_FIGURES,
        *(("hausdorff", "mad") if in_full else ()),
    )
    figures = dict.fromkeys(_EDGE_FIGURES) | {name: getattr(summary, name) for name in names}
    return figures | {"added": summary.counted_added}


def _stitched_figures(cells: Columns, of_one_fold: dict[str, Any]) -> dict[str, Any]:
    """Count cell by cell, since no one mask is held out from all the cells."""
    statuses = zip(_COUNT_FIGURES, ("split", "merged", "missed"), strict=True)
    counts = {name: int(np.sum(cells["status"] == status)) for name, status in statuses}
    added = None if of_one_fold["added"] is None else int(cells["added"].sum())
    return of_one_fold | dict.fromkeys(("f1", *_EDGE_FIGURES)) | counts | {"added": added}
