"""The output folder of a run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.records import RECORDS_FOLDER


def output_folder(output: PathLike) -> Path:
    """Return the folder's absolute path, if it is a folder or can become one."""
    folder = Path(output).resolve()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"The output must be a folder, but {nearest} is a file.")
    return folder


@contextmanager
def clearing_drafts(output: Path) -> Iterator[None]:
    """Clear away, after the block, what a killed run was writing before it began."""
    started = time.time()
    yield
    records = output / RECORDS_FOLDER
    drafts = *records.glob("*.draft"), *records.rglob(".cellgauge-*"), *output.glob(".cellgauge-*")
    for draft in drafts:
        with suppress(OSError):
            if draft.stat().st_mtime < started:  # Another run may still be going.
                draft.unlink()
