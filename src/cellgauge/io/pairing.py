"""Pairing the files of an experiment by name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.finding import Found, Kind, find_files, is_single

_CHOOSE = "choose with a pattern."


@dataclass(frozen=True)
class Pair[T]:
    """An image or a file, and the file of labels for it, under the first one's name."""

    name: str
    first: T
    second: Path


@dataclass(frozen=True)
class Pairing[T]:
    """The pairs in order of name, and a sentence for each file left over."""

    pairs: list[Pair[T]]
    unpaired: list[str]


def pair_files(
    first: PathLike,
    second: PathLike,
    kinds: tuple[Kind, Kind] = ("images", "labels"),
    patterns: tuple[str | None, str | None] = (None, None),
) -> Pairing[Path]:
    """Pair two files, or the files of two folders by relative path and stem.

    Letter case and endings such as ``_mask`` or ``_RoiSet`` do not matter. A file with no partner,
    or with several, is named in ``unpaired``.

    Raises
    ------
    InputError
        If nothing pairs.
    """
    left, right = map(find_files, (first, second), kinds, patterns)
    return pair_found(left, right, first, second, wants_other_kind=kinds[0] != kinds[1])


def pair_found(
    left: Sequence[Found],
    right: Sequence[Found],
    first: PathLike,
    second: PathLike,
    wants_other_kind: bool,
) -> Pairing[Path]:
    """Pair what was found in the files or folders ``first`` and ``second``."""
    if is_single(first) and len(left) == 1 and is_single(second):
        return Pairing([Pair(left[0].name, left[0].path, right[0].path)], [])
    if is_single(first):
        right = [other for file in left for other in _namesakes(file, right)] or right
    elif is_single(second):
        left = _namesakes(right[0], left) or left
    pairing = _pair(left, right, wants_other_kind)
    if not pairing.pairs:
        for problem in pairing.unpaired:
            if problem.endswith(_CHOOSE):
                raise InputError(problem)
        raise InputError(
            f"No file in {first} (such as {left[0].name}) pairs with one in {second} (such as "
            f"{right[0].name}); where names differ, give a pattern such as *_ch1.tif."
        )
    return pairing


def _pair(left: Sequence[Found], right: Sequence[Found], wants_other_kind: bool) -> Pairing[Path]:
    rivals = Counter(file.key for file in left)
    candidates = defaultdict(list)
    for file in right:
        candidates[file.key].append(file)
    pairs, unpaired = [], []
    mentioned, paired, passed_over = set(), set(), set()
    for file in left:
        namesakes = candidates.get(file.key) or [
            other for key in dict.fromkeys(file.other_keys) for other in candidates.get(key, ())
        ]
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
