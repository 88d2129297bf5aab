"""Plate maps saved by a spreadsheet: a grid laid out like the plate, or a row per well or image."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.unreadable import reading

PLATE_MAP_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")

_MAX_BYTES = 20_000_000
_WELL = re.compile(r"([a-p])[ _-]*0*([1-9]\d?)", re.IGNORECASE)
#: A comma before three digits may set off thousands, so it stays text.
_NUMBER = re.compile(r"(\d+(?:(?:\.|,(?!\d{3}))\d+)?(?:e[+-]?\d+)?)")
_KEY_HEADING = re.compile(r"(metadata)?(well|image|file)s?(id|name|position)?")
_CONDITION_HEADING = re.compile(r"(metadata)?(condition|group)s?")
#: Columns that describe a well without setting its condition apart.
_OTHER_HEADING = re.compile(
    r"|(metadata)?(plate|row|col|column|note|comment|remark|rep|replicate|date)s?(id|name)?"
)

type _Rows = list[list[str]]


def read_plate_map(path: PathLike) -> dict[str, str]:
    """Read a CSV or Excel file, and return the condition of each well or image that it names.

    Wells are spelt like ``B03``. Where several grids or columns describe a well, such as a drug
    and its dose, its condition is their values together, unless a column is headed "condition".
    """
    with reading(path) as file:
        if file.stat().st_size > _MAX_BYTES:
            raise InputError("It is far too large to be a plate map.")
        for rows in _sheets(file):
            tidy = [
                [" ".join(unicodedata.normalize("NFC", c).split()) for c in row] for row in rows
            ]
            if conditions := _from_list(tidy) or _from_grids(tidy):
                by_use = Counter(conditions.values()).most_common()
                usual = {_meaning(name): name for name, _ in reversed(by_use)}
                return {key: usual[_meaning(name)] for key, name in conditions.items()}
        raise InputError(
            "It needs a grid with rows A, B, … and columns 1, 2, …, or a column headed Well or "
            "Image beside a column of conditions."
        )


def well_name(text: str) -> str | None:
    """Spell a well like ``B03``, if the text is one."""
    match = _WELL.fullmatch(text)
    return match and f"{match[1].upper()}{int(match[2]):02}"


def _meaning(condition: str) -> tuple[str | float, ...]:
    """Make "TNF 0,5 ng" equal to "tnf 0.50ng.": they are one condition, typed twice."""
    text = unicodedata.normalize("NFKC", condition).casefold().rstrip(".")
    parts = _NUMBER.split("".join(filter(str.isprintable, text)))
    return tuple(
        float(part.replace(",", ".")) if at % 2 else part.strip() for at, part in enumerate(parts)
    )


def _sheets(file: Path) -> Iterator[_Rows]:
    """Yield each sheet of a workbook, or a text file as each usual separator would split it."""
    if file.suffix.lower() == ".xlsx":
        import openpyxl

        for sheet in openpyxl.load_workbook(file, data_only=True).worksheets:
            rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
            for merged in sheet.merged_cells.ranges:
                for row, column in merged.cells:
                    rows[row - 1][column - 1] = rows[merged.min_row - 1][merged.min_col - 1]
            yield rows
        return
    from charset_normalizer import from_path

    text = str(from_path(file, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best())
    for separator in "\t;,":
        lines = io.StringIO(text, newline=None)
        yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _from_list(rows: _Rows) -> dict[str, str]:
    for top, row in enumerate(rows):
        headings = [re.sub(r"[\W_]", "", cell).casefold() for cell in row]
        keys = [at for at, heading in enumerate(headings) if _KEY_HEADING.fullmatch(heading)]
        values = [
            at for at, heading in enumerate(headings) if _CONDITION_HEADING.fullmatch(heading)
        ]
        values = values or [
            at
            for at, heading in enumerate(headings)
            if at not in keys and not _OTHER_HEADING.fullmatch(heading)
        ]
        if keys and values and not _column_numbers(row):
            return _listed_conditions(rows, top, keys[0], values)
    return {}


def _listed_conditions(rows: _Rows, top: int, key_at: int, value_at: list[int]) -> dict[str, str]:
    conditions: dict[str, str] = {}
    header = rows[top]
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if any(row[len(header) :]):
            raise InputError(f"Row {number} has more values than there are headings.")
        cells = row + [""] * len(header)
        condition = " ".join(filter(None, (cells[at] for at in value_at)))
        key = well_name(cells[key_at]) or cells[key_at]
        if key and condition and row != header:
            earlier = conditions.setdefault(key, condition)
            if _meaning(earlier) != _meaning(condition):
                raise InputError(f"Row {number} makes {key} {condition!r}, but it is {earlier!r}.")
    return conditions


def _from_grids(rows: _Rows) -> dict[str, str]:
    parts: dict[str, list[str]] = defaultdict(list)
    columns: dict[int, int] = {}
    for row in rows:
        labels = row[: min(columns, default=0)]
        if letter := next((cell for cell in labels if well_name(f"{cell}1")), None):
            for at, column in columns.items():
                if at < len(row) and row[at]:
                    parts[f"{letter[0].upper()}{column:02}"].append(row[at])
        else:
            columns = _column_numbers(row) or columns
    return {well: " ".join(values) for well, values in parts.items()}


def _column_numbers(row: list[str]) -> dict[int, int]:
    """Return a grid's column numbers by position, if this row holds them."""
    matches = (re.fullmatch(r"(\d{1,2})([.,]0+)?", cell) for cell in row)
    numbers = {at: int(match[1]) for at, match in enumerate(matches) if match}
    counts_up = len({number - at for at, number in numbers.items()}) == 1
    return numbers if counts_up and len(numbers) > 1 else {}
