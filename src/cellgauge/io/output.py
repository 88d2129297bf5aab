"""An output folder: one run at a time writes to it, and replaces only what cellgauge wrote."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.records import (
    RECORDS_FOLDER,
    REMOVED_FOLDER,
    digest,
    file_digest,
    load_record,
    save_record,
    stamp,
)

#: Holds the hashes of the files that were written, by name.
_MANIFEST = Path(RECORDS_FOLDER, "files", "written.json")
_STAGING = Path(RECORDS_FOLDER, "staging")
#: Release 0.1.0 kept no manifest. These are its commands' records, and the files that each wrote.
_UNLISTED = {
    "*.json": "measurements.csv summary.csv versions.json contact_sheet.png "
    "contact_sheet_[0-9]*.png",
    "scores/*.json": "cells.csv images.csv overall.csv scatter.png scatter_een.png",
    "comparison/*.json": "report.html ranking.csv t_tests.csv by_condition.csv by_image.csv "
    "by_cell.csv best_recipe.json",
}


class FolderInUse(InputError):
    """Another run holds the output folder."""


def output_folder(output: PathLike) -> Path:
    """Return the folder's absolute path, if it is a folder or can become one."""
    folder = Path(output).resolve()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"The output must be a folder, but {nearest} is a file.")
    return folder


@contextmanager
def writing_files(output: PathLike, names: Iterable[str] = ()) -> Iterator[Path]:
    """Lock a folder, and yield a staging folder whose files move into it if the block succeeds.

    Parameters
    ----------
    output
        The folder, which is made if need be.
    names
        The paths, from ``output``, that the block may write. Where it leaves one out, an earlier
        run's file of that name is removed, since it would not match the others. Files that
        are not listed are checked only at the end.

    Raises
    ------
    InputError
        Before the block, if another run is writing to the folder, or if one of the names holds
        anything but what cellgauge wrote there.
    """
    folder = output_folder(output)
    with locked(folder):
        before = {name: stamp(folder / name) for name in names}
        check_replaceable(folder, before)
        staging = folder / _STAGING / token_hex(6)
        try:
            with writing_to(folder):
                staging.mkdir(parents=True)
            yield staging
            staged = [
                path.relative_to(staging).as_posix()
                for path in staging.rglob("*")
                if path.is_file()
            ]
            check_replaceable(
                folder, (n for n in staged if file_digest(staging / n) != file_digest(folder / n))
            )
            _list_in_manifest(folder, {name: staging / name for name in staged})
            # A nested block may have written some of the names.
            remove_own(folder, [n for n, was in before.items() if was == stamp(folder / n)])
            for name in staged:
                move(staging / name, folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other threads and processes from writing to a folder. A killed run frees it."""
    lock = FileLock(folder / RECORDS_FOLDER / "lock", blocking=False, is_singleton=True)
    with writing_to(folder):
        try:
            lock.acquire()
        except Timeout:
            raise FolderInUse(
                f"Another run is writing to {folder}; wait for it, or choose another folder."
            ) from None
    try:
        if lock.lock_counter == 1:
            _prepare(folder)
        yield
    finally:
        lock.release()


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse names that hold a file of the user's."""
    if foreign := foreign_files(folder, names):
        more = f" (and {', '.join(foreign[1:4])})" * (len(foreign) > 1)
        raise InputError(
            f"The run would replace {folder / foreign[0]}{more}, which cellgauge did not write or "
            "which was edited since; move it or choose another folder."
        )


def foreign_files(folder: Path, names: Iterable[str]) -> list[str]:
    """Return those of the names that hold anything but what cellgauge wrote there."""
    manifest = _manifest(folder)
    return [
        name for name in names if file_digest(folder / name) not in (None, *manifest.get(name, ()))
    ]


def remove_own(folder: Path, names: Iterable[str]) -> None:
    """Delete those of the files that are as cellgauge wrote them."""
    wanted = set(names)
    for name in wanted.difference(foreign_files(folder, wanted)):
        with writing_to(folder / name):
            (folder / name).unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Rename a file in one step, making the folders that it needs."""
    with writing_to(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into one sentence."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _manifest(folder: Path) -> dict[str, list[str]]:
    return dict(load_record(folder / _MANIFEST).get("files", {}))


def _list_in_manifest(folder: Path, files: dict[str, Path]) -> None:
    """List the new content beside the last, since the run may die before the file is replaced."""
    manifest = _manifest(folder)
    for name, path in files.items():
        present = file_digest(folder / name)
        manifest[name] = list(filter(None, {present, file_digest(path)}))
    save_record(folder / _MANIFEST, {"files": manifest})


def _prepare(folder: Path) -> None:
    """Clear away what a killed run was writing, and start the manifest."""
    shutil.rmtree(folder / _STAGING, ignore_errors=True)
    for draft in (folder / RECORDS_FOLDER).glob(".cellgauge-*"):
        draft.unlink(missing_ok=True)
    if not (folder / _MANIFEST).exists():
        unlisted = {path.name: path for path in _unlisted_files(folder)}
        for name, path in unlisted.items():  # Nothing shows whether the user has edited it.
            copy = folder / REMOVED_FOLDER / "written by 0.1.0" / name
            with writing_to(copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        _list_in_manifest(folder, unlisted)


def _unlisted_files(folder: Path) -> Iterator[Path]:
    for records, patterns in _UNLISTED.items():
        if any((folder / RECORDS_FOLDER).glob(records)):
            for pattern in patterns.split():
                yield from folder.glob(pattern)
    with suppress(OSError, ValueError):
        recipe = json.dumps(json.loads((folder / "recipe.json").read_bytes()))
        if (folder / RECORDS_FOLDER / f"{digest(recipe)}.recipe").exists():
            yield folder / "recipe.json"
