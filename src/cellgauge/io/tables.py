"""CSV tables that spreadsheets open safely."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cellgauge.core.atomic import PathLike, atomic_path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(frame: Any, path: PathLike) -> None:
    """Write a DataFrame, without its index, as :func:`write_rows` does."""
    cells = frame.astype(object).where(frame.notna(), None)
    write_rows(list(frame.columns), cells.itertuples(index=False, name=None), path)


def write_records(records: Sequence[Mapping[str, Any]], path: PathLike) -> None:
    """Write a row per mapping, with a column for every key that any of them has."""
    header = list(dict.fromkeys(key for record in records for key in record))
    write_rows(header, ([record.get(key) for key in header] for record in records), path)


def write_rows(header: Sequence[Any], rows: Iterable[Iterable[Any]], path: PathLike) -> None:
    """Write rows atomically and as they come, in UTF-8.

    Missing values are left empty. Text that a spreadsheet would run as a formula gets an
    apostrophe before it.
    """
    with (
        atomic_path(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        writer = csv.writer(stream)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return None if value != value else value
