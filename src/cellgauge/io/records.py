"""The records that a run keeps in its output folder, and the hashes that identify their inputs."""

import base64
import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.atomic import atomic_path
from cellgauge.core.errors import InputError
from cellgauge.io.tiff import written_by

#: The hidden folder that holds the records.
RECORDS_FOLDER = ".cellgauge"
#: Takes the files that no longer belong with the results, so that none is lost.
REMOVED_FOLDER = "_removed"
#: The folders beside the records that hold neither images nor their masks.
SIDE_FOLDERS = ("_nuclei", "_rois", "_geojson", REMOVED_FOLDER)
#: Starts the TIFF Software tag of a mask that ``segment`` wrote.
SEGMENT_MARK = "cellgauge segment"
DIGEST_LENGTH = 24

_FORMAT_VERSION = 1
_INTERFACES = ("cli", "widgets")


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
        return written_by(path).startswith(SEGMENT_MARK)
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
    """Hash a text."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str | None:
    """Hash a file's content; ``None`` if it is absent."""
    try:
        with path.open("rb", buffering=0) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:DIGEST_LENGTH]
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@cache
def code_digest() -> str:
    """Hash the package's code and weights, which can change while its version stays."""
    package = Path(__file__).parents[1]
    files = sorted((*package.glob("*/**/*.py"), *package.glob("*/**/*.npz")))
    deciding = (file for file in files if file.relative_to(package).parts[0] not in _INTERFACES)
    return digest(repr([file_digest(file) for file in deciding]))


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
