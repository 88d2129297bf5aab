"""From the scores of each image to a ranked table."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cellgauge.core.arrays import BoolArray
from cellgauge.metrics.confidence import mean_interval
from cellgauge.study.comparison.scores import ImageScores
from cellgauge.study.expected_error import typical_error
from cellgauge.study.match_errors import ENOUGH_OWN_CELLS, MatchErrors
from cellgauge.study.ranking import ENOUGH_IMAGES, Ranking, rank

#: What is ranked, by its column in the table of images, with its name.
MEASURES = {
    "match_error": "Match error",
    "mean_d_seg": "d_seg",
    "jaccard": "Jaccard",
    "hausdorff": "Hausdorff",
    "mad": "MAD",
}
_AVERAGED = ("f1", "jaccard", "hausdorff", "mad", "seconds")
_SUMMED = ("split", "merged", "missing", "added")

UNJUDGED = "Not ranked: the cells were copied from it, or it learnt from them."

Record = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """A contestant's line in the table. ``None`` marks a figure that does not apply.

    Attributes
    ----------
    rank
        From 1; ``None`` for a contestant that cannot be ranked, whose ``note`` says why.
    splitter
        The one with which its recipe ran.
    group
        Letters; no two rows that share one differ significantly. Too few images give none.
    match_error, low, high
        The mean over all cells and added objects, with its 95% confidence interval.
    mean_d_seg, cells
        The mean over the cells that judge this contestant, and their number.
    f1, jaccard, hausdorff, mad, seconds
        Means over the images.
    split, merged, missing, added
        Sums over the images.
    """

    rank: int | None
    name: str
    match_error: float | None = None
    low: float | None = None
    high: float | None = None
    mean_d_seg: float | None = None
    f1: float | None = None
    jaccard: float | None = None
    hausdorff: float | None = None
    mad: float | None = None
    split: int | None = None
    merged: int | None = None
    missing: int | None = None
    added: int | None = None
    seconds: float | None = None
    cells: int = 0
    splitter: str = ""
    group: str = ""
    note: str = ""


class Standings:
    """The contestants in order of measured match error, with the tests between them.

    Attributes
    ----------
    scores
        The scores of each image. They may be on disk, and are read one image at a time.
    rows
        Best first; ties keep the order of ``names``, and those without a rank come last.
    records
        For each contestant, its figures on each image.
    errors, typical_errors
        For each ranked contestant, its match error, and the typical error of each image.
    rankings
        By measure, over the images; over the cells if there is just one image.
    images, complete_images
        How many images there are, and on how many every cell is drawn.
    cells, excluded, origins
        How many cells count; how many of them a contestant supplied or learnt from; how they
        were made.
    """

    def __init__(self, names: Sequence[str], scores: Iterable[ImageScores]) -> None:
        self.scores, self.binary = scores, False
        self.images = self.complete_images = self.cells = self.excluded = 0
        self.origins = Counter[str]()
        self._in_patches = self._partial_votes = 0
        for scored in scores:
            self._count(scored)
        self.records: dict[str, list[Record]] = {name: [] for name in names}
        self.typical_errors: dict[str, list[tuple[float, int]]] = {name: [] for name in names}
        for scored in scores:
            for name, records in self.records.items():
                records.append(self._record(scored, name))
        self._only = scored if self.images == 1 else None
        rows = [self._row(name) for name in names]
        self.ranked = sorted((r for r in rows if r.rank), key=lambda row: row.match_error or 0.0)
        self.rows = self.ranked + [row for row in rows if not row.rank]
        self.errors = {row.name: row.match_error or 0.0 for row in self.ranked}
        self.rankings = self._rankings(list(self.errors))

    @property
    def looks_partial(self) -> bool:
        """Whether most masks lie mostly outside references that are taken as complete."""
        return self.cells > 0 and self._partial_votes > 0

    @property
    def is_blind(self) -> bool:
        """Whether most cells are drawn outside complete patches, where no false object shows."""
        return 2 * self._in_patches < self.cells

    @property
    def can_group(self) -> bool:
        """Whether the tests have the power for a tie to mean anything."""
        return self.images == 1 or self.images >= ENOUGH_IMAGES

    @property
    def unit(self) -> str:
        """What the tests and the confidence intervals take as independent samples."""
        return "cell" if self.images == 1 else "image"

    def total(self, name: str, column: str) -> int:
        """Sum one of a contestant's counts over the images."""
        return int(sum(record[column] for record in self.records[name]))

    def judges(self, scored: ImageScores, name: str) -> BoolArray:
        """Mark the cells of an image that judge a contestant.

        A cell that any contestant supplied or learnt from judges none of them, so that all face
        the same cells. Where too few others are left, it judges all but that contestant.
        """
        cells = scored.scores[name].cells
        are_enough_left = self.cells - self.excluded >= ENOUGH_OWN_CELLS
        barred = scored.cells_where("copied") if are_enough_left else cells["copied"]
        return cells["counted"] & ~barred

    def _count(self, scored: ImageScores) -> None:
        self.images += 1
        self.binary |= scored.binary
        self.cells += int(scored.cells_where("counted").sum())
        self.excluded += int(scored.cells_where("copied").sum())
        self._in_patches += int(scored.cells_where("in_patch").sum())
        self._partial_votes += sum(2 * score.looks_partial - 1 for score in scored.scores.values())
        for score in list(scored.scores.values())[:1]:
            self.complete_images += score.objects is None
            counted = score.cells["counted"]
            self.origins.update(
                score.cells.get("origin", np.full(len(counted), "drawn"))[counted].tolist()
            )

    def _record(self, scored: ImageScores, name: str) -> Record:
        record: Record = {"image": scored.image, "condition": scored.condition, "name": name}
        record |= dict.fromkeys(MEASURES) | dict.fromkeys(("cells", "entries", "held_out"), 0)
        if name not in scored.scores:
            return record | {"failure": scored.failures[name]}
        score, judges = scored.scores[name], self.judges(scored, name)
        entries = scored.match_errors(name, judges)
        record |= score.figures | {"entries": int(entries.number.sum())}
        if entries.number.any():
            record["match_error"] = entries.mean
        if judges.any():
            self.typical_errors[name].append(typical_error(entries))
            record["mean_d_seg"] = float(score.cells["d_seg"][judges].mean())
            record["cells"] = int(judges.sum())
            record["held_out"] = int(np.sum(judges & score.cells["held_out"]))
        return record

    def _row(self, name: str) -> Row:
        records = self.records[name]
        if failed := [record for record in records if "failure" in record]:
            image, reason = failed[0]["image"], failed[0]["failure"]
            where = f"Failed on {len(failed)} of {self.images} images, first on {image}: "
            return Row(None, name, note=reason if self.images == 1 else where + reason)
        figures = {key: _pooled(np.mean, records, key) for key in _AVERAGED}
        cells = self.total(name, "cells")
        if cells < min(ENOUGH_OWN_CELLS, max(self.cells, 1)):
            return Row(None, name, seconds=figures["seconds"], note=UNJUDGED * bool(self.cells))
        figures |= {key: _pooled(sum, records, key) for key in _SUMMED}
        entries = errors_by_image(records)
        if self._only:
            entries = self._only.match_errors(name, self.judges(self._only, name))
        if interval := mean_interval(entries.samples, bounds=(0, 1)):
            figures |= {"low": interval.low, "high": interval.high}
        if held_out := self.total(name, "held_out"):
            figures["note"] = f"Held-out score on the {held_out} cells that it was tuned to."
        return Row(1, name, entries.mean, mean_d_seg=mean_d_seg(records), cells=cells, **figures)

    def _rankings(self, names: list[str]) -> dict[str, Ranking]:
        if only := self._only:
            errors, distances = {}, {}
            for name in names:
                judges = self.judges(only, name)
                errors[name] = np.full(len(judges), math.nan)
                errors[name][judges] = only.match_errors(name, judges).samples
                distances[name] = np.where(judges, only.scores[name].cells["d_seg"], math.nan)
            return {"match_error": rank(errors), "mean_d_seg": rank(distances)}
        return {
            measure: rank(
                {name: [record[measure] for record in self.records[name]] for name in names},
                higher_is_better=measure == "jaccard",
            )
            for measure in MEASURES
        }


def errors_by_image(records: Sequence[Record]) -> MatchErrors:
    """Return the match error of each image, as sum and count."""
    number = np.array([record["entries"] for record in records], float)
    return MatchErrors(number * [record["match_error"] or 0 for record in records], number)


def mean_d_seg(records: Sequence[Record]) -> float | None:
    """Return the mean over all the cells of some images."""
    cells = sum(record["cells"] for record in records)
    return sum(r["cells"] * (r["mean_d_seg"] or 0) for r in records) / cells if cells else None


def _pooled(reduce: Any, records: Sequence[Record], key: str) -> Any:
    values = [record[key] for record in records if record.get(key) is not None]
    return np.asarray(reduce(values)).item() if values else None
