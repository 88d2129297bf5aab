"""Finding the files of an experiment, and pairing them by name."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.records import RECORDS_FOLDER, is_run_mask

Kind = Literal["images", "labels"]

_SUFFIXES = {
    "images": (".tif", ".tiff", ".btf", ".png", ".jpg", ".jpeg"),
    "labels": (".tif", ".tiff", ".png", ".zip", ".roi", ".geojson"),
}
_LABEL_ENDING = re.compile(r"[_\-. ](cp_masks|masks?|labels?|roiset|rois)$")
_STRAY = re.compile(
    r"(\.|~\$).*|.*\.(txt|md|csv|xlsx?|docx?|pdf|xml|json|log|ini|db)"
    r"|(contact_sheet(_\d+)?|scatter(_een)?)\.png",
    re.IGNORECASE,
)
_CHOOSE = "choose with a pattern."
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "@eaDir")


@dataclass(frozen=True)
class Found:
    """A file, with its path below the folder searched and the key by which it pairs."""

    path: Path
    name: str
    key: str
    is_marked_as_labels: bool

    @property
    def plain_key(self) -> str:
        """The key that the file would have without a pattern."""
        return _named(self.path, self.name).key


@dataclass(frozen=True)
class Pair:
    """Two files for one field, under the first one's name."""

    name: str
    first: Path
    second: Path


@dataclass(frozen=True)
class Pairing:
    """The pairs in order of name, and a sentence for each file left over."""

    pairs: list[Pair]
    unpaired: list[str]


def find_files(source: PathLike, kind: Kind = "images", pattern: str | None = None) -> list[Found]:
    """List a file, or the images or label files anywhere below a folder, in order of name.

    Hidden and stray files are left out, and so is the other kind where both share a folder, as
    ``a.tif`` and ``a_mask.tif`` may; a mask that ``segment`` wrote is no image. A ``pattern`` such
    as ``*_ch1.tif`` picks files in any letter case; they then pair by what its wildcards match.
    """
    root = Path(source)
    if root.is_file():
        return [_describe(root, root.name, pattern) or _named(root, root.name)]
    if not root.is_dir():
        raise InputError(f"There is no file or folder {root}.")
    described = (_describe(p, p.relative_to(root).as_posix(), pattern) for p in _walk(root, kind))
    found = sorted(filter(None, described), key=lambda file: _natural_order(file.name))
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
        if not path.is_file()
        or (_describe(path, path.as_posix(), pattern) and not _STRAY.fullmatch(path.name))
    ]
    if pattern and not wanted:
        raise InputError(f"None of the files is named like {pattern}.")
    by_path = {
        file.path.absolute(): file
        for source in wanted or given
        for file in find_files(source, "images", pattern)
    }
    if len({_folded(file.name) for file in by_path.values()}) == len(by_path):
        return list(by_path.values())
    # Plates repeat file names, so the folders that tell them apart join the names.
    paths = {Path(os.path.normpath(path)): file for path, file in by_path.items()}
    shared = os.path.commonpath([path.parent for path in paths])
    return [replace(f, name=path.relative_to(shared).as_posix()) for path, f in paths.items()]


def pair_files(
    first: PathLike,
    second: PathLike,
    kinds: tuple[Kind, Kind] = ("images", "labels"),
    patterns: tuple[str | None, str | None] = (None, None),
) -> Pairing:
    """Pair two files, or the files of two folders by relative path and stem.

    Letter case and endings such as ``_mask`` or ``_RoiSet`` do not matter. A file with no partner,
    or with several, is named in ``unpaired``.

    Raises
    ------
    InputError
        If nothing pairs.
    """
    left, right = map(find_files, (first, second), kinds, patterns)
    if Path(first).is_file() and Path(second).is_file():
        return Pairing([Pair(left[0].name, left[0].path, right[0].path)], [])
    if Path(first).is_file():
        right = _namesakes(left[0], right) or right
    elif Path(second).is_file():
        left = _namesakes(right[0], left) or left
    pairing = _pair(left, right, wants_other_kind=kinds[0] != kinds[1])
    if not pairing.pairs:
        for problem in pairing.unpaired:
            if problem.endswith(_CHOOSE):
                raise InputError(problem)
        raise InputError(
            f"No file in {first} (such as {left[0].name}) pairs with one in {second} (such as "
            f"{right[0].name}); where names differ, give a pattern such as *_ch1.tif."
        )
    return pairing


