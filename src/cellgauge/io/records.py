"""What a run keeps in its output folder, so that the next run can resume."""

import base64
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.atomic import atomic_path
from cellgauge.core.errors import InputError
from cellgauge.io.tiff import written_by

#: The hidden folder that holds the records.
RECORDS_FOLDER = ".cellgauge"
#: Marks a mask as a run's own. Saving it from any program, cellgauge included, drops the mark.
SEGMENT_MARK = "cellgauge segment"

_FORMAT_VERSION = 1


def save_record(path: Path, fields: dict[str, Any]) -> None:
    """Write plain values and arrays atomically."""
    text = json.dumps({"version": _FORMAT_VERSION, **fields}, default=_encode)
    with atomic_path(path) as draft:
        draft.write_text(text, "ascii")


def load_record(path: Path) -> dict[str, Any]:
    """Read a record. One that is absent, damaged or of another version is empty."""
    try:
        fields = json.loads(path.read_bytes(), object_hook=_decode)
        return fields if fields.pop("version") == _FORMAT_VERSION else {}
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return {}


def mask_record_path(output: Path, mask: str) -> Path:
    """Return where the record of a mask belongs, given the mask's path from ``output``."""
    return output / RECORDS_FOLDER / f"{digest(mask)}.json"


def is_run_mask(output: Path, path: Path) -> bool:
    """Tell whether ``segment`` put this file below an output folder; it may be corrected since."""
    if mask_record_path(output, path.relative_to(output).as_posix()).exists():
        return True
    try:
        return written_by(path) == SEGMENT_MARK
    except InputError:
        return False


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


def _encode(values: Array) -> dict[str, Any]:
    is_text = values.dtype == object
    items = values.tolist() if is_text else base64.b64encode(values.tobytes()).decode()
    return {"__array__": items, "dtype": values.dtype.str, "shape": values.shape}


def _decode(entry: dict[str, Any]) -> Any:
    items = entry.get("__array__")
    if items is None:
        return entry
    if isinstance(items, list):
        return np.array(items, object)
    return np.frombuffer(base64.b64decode(items), entry["dtype"]).reshape(entry["shape"])
