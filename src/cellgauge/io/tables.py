"""CSV tables that spreadsheets open safely."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from tempfile import SpooledTemporaryFile
from typing import Any, Self

import numpy as np
from pydantic_core import to_json

from cellgauge.core.atomic import PathLike, atomic_path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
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
        ordered = (cells.get(name, [""] * count) for name in self._header)
        text = _lines(zip(*ordered, strict=True))
        self._is_ascii &= text.isascii()
        self._parts.append((self._spool.write(text), len(self._header)))

    def add_row(self, row: Mapping[str, Any]) -> None:
        """Append one row."""
        self.add({name: [value] for name, value in row.items()})

    def save(self, path: PathLike) -> None:
        """Write the table atomically, in UTF-8."""
        header = _lines([_cells(self._header)])
        self._spool.seek(0)
        with atomic_path(path) as draft, draft.open("wb") as stream:
            if not (self._is_ascii and header.isascii()):
                stream.write("\ufeff".encode())  # Without this mark, Excel garbles accents.
            stream.write(header)
            for size, width in self._parts:
                text = self._spool.read(size)
                if padding := [""] * (len(self._header) - width):
                    rows = csv.reader(io.StringIO(text.decode(), newline=""))
                    text = _lines([*map(_quoted, row), *padding] for row in rows)
                stream.write(text)


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    # An empty line would be no row at all.
    lines = [",".join(row) or '""' for row in rows]
    return "\r\n".join([*lines, ""]).encode(errors="backslashreplace")


def _cells(values: Any) -> list[str]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and len(values):
        # This prints numbers several times as fast as str does, with the same digits.
        numbers = to_json(values.tolist())[1:-1].decode()
        return numbers.replace("NaN", "").replace("Infinity", "inf").split(",")
    return list(map(_cell, values.tolist() if isinstance(values, np.ndarray) else values))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return _quoted(f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value)
    return "" if value is None or value != value else _quoted(str(value))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
