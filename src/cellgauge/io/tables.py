"""CSV tables that spreadsheets open safely."""

import csv
import io
from collections.abc import Iterable, Mapping
from tempfile import SpooledTemporaryFile
from typing import Any, Self

import numpy as np

from cellgauge.core.atomic import PathLike, atomic_path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MEMORY_BYTES = 16_000_000


def write_csv(frame: Any, path: PathLike) -> None:
    """Write a DataFrame atomically and without its index, as :class:`Table` does."""
    cells = frame.astype(object).where(frame.notna(), None)
    with Table() as table:
        table.add({name: values.tolist() for name, values in cells.items()})
        table.save(path)


class Table:
    """A table that grows on disk, so that memory stays flat however many rows it gets.

    It has every column that any part has, starting with ``header``. Missing values are left
    empty. Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """

    def __init__(self, header: Iterable[str] = ()) -> None:
        self._header = dict.fromkeys(header)
        self._spool = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._parts: list[tuple[int, int]] = []  # The bytes and the columns of each.
        self._is_ascii = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def add(self, columns: Mapping[str, Any], **same_in_each_row: Any) -> None:
        """Append rows, given as a list or array per column."""
        count = len(next(iter(columns.values()), ()))
        cells = {name: [_cell(value)] * count for name, value in same_in_each_row.items()}
        cells |= {name: _cells(values) for name, values in columns.items()}
        self._header |= dict.fromkeys(cells)
        ordered = (cells.get(name, [None] * count) for name in self._header)
        text = _csv_bytes(zip(*ordered, strict=True))
        self._is_ascii &= text.isascii()
        self._parts.append((self._spool.write(text), len(self._header)))

    def add_row(self, row: Mapping[str, Any]) -> None:
        """Append one row."""
        self.add({name: [value] for name, value in row.items()})

    def save(self, path: PathLike) -> None:
        """Write the table atomically, in UTF-8."""
        header = _csv_bytes([_cells(self._header)])
        self._spool.seek(0)
        with atomic_path(path) as draft, draft.open("wb") as stream:
            if not (self._is_ascii and header.isascii()):
                stream.write("\ufeff".encode())  # Without this mark, Excel garbles accents.
            stream.write(header)
            for size, width in self._parts:
                text = self._spool.read(size)
                if padding := [""] * (len(self._header) - width):
                    rows = csv.reader(io.StringIO(text.decode(), newline=""))
                    text = _csv_bytes(row + padding for row in rows)
                stream.write(text)


def _csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def _cells(values: Any) -> list[Any]:
    if (
        isinstance(values, np.ndarray)
        and values.dtype.kind in "biuf"
        and not np.isnan(values).any()
    ):
        return values.tolist()
    return [_cell(value) for value in values]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return None if value != value else value
