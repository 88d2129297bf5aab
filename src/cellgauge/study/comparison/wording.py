"""The standings in words and figures, the same for the dock, the command and the report."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cellgauge.study.comparison.standings import UNJUDGED, Row
from cellgauge.study.examples import LOOKS_PARTIAL
from cellgauge.study.expected_error import OFFSET

if TYPE_CHECKING:
    from cellgauge.study.comparison.result import Comparison

_NAMES_SHOWN = 2
#: A rival with more than this many times the best error is not worth naming.
_WITHIN_REACH = 1.5
#: From this many cells in several images, drawing more is not worth asking for.
_PLENTY_OF_CELLS = 200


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
        "Group",
        "The tests cannot tell apart any two rows that share a letter.",
        lambda row: row.group or "n/a",
    ),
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


def verdict(comparison: Comparison) -> str:
    """Say which contestant to use, and whether the reference is enough to be sure."""
    standings, advice = comparison.standings, comparison.advice
    if not standings.ranked:
        if not standings.cells:
            return "The reference has no cell away from the border, so nothing can be ranked."
        return "No contestant could be scored."
    if disputed := advice.disputed:
        leaders = listed([name for name in advice.order if name in disputed[0][-2:]])
        return (
            f"No advice yet: {leaders} disagree on {counted(len(disputed), 'undrawn object')}. "
            "Say which are cells, or draw every cell in a patch."
        )
    best = comparison.rows[0]
    basis = counted(best.cells, "cell") + f" in {standings.images:,} images" * (
        standings.images > 1
    )
    figure = f"(match error {number(best.match_error)} on {basis})"
    name = best.name
    if comparison.contestants[name].name != name:
        name += " with " + (
            "no splitter" if best.splitter == "none" else f"the {best.splitter} splitter"
        )
    if advice.rivals:
        opening = f"{name} is the best choice so far {figure}."
    elif advice.equals:
        equals = _some_of([best.name, *advice.equals], _NAMES_SHOWN + 1)
        opening = f"{equals} are as good as each other. Use {name} {figure}."
    elif advice.is_proven:
        opening = f"{name} is best {figure}."
    else:
        opening = f"{name} is at least as good as any other {figure}."
    return " ".join([opening, *_reservations(comparison)])


def _reservations(comparison: Comparison) -> Iterator[str]:
    standings, advice = comparison.standings, comparison.advice
    best, leader = advice.order[0], standings.ranked[0]
    if leader.name != best and leader.name not in advice.equals:
        reason = (
            "does worse on the undrawn objects"
            if comparison.answers
            else "is expected to do worse on other images"
        )
        yield f"{leader.name} scored {number(leader.match_error)} here, but {reason}."
    reach = _WITHIN_REACH * (standings.errors[best] + OFFSET)
    close = [name for name in advice.rivals if standings.errors[name] + OFFSET < reach]
    if advice.rivals and not close:
        yield f"Its lead is large, but it takes more {standings.unit}s to prove it."
    elif close:
        rivals = _some_of(close, _NAMES_SHOWN)
        if standings.cells < _PLENTY_OF_CELLS:
            yield f"{rivals} may yet do better; cells drawn on more images would tell."
        elif standings.images == 1:
            yield f"{rivals} cannot be told apart from it on one image."
        else:
            yield f"Against {rivals}, its lead varies from image to image."


def notes(comparison: Comparison) -> list[str]:
    """Return what a reader must know about how the reference was used."""
    standings, sentences = comparison.standings, []
    if standings.looks_partial:
        sentences.append(LOOKS_PARTIAL)
    if standings.binary:
        sentences.append(
            "The reference is a binary mask, in which touching cells are one object, so only the "
            "foreground is judged and splitters are not ranked."
        )
    if standings.excluded:
        sentences.append(
            f"Of the reference's {counted(standings.cells, 'cell')}, {standings.excluded:,} were "
            "copied from a contestant or learnt by one, and do not count for it."
        )
    advised = comparison.recipe and comparison.recipe.declared_method
    if advised and advised.uses_model and 2 * standings.origins["outlined"] > standings.cells:
        sentences.append("Most cells were drawn with the Outline tool, which flatters auto.")
    if unjudged := [row.name for row in standings.rows if row.note == UNJUDGED]:
        sentences.append(f"Draw a new patch to rank {listed(unjudged)} too.")
    if standings.is_blind and comparison.best:
        sentences.append("The match errors leave out false objects, which only a patch can show.")
    return sentences


def plain_table(rows: Sequence[Row]) -> str:
    """Lay out the ranked table for a terminal, leaving out columns that apply to no row."""
    ranked = [row for row in rows if row.rank]
    columns = applicable_columns(ranked)
    lines = [["", *(column.heading for column in columns)]]
    lines += [[row.name, *(column.text(row) for column in columns)] for row in ranked]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in lines
    ]
    return "\n".join(table + [f"{row.name}: {row.note}" for row in rows if row.note])


def applicable_columns(rows: Sequence[Row]) -> list[Column]:
    """Return the columns in which some row has a figure."""
    columns = [column for column in COLUMNS if any(column.text(row) != "n/a" for row in rows)]
    # One letter for all would read as if all were equal, when the tests only lack the power.
    has_groups = len({row.group for row in rows if row.group}) > 1
    return [column for column in columns if has_groups or column.heading != "Group"]


def listed(words: Sequence[str], separator: str = ", ") -> str:
    """Join words as in ``a, b and c``."""
    last = " and " if separator == ", " or len(words) < 3 else f"{separator}and "
    return last.join(filter(None, [separator.join(words[:-1]), words[-1]]))


def _some_of(names: Sequence[str], shown: int) -> str:
    if len(names) > shown + 1:
        names = [*names[:shown], f"{len(names) - shown} others"]
    return listed(names)