def _pair(left: Sequence[Found], right: Sequence[Found], wants_other_kind: bool) -> Pairing:
    rivals = Counter(file.key for file in left)
    candidates = defaultdict(list)
    for file in right:
        candidates[file.key].append(file)
    pairs, unpaired = [], []
    mentioned, paired, passed_over = set(), set(), set()
    for file in left:
        namesakes = candidates.get(file.key) or candidates.get(file.plain_key, [])
        mentioned.update(namesakes)
        others = [other for other in namesakes if other.path != file.path or not wants_other_kind]
        is_contested = len(others) > 1 or rivals[file.key] > 1
        same_name = [other for other in others if other.name == file.name and other != file]
        if partners := (same_name if is_contested else others):
            pairs.append(Pair(file.name, file.path, partners[0].path))
            paired.add(partners[0])
            passed_over.update(others)
        elif not others:
            unpaired.append(f"{file.path} has no partner.")
        elif len(others) > 1:
            names = " or ".join(other.name for other in others)
            unpaired.append(f"{file.path} could pair with {names}; {_CHOOSE}")
        else:
            unpaired.append(f"{file.path} is one of several files for {others[0].name}; {_CHOOSE}")
    mentioned -= passed_over - paired
    unpaired += [f"{file.path} has no partner." for file in right if file not in mentioned]
    return Pairing(pairs, unpaired)


def _namesakes(single: Found, files: Sequence[Found]) -> list[Found]:
    """Return the files with a lone file's key, whatever subfolder they are in."""
    return [replace(f, key=single.key) for f in files if f.key.rpartition("/")[2] == single.key]


def _walk(root: Path, kind: Kind) -> Iterator[Path]:
    visited, outputs = set(), []
    for parent, folders, names in os.walk(root, onerror=_refuse_folder, followlinks=True):
        folder = Path(parent)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        if kind == "images" and RECORDS_FOLDER in folders:
            outputs.append(folder)
        around = [output for output in outputs if folder.is_relative_to(output)]
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SYSTEM_FOLDERS)
        for name in names:
            is_wanted = name.lower().endswith(_SUFFIXES[kind]) and not _STRAY.fullmatch(name)
            if is_wanted and not any(is_run_mask(output, folder / name) for output in around):
                yield folder / name


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"Cannot list {error.filename}: {error.strerror}.")


def _describe(path: Path, name: str, pattern: str | None) -> Found | None:
    if not pattern:
        return _named(path, name)
    wildcards = re.escape(_folded(pattern)).replace(r"\*", "([^/]*)").replace(r"\?", "([^/])")
    match = re.fullmatch(f"(.*/)?{wildcards}", _folded(name))
    if match is None:
        return None
    folder, *parts = match.groups("")
    stem = "".join(parts).removesuffix(_folded(path.suffix))
    return _keyed(path, name, folder + stem)


def _named(path: Path, name: str) -> Found:
    return _keyed(path, name, _folded(str(PurePosixPath(name).with_suffix(""))))


def _keyed(path: Path, name: str, stem: str) -> Found:
    key, endings = _LABEL_ENDING.subn("", stem.removesuffix(".ome"))
    # Programs also append to a whole file name, as in a.ome.tif_mask.png or a.tif.geojson.
    key = re.sub(r"(\.ome)?(\.(tiff?|png|jpe?g))?$", "", key)
    is_outlines = path.suffix.lower() not in _SUFFIXES["images"]
    return Found(path, name, key, bool(endings) or is_outlines)


def _folded(text: str) -> str:
    """Make names equal across letter case, and across macOS's way of storing accents."""
    return unicodedata.normalize("NFC", text).casefold()


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), _folded(name)), name
