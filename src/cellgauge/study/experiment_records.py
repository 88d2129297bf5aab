"""What a run keeps for each finished image, so that the next run can resume."""

import base64
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.atomic import atomic_path
from cellgauge.io.pairing import RECORDS_FOLDER

_FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Record:
    """An image's results, with what they were made from.

    Attributes
    ----------
    image, mask, source
        The image's name in the tables, and the paths of both files from the output folder.
    settings
        A digest of everything but the image that decides the result.
    source_stamp, mask_stamp
        The :func:`stamp` of each file when the record was made.
    is_corrected
        Whether someone changed the mask after it was made.
    """

    image: str
    mask: str
    source: str
    settings: str
    source_stamp: list[int] | None
    mask_stamp: list[int] | None
    is_corrected: bool
    diameter: float
    cells: dict[str, Array]
    thumbnail: Array

    def save(self, output: Path) -> None:
        """Write the record into an output folder."""
        arrays = {name: _encode(values) for name, values in self.cells.items()}
        document = vars(self) | {"cells": arrays, "thumbnail": _encode(self.thumbnail)}
        with atomic_path(record_path(output, self.mask)) as draft:
            draft.write_text(json.dumps({"version": _FORMAT_VERSION, **document}), "ascii")


def record_path(output: Path, mask: str) -> Path:
    """Return where the record of a mask belongs."""
    return output / RECORDS_FOLDER / f"{digest(mask)}.json"


def load_record(path: Path) -> Record | None:
    """Read a record; one that is absent, damaged or of another version only costs a redo."""
    try:
        document = json.loads(path.read_bytes())
        if document.pop("version") != _FORMAT_VERSION:
            return None
        cells = {name: _decode(*saved) for name, saved in document["cells"].items()}
        return Record(**document | {"cells": cells, "thumbnail": _decode(*document["thumbnail"])})
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def stamp(path: Path) -> list[int] | None:
    """Return a file's size and time of last change, or ``None`` if it is absent."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def digest(text: str) -> str:
    """Return a short name that stands for a text."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def _encode(values: Array) -> list[Any]:
    return [values.dtype.str, values.shape, base64.b64encode(values.tobytes()).decode()]


def _decode(dtype: str, shape: list[int], text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape)
