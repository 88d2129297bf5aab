"""What a comparison returns: the verdict, the rankings and the tables."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cellgauge.core.atomic import PathLike
from cellgauge.io.output import writing_files
from cellgauge.io.tables import Table, write_csv
from cellgauge.metrics.result import Columns
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison import wording
from cellgauge.study.comparison.advice import Advice, advise
from cellgauge.study.comparison.attempts import Contestant
from cellgauge.study.comparison.disputes import Answer, DisputedObject
from cellgauge.study.comparison.paragraph import methods_paragraph
from cellgauge.study.comparison.scores import CELL_COLUMNS
from cellgauge.study.comparison.standings import (
    MEASURES,
    Row,
    Standings,
    errors_by_image,
    mean_d_seg,
)
from cellgauge.study.examples import ReadOptions
from cellgauge.study.expected_error import handicap
from cellgauge.study.ranking import Ranking

_CELL_COLUMNS = (*CELL_COLUMNS, "held_out")
_TEST_HEADER = (
    "measure",
    "better",
    "worse",
    "pairs",
    "difference",
    "t",
    "p",
    "margin",
    "p_corrected",
)


_RECIPE_FILE = "best_recipe.json"
_REPORT_FILES = (
    *("report.html", "methods.txt", "figure.svg", "figure.pdf", _RECIPE_FILE),
    *("ranking.csv", "t_tests.csv", "by_condition.csv", "by_image.csv", "by_cell.csv"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Contestants ranked by match error. Printing it gives the verdict, table and rankings.

    Attributes
    ----------
    contestants
        By the name of their row.
    splitters
        The comparison of the best method with itself under each other splitter, if there was one.
    answers
        What the user has said of disputed objects.
    failures, unpaired
        A sentence for each file that could not be read, and for each that had no partner.
    """

    contestants: dict[str, Contestant]
    standings: Standings
    options: ReadOptions
    splitters: Comparison | None = None
    answers: tuple[Answer, ...] = ()
    failures: tuple[str, ...] = ()
    unpaired: tuple[str, ...] = ()

    @cached_property
    def advice(self) -> Advice:
        """The decision, from which the verdict, ``best``, ``recipe`` and the table all follow."""
        handicaps = {name: handicap(one.recipe) for name, one in self.contestants.items()}
        return advise(self.standings, handicaps, self.answers)

    @property
    def verdict(self) -> str:
        """Which contestant to use, and whether the references are enough to be sure."""
        return wording.verdict(self)

    @property
    def best(self) -> str | None:
        """The name of the contestant to use; ``None`` while that rests on ``disputed`` objects."""
        return self.advice.best

    @property
    def recipes(self) -> dict[str, Recipe]:
        """The recipe of each contestant that has one, by name."""
        return {name: one.recipe for name, one in self.contestants.items() if one.recipe}

    @property
    def recipe(self) -> Recipe | None:
        """The recipe of ``best``; if that is a set of masks, the next that has a recipe."""
        recipes, names = self.recipes, self.advice.order if self.best else ()
        return next((recipes[name] for name in names if name in recipes), None)

    @property
    def disputed(self) -> pd.DataFrame:
        """The undrawn objects that decide between the leaders, with the centre of each."""
        return pd.DataFrame(self.advice.disputed, columns=DisputedObject._fields)

    def answered(self, are_cells: Sequence[bool]) -> Comparison:
        """Decide again, given whether each of the first ``disputed`` objects is a cell."""
        pairs = zip(self.advice.disputed, are_cells, strict=False)
        answers = (Answer(one.image, one.centre, bool(is_cell)) for one, is_cell in pairs)
        return replace(self, answers=(*self.answers, *answers))

    @property
    def methods_paragraph(self) -> str:
        """The method, the reference, the rivals and the score, in words for a paper."""
        return methods_paragraph(self)

    @property
    def rankings(self) -> dict[str, Ranking]:
        """By measure, the order that paired t-tests give, which prints as ``A > B = C``."""
        return {name: one for name, one in self.standings.rankings.items() if one.order}

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of ``table``."""
        standings, recipes = self.standings, self.recipes
        grouped = list(standings.errors) if standings.can_group else []
        groups = standings.rankings["match_error"].groups(grouped)
        ranks = {name: place for place, name in enumerate(self.advice.order, 1)}
        splitters = {n: "none" if r.keeps_labels else r.split for n, r in recipes.items()}
        return [
            replace(
                row,
                rank=ranks.get(row.name),
                group=groups.get(row.name, ""),
                splitter=splitters.get(row.name, ""),
            )
            for row in sorted(standings.rows, key=lambda row: ranks.get(row.name, math.inf))
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per contestant, best first; one that failed has the reason as its ``note``."""
        counts = dict.fromkeys(("rank", "split", "merged", "missing", "added"), "Int64")
        return pd.DataFrame(map(vars, self.rows)).astype(counts)

    @cached_property
    def images(self) -> pd.DataFrame:
        """A row per contestant and image. The t-tests across images pair these figures."""
        by_image = zip(*self.standings.records.values(), strict=True)
        return pd.DataFrame([record for records in by_image for record in records])

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row per contestant and reference cell; ``judges`` marks those that count."""
        return pd.concat(map(pd.DataFrame, self._cell_tables()), ignore_index=True)

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """A row per contestant and condition, as in Dima et al.'s Table 2."""
        groups = defaultdict(list)
        for row in self.standings.ranked:
            for record in self.standings.records[row.name]:
                groups[row.name, record["condition"]].append(record)
        rows = []
        for (name, condition), records in groups.items():
            entries, cells = errors_by_image(records), sum(record["cells"] for record in records)
            error = entries.mean if entries.number.any() else None
            rows.append((name, condition, len(records), cells, error, mean_d_seg(records)))
        header = ("name", "condition", "images", "cells", "match_error", "mean_d_seg")
        return pd.DataFrame(rows, columns=header)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row per measure and pair of contestants, with the paired t-test between them."""
        rows = [
            (measure, *pair, *test, ranking.corrected_p(*pair))
            for measure, ranking in self.rankings.items()
            for pair, test in ranking.tests.items()
        ]
        return pd.DataFrame(rows, columns=_TEST_HEADER)

    def save(self, folder: PathLike, keep: Collection[PathLike] = ()) -> Path:
        """Write the report, its figure and tables, and the best recipe; return the report's path.

        No file is replaced that cellgauge did not write, nor a recipe that is listed in ``keep``.
        """
        from cellgauge.study.comparison.report import write_report  # It loads matplotlib.

        names = report_files(folder, keep)
        with writing_files(folder, names) as staging:
            write_csv(self.table, staging / "ranking.csv")
            write_csv(self.tests, staging / "t_tests.csv")
            write_csv(self.conditions, staging / "by_condition.csv")
            write_csv(self.images, staging / "by_image.csv")
            with Table() as table:
                for columns in self._cell_tables():
                    table.add(columns)
                table.save(staging / "by_cell.csv")
            if (recipe := self.recipe) and not recipe.unregistered and _RECIPE_FILE in names:
                recipe.save(staging / _RECIPE_FILE)
            write_report(self, staging)
        return Path(folder, "report.html")

    def __str__(self) -> str:
        opening = " ".join([self.verdict, *wording.notes(self)])
        rankings = "\n".join(f"{MEASURES[name]}: {one}" for name, one in self.rankings.items())
        if rankings and not self.standings.can_group:
            rankings += "\nOn so few images, = means only that no difference is proven."
        return "\n\n".join(filter(None, [opening, wording.plain_table(self.rows), rankings]))

    __repr__ = __str__

    def _cell_tables(self) -> Iterator[Columns]:
        for scored in self.standings.scores:
            for name in filter(scored.scores.__contains__, self.standings.records):
                cells, judges = scored.scores[name].cells, self.standings.judges(scored, name)
                keys = {"image": scored.image, "condition": scored.condition, "name": name}
                yield {
                    **{key: np.full(len(judges), text, object) for key, text in keys.items()},
                    **{key: cells[key] for key in _CELL_COLUMNS if key in cells},
                    "judges": judges,
                }


def report_files(folder: PathLike, keep: Collection[PathLike]) -> list[str]:
    """Name the files that a report writes into a folder, less those among ``keep``."""
    kept = {Path(path).resolve() for path in keep}
    return [name for name in _REPORT_FILES if Path(folder, name).resolve() not in kept]
