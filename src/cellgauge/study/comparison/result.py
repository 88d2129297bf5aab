"""What a comparison returns: the verdict, the rankings and the tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cellgauge.core.atomic import PathLike
from cellgauge.io.tables import Table, write_csv
from cellgauge.metrics.result import Columns
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison import wording
from cellgauge.study.comparison.attempts import Contestant
from cellgauge.study.comparison.scores import CELL_COLUMNS, ImageScores
from cellgauge.study.comparison.standings import MEASURES, Standings, errors_by_image, mean_d_seg
from cellgauge.study.examples import ReadOptions
from cellgauge.study.ranking import Ranking

_CELL_COLUMNS = (*CELL_COLUMNS, "held_out")
_TEST_HEADER = ("measure", "better", "worse", "pairs", "difference", "t", "p", "p_corrected")


class Comparison:
    """Contestants ranked by match error. Printing it gives the verdict, table and rankings.

    Attributes
    ----------
    recipes
        The recipe of each contestant that has one, by name.
    unpaired, failures
        A sentence for each file that had no partner, and for each that could not be read.
    """

    def __init__(
        self,
        contestants: Sequence[Contestant],
        scores: Iterable[ImageScores],
        reading: ReadOptions,
        failures: Sequence[str] = (),
    ) -> None:
        self.scores, self.reading = scores, reading
        self.failures = tuple(failures)
        self.unpaired: tuple[str, ...] = ()
        self.contestants = {one.name: one for one in contestants}
        self.standings = Standings([contestant.name for contestant in contestants], scores)
        self.recipes = {one.name: one.recipe for one in contestants if one.recipe}

    @property
    def verdict(self) -> str:
        """Which contestant leads, and whether the references are enough to be sure."""
        return wording.verdict(self.standings)

    @property
    def best(self) -> str | None:
        """The name of the contestant that the verdict puts first."""
        return next((row.name for row in self.standings.finalists), None)

    @property
    def recipe(self) -> Recipe | None:
        """The recipe that the verdict advises; another tool's masks may rank above it."""
        names = (row.name for row in self.standings.advised)
        return next((self.recipes[name] for name in names if name in self.recipes), None)

    @property
    def rankings(self) -> dict[str, Ranking]:
        """By measure, the order that paired t-tests give, which prints as ``A > B = C``."""
        return {name: one for name, one in self.standings.rankings.items() if one.order}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per contestant, best first; one that failed has the reason as its ``note``."""
        counts = dict.fromkeys(("rank", "split", "merged", "missing", "added"), "Int64")
        return pd.DataFrame(map(vars, self.standings.rows)).astype(counts)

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
        """Write ``report.html``, its tables as CSV and the best recipe; return the report's path.

        A recipe file that is listed in ``keep`` is never replaced.
        """
        from cellgauge.study.comparison.report import write_report  # It loads matplotlib.

        output = Path(folder)
        write_csv(self.table, output / "ranking.csv")
        write_csv(self.tests, output / "t_tests.csv")
        write_csv(self.conditions, output / "by_condition.csv")
        write_csv(self.images, output / "by_image.csv")
        with Table() as table:
            for columns in self._cell_tables():
                table.add(columns)
            table.save(output / "by_cell.csv")
        best = (output / "best_recipe.json").resolve()
        if self.recipe and best not in {Path(path).resolve() for path in keep}:
            self.recipe.save(best)
        write_report(self, output / "report.html")
        return output / "report.html"

    def __str__(self) -> str:
        opening = " ".join([self.verdict, *wording.notes(self.standings)])
        rankings = "\n".join(f"{MEASURES[name]}: {one}" for name, one in self.rankings.items())
        return "\n\n".join(filter(None, [opening, wording.plain_table(self.standings), rankings]))

    __repr__ = __str__

    def _cell_tables(self) -> Iterator[Columns]:
        for scored in self.scores:
            for name in filter(scored.scores.__contains__, self.standings.records):
                cells, judges = scored.scores[name].cells, scored.judges(name)
                keys = {"image": scored.image, "condition": scored.condition, "name": name}
                yield {
                    **{key: np.full(len(judges), text, object) for key, text in keys.items()},
                    **{key: cells[key] for key in _CELL_COLUMNS if key in cells},
                    "judges": judges,
                }
