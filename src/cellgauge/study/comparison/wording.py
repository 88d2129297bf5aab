"""The standings in words and figures, the same for the dock, the command and the report."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cellgauge.study.comparison.standings import Row, Standings
from cellgauge.study.examples import LOOKS_PARTIAL
from cellgauge.study.lineup import without_splitter

_NAMES_SHOWN = 3


class Column(NamedTuple):
    """A column of the ranked table: its heading, a line of help, and its text for a row."""

    heading: str
    help: str
    text: Callable[[Row], str]


def number(value: float | None, digits: int = 3) -> str:
    """Write a figure, or that it does not apply."""
    return "n/a" if value is None else f"{value:,.{digits}f}"


def counted(count: int, noun: str) -> str:
    """Write a number of things, such as ``1 cell`` or ``10 cells``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _interval(row: Row) -> str:
    if row.low is None or row.high is None:
        return "n/a"
    digits = 2 if row.high - row.low >= 0.02 else 3
    return f"{number(row.low, digits)}–{number(row.high, digits)}"


COLUMNS = (
    Column(
        "Match error",
        "1 − IoU of each cell with its closest object, and 1 for each added object; 0 is perfect.",
        lambda row: number(row.match_error),
    ),
    Column("95% CI", "The confidence interval of the match error.", _interval),
    Column(
        "d_seg",
        "The mean distance from the scatter's perfect corner; 0 is perfect.",
        lambda row: number(row.mean_d_seg),
    ),
    Column(
        "F1",
        "How well cells are detected; 1 is perfect. It needs a complete reference.",
        lambda row: number(row.f1),
    ),
    Column(
        "Jaccard",
        "The overlap of the foregrounds; 100 is perfect. It needs a complete reference.",
        lambda row: number(row.jaccard, 1),
    ),
    Column("Splits", "Cells cut into several objects.", lambda row: number(row.split, 0)),
    Column("Merges", "Objects that cover several cells.", lambda row: number(row.merged, 0)),
    Column("Misses", "Cells left mostly as background.", lambda row: number(row.missing, 0)),
    Column(
        "Added",
        "Objects on no cell, away from the border. It needs a complete reference.",
        lambda row: number(row.added, 0),
    ),
    Column(
        "Time",
        "Seconds for one image, while the other contestants share the machine.",
        lambda row: "n/a" if row.seconds is None else f"{row.seconds:.2f} s",
    ),
)


def verdict(standings: Standings) -> str:
    """Say which contestant leads, and whether the reference is enough to be sure."""
    if not standings.ranked:
        if not standings.cells:
            return "The reference has no cell away from the border, so nothing can be ranked."
        return "No contestant could be scored."
    best, *others = standings.finalists
    basis = counted(best.cells, "cell")
    if standings.images > 1:
        basis += f" in {standings.images:,} images"
    figure = f"(match error {number(best.match_error)} on {basis})"
    more = "Draw more cells" if standings.images == 1 else "Draw more cells, on more images,"
    first, leaders = standings.ranked[0], [standings.ranked[0], *standings.tied]
    if close := [row for row in others if row in leaders]:
        kept = "" if best is first else " No other splitter is clearly better."
        if (advised := standings.advised[0]) is not best:
            kept = f" Until then, {advised.name} is the safer choice."
        tie = f"cannot be told apart from {_listed(close)}"
        return f"{best.name} leads {figure}, but {tie}. {more} to decide.{kept}"
    own = [row for row in leaders if without_splitter(row.name) == without_splitter(best.name)]
    splitters = " Its splitters cannot be told apart; draw more cells that touch to decide."
    return f"{best.name} is best {figure}.{splitters if own != [best] else ''}"


def notes(standings: Standings) -> list[str]:
    """Return what a reader must know about how the reference was used."""
    sentences = []
    if standings.looks_partial:
        sentences.append(LOOKS_PARTIAL)
    if standings.binary:
        sentences.append(
            "The reference is a binary mask, in which touching cells are one object, so only the "
            "foreground is judged and splitters are not ranked."
        )
    if standings.copied:
        sentences.append(
            f"Of the reference's {counted(standings.cells, 'cell')}, {standings.copied:,} came "
            "from a contestant's mask, and no such copy judges the edges of its source."
        )
    return sentences


def plain_table(standings: Standings) -> str:
    """Lay out the ranked table for a terminal, leaving out columns that apply to no row."""
    columns = applicable_columns(standings.ranked)
    lines = [["", *(column.heading for column in columns)]]
    lines += [[row.name, *(column.text(row) for column in columns)] for row in standings.ranked]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in lines
    ]
    return "\n".join(table + [f"{row.name}: {row.note}" for row in standings.rows if row.note])


def applicable_columns(rows: Sequence[Row]) -> list[Column]:
    """Return the columns in which some row has a figure."""
    return [column for column in COLUMNS if any(column.text(row) != "n/a" for row in rows)]


def _listed(rows: Sequence[Row]) -> str:
    names = [row.name for row in rows]
    if len(names) > _NAMES_SHOWN:
        names[_NAMES_SHOWN - 1 :] = [f"{len(names) - _NAMES_SHOWN + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
