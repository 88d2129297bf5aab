"""From the scores of each image to a ranked table."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.methods.registry import METHODS
from cellgauge.metrics.confidence import mean_interval
from cellgauge.study.comparison.scores import ImageScores
from cellgauge.study.lineup import DEFAULT_METHOD, without_splitter
from cellgauge.study.match_errors import MatchErrors
from cellgauge.study.ranking import Ranking, rank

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
#: A lead in match error that one image can give by chance.
_SMALL_LEAD = 0.05

Record = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """A contestant's line in the table. ``None`` marks a figure that does not apply.

    Attributes
    ----------
    rank
        From 1; ``None`` for a contestant that cannot be ranked, whose ``note`` says why.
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
    note: str = ""


class Standings:
    """The contestants in order, with the tests between them. It reads each image once.

    Attributes
    ----------
    rows
        Best first; ties keep the order of ``names``, and those without a rank come last.
    records
        For each contestant, its figures on each image.
    rankings
        By measure, over the images; over the cells if there is just one image.
    images, cells, copied
        How many images there are, and how many of their cells count and were copied.
    """

    def __init__(self, names: Sequence[str], scores: Iterable[ImageScores]) -> None:
        self.records: dict[str, list[Record]] = {name: [] for name in names}
        self.images = self.cells = self.copied = 0
        self.binary = False
        self._partial_votes = 0
        self._failures: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for scored in scores:
            self._read(scored)
        self._only = scored if self.images == 1 else None
        rows = [self._row(name) for name in names]
        ranked = sorted((r for r in rows if r.rank), key=lambda row: row.match_error or 0.0)
        self.rows = [replace(row, rank=place) for place, row in enumerate(ranked, 1)]
        self.rows += [row for row in rows if not row.rank]
        self.rankings = self._rankings([row.name for row in ranked])

    @property
    def ranked(self) -> list[Row]:
        """The rows that have a rank."""
        return [row for row in self.rows if row.rank]

    @property
    def looks_partial(self) -> bool:
        """Whether most masks lie mostly outside references that are taken as complete."""
        return self.cells > 0 and self._partial_votes > 0

    @property
    def unit(self) -> str:
        """What the tests and the confidence intervals take as independent samples."""
        return "cell" if self.images == 1 else "image"

    @property
    def tied(self) -> list[Row]:
        """The rows that may truly be the best, though they are not first.

        A row is ruled out by a one-sided test against the first, corrected for the number of other
        rows. The runner-up also stays unless the ranking, which corrects for all pairs, parts them.
        """
        ranking, (best, *others) = self.rankings["match_error"], self.ranked

        def is_beaten(row: Row) -> bool:
            test = ranking.tests.get((best.name, row.name))
            if test is None or (row is others[0] and not ranking.differ(best.name, row.name)):
                return False
            return test.t < 0 and test.p / 2 * len(others) < ranking.alpha

        return [row for row in others if not is_beaten(row)]

    @property
    def finalists(self) -> list[Row]:
        """The best row of each method. Another splitter must clearly beat the method's own."""
        ranking = self.rankings["match_error"]
        chosen: dict[str, Row] = {}
        for row in self.ranked:
            method = without_splitter(row.name)
            leader = chosen.setdefault(method, row)
            test = ranking.tests.get((leader.name, row.name))
            if row.name == method and not (test and test.p < ranking.alpha):
                chosen[method] = row
        return list(chosen.values())

    @property
    def advised(self) -> list[Row]:
        """The finalists, but with the default method first if another's lead is small and unproven.

        Such a lead seldom lasts on the rest of an experiment.
        """
        rows = self.finalists
        for row in rows[1:]:
            lead = (row.match_error or 0) - (rows[0].match_error or 0)
            is_unproven = row in self.tied and lead < _SMALL_LEAD / self.images**0.5
            if (
                row.name == DEFAULT_METHOD
                and without_splitter(rows[0].name) in METHODS
                and is_unproven
            ):
                return [row, *(other for other in rows if other is not row)]
        return rows

    def _read(self, scored: ImageScores) -> None:
        self.images += 1
        self.binary |= scored.binary
        self._partial_votes += sum(2 * score.looks_partial - 1 for score in scored.scores.values())
        if tables := [score.cells for score in scored.scores.values()]:
            counted = tables[0]["counted"]
            self.cells += int(counted.sum())
            self.copied += int(np.sum(counted & np.any([one["copied"] for one in tables], axis=0)))
        for name, records in self.records.items():
            records.append(_record(scored, name))
            if name in scored.failures:
                self._failures[name].append((scored.image, scored.failures[name]))

    def _row(self, name: str) -> Row:
        if failures := self._failures.get(name):
            image, reason = failures[0]
            where = f"Failed on {len(failures)} of {self.images} images, first on {image}: "
            return Row(None, name, note=reason if self.images == 1 else where + reason)
        records = self.records[name]
        figures = {key: _pooled(np.mean, records, key) for key in _AVERAGED}
        figures |= {key: _pooled(sum, records, key) for key in _SUMMED}
        cells = sum(record["cells"] for record in records)
        if not cells:
            note = "The reference's cells were copied from it, so they cannot judge it."
            return Row(None, name, **figures, note=note if self.copied else "")
        entries = self._only.match_errors(name) if self._only else errors_by_image(records)
        interval = mean_interval(entries.samples, bounds=(0, 1))
        held_out = sum(record["held_out"] for record in records)
        return Row(
            1,
            name,
            entries.mean,
            interval.low if interval else None,
            interval.high if interval else None,
            mean_d_seg(records),
            **figures,
            cells=cells,
            note=f"Held-out score on the {held_out} cells that it was tuned to."
            if held_out
            else "",
        )

    def _rankings(self, names: list[str]) -> dict[str, Ranking]:
        if only := self._only:
            return {
                "match_error": rank(
                    {n: _by_cell(only, n, only.match_errors(n).samples) for n in names}
                ),
                "mean_d_seg": rank(
                    {
                        n: _by_cell(only, n, only.scores[n].cells["d_seg"][only.judges(n)])
                        for n in names
                    }
                ),
            }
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


def _record(scored: ImageScores, name: str) -> Record:
    record: Record = {"image": scored.image, "condition": scored.condition, "name": name}
    record |= dict.fromkeys(MEASURES) | dict.fromkeys(("cells", "entries", "held_out"), 0)
    if name not in scored.scores:
        return record | {"failure": scored.failures.get(name)}
    score, judges, entries = scored.scores[name], scored.judges(name), scored.match_errors(name)
    return (
        record
        | score.figures
        | {
            "match_error": entries.mean if entries.number.any() else None,
            "mean_d_seg": float(score.cells["d_seg"][judges].mean()) if judges.any() else None,
            "cells": int(judges.sum()),
            "entries": int(entries.number.sum()),
            "held_out": int(np.sum(judges & score.cells["held_out"])),
        }
    )


def _pooled(reduce: Any, records: Sequence[Record], key: str) -> Any:
    values = [record[key] for record in records if record.get(key) is not None]
    return np.asarray(reduce(values)).item() if values else None


def _by_cell(scored: ImageScores, name: str, values: FloatArray) -> FloatArray:
    """Spread the values of the cells that judge over all cells, so that they pair up."""
    judges = scored.judges(name)
    spread = np.full(len(judges), math.nan)
    spread[judges] = values
    return spread
