"""Finding the files of an experiment, each with the key by which it pairs with others."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.formats import IMAGE_SUFFIXES, is_zarr
from cellgauge.io.geojson import is_geojson
from cellgauge.io.records import RECORDS_FOLDER, SIDE_FOLDERS, is_run_mask

Kind = Literal["images", "labels"]

_SUFFIXES = {
    "images": IMAGE_SUFFIXES,
    "labels": (".tif", ".tiff", ".png", ".zip", ".roi", ".geojson", ".geojson.gz"),
}
_LABEL_ENDING = re.compile(r"[_\-. ](cp_masks|masks?|labels?|roiset|rois)$")
_IMAGE_ENDING = re.compile(rf"(\.ome)?({'|'.join(map(re.escape, IMAGE_SUFFIXES))})?$")
_STRAY = re.compile(
    r"(\.|~\$).*|.*\.(txt|md|csv|xlsx?|docx?|pdf|xml|json|log|ini|db|ome|lifext|nd|htd)"
    r"|(contact_sheet(_\d+)?|scatter(_een)?|conditions)\.png",
    re.IGNORECASE,
)
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "@eaDir")


@dataclass(frozen=True)
class Found:
    """A file, with its path below the folder searched.

    It pairs by ``key``, or where nothing has that key, by one of ``other_keys``.
    """

    path: Path
    name: str
    key: str
    is_marked_as_labels: bool
    other_keys: tuple[str, ...] = ()

    def renamed(self, file_name: str) -> Found:
        """Describe another file in the same folder."""
        name = PurePosixPath(self.name).with_name(file_name)
        return _named(self.path.with_name(file_name), str(name))

    def part(self, name: str, position: str) -> Found:
        """Describe one of the file's positions."""
        key, *others = (f"{key}_{folded(position)}" for key in (self.key, *self.other_keys))
        return Found(self.path.with_name(name.rpartition("/")[2]), name, key, False, tuple(others))


def find_files(source: PathLike, kind: Kind = "images", pattern: str | None = None) -> list[Found]:
    """List a file, or the images or label files anywhere below a folder, in order of name.

    Hidden and stray files are left out, and so is the other kind where both share a folder, as
    ``a.tif`` and ``a_mask.tif`` may; a mask that ``segment`` wrote is no image. A ``pattern`` such
    as ``*_ch1.tif`` picks files in any letter case; they then pair by what its wildcards match.
    """
    root = Path(source)
    if is_single(root):
        return [_describe(root, root.name, pattern) or _named(root, root.name)]
    if not root.is_dir():
        raise InputError(f"There is no file or folder {root}.")
    described = (_describe(p, p.relative_to(root).as_posix(), pattern) for p in _walk(root, kind))
    found = sorted(filter(None, described), key=lambda file: natural_order(file.name))
    wanted = kind == "labels"
    preferred = {file.key for file in found if file.is_marked_as_labels == wanted}
    found = [f for f in found if f.is_marked_as_labels == wanted or f.key not in preferred]
    if not found:
        sought = f"named like {pattern}" if pattern else f"({', '.join(_SUFFIXES[kind])})"
        raise InputError(f"There are no {kind} {sought} in {root}.")
    return found


def find_images(sources: Iterable[PathLike], pattern: str | None = None) -> list[Found]:
    """List the images of several files and folders, each once and under a name of its own."""
    given = [Path(source) for source in sources]
    # A shell's * brings the notes in a folder along with its images.
    wanted = [
        path
        for path in given
        if not is_single(path)
        or (_describe(path, path.as_posix(), pattern) and not _STRAY.fullmatch(path.name))
    ]
    if pattern and not wanted:
        raise InputError(f"None of the files is named like {pattern}.")
    by_path = {
        file.path.absolute(): file
        for source in wanted or given
        for file in find_files(source, "images", pattern)
    }
    if len({folded(file.name) for file in by_path.values()}) == len(by_path):
        return list(by_path.values())
    # Plates repeat file names, so the folders that tell them apart join the names.
    paths = {Path(os.path.normpath(path)): file for path, file in by_path.items()}
    shared = os.path.commonpath([path.parent for path in paths])
    return [replace(f, name=path.relative_to(shared).as_posix()) for path, f in paths.items()]


def is_single(source: PathLike) -> bool:
    """Tell a file or a Zarr folder from a folder to search."""
    return Path(source).is_file() or is_zarr(Path(source))


def _walk(root: Path, kind: Kind) -> Iterator[Path]:
    visited, outputs = set(), []
    for parent, folders, names in os.walk(root, onerror=_refuse_folder, followlinks=True):
        folder = Path(parent)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        if RECORDS_FOLDER in folders:
            folders[:] = set(folders).difference(SIDE_FOLDERS)
            outputs += [folder] * (kind == "images")
        around = [output for output in outputs if folder.is_relative_to(output)]
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SYSTEM_FOLDERS)
        for name in [name for name in folders if is_zarr(folder / name)]:
            folders.remove(name)
            yield from [folder / name] * (kind == "images")
        for name in names:
            is_wanted = name.lower().endswith(_SUFFIXES[kind]) and not _STRAY.fullmatch(name)
            if kind == "labels" and name.lower().endswith(".json") and name[0] != ".":
                is_wanted = is_geojson(folder / name)
            if is_wanted and not any(is_run_mask(output, folder / name) for output in around):
                yield folder / name


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"Cannot list {error.filename}: {error.strerror}.")


def _describe(path: Path, name: str, pattern: str | None) -> Found | None:
    if not pattern:
        return _named(path, name)
    wildcards = re.escape(folded(pattern)).replace(r"\*", "([^/]*)").replace(r"\?", "([^/])")
    match = re.fullmatch(f"(.*/)?{wildcards}", folded(name))
    if match is None:
        return None
    folder, *parts = match.groups("")
    stem = "".join(parts).removesuffix(folded(path.suffix))
    return replace(_keyed(path, name, folder + stem), other_keys=(_named(path, name).key,))


def _named(path: Path, name: str) -> Found:
    return _keyed(path, name, folded(str(PurePosixPath(name).with_suffix(""))))


def _keyed(path: Path, name: str, stem: str) -> Found:
    key, endings = _LABEL_ENDING.subn("", re.sub(r"\.(ome|geojson)$", "", stem))
    # Programs also append to a whole file name, as in a.ome.tif_mask.png or a.tif.geojson.
    key = _IMAGE_ENDING.sub("", key)
    is_outlines = path.suffix.lower() in (".zip", ".roi", ".geojson", ".json", ".gz")
    return Found(path, name, key, bool(endings) or is_outlines)


def folded(text: str) -> str:
    """Make names equal across letter case, and across macOS's way of storing accents."""
    return unicodedata.normalize("NFC", text).casefold()


def natural_order(name: str) -> tuple[str, str]:
    """Return a sort key that puts ``w2`` before ``w10``."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), folded(name)), name
