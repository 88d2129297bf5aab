"""The images of an experiment: every position of every file, with channel files put together."""

import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.progress import checkpoint
from cellgauge.io.channel_files import ChannelFile, ChannelFiles, ChannelRule, parse_rule
from cellgauge.io.channel_stack import is_one_channel
from cellgauge.io.entries import ImageEntry, position_names
from cellgauge.io.finding import Found, find_files, find_images, folded, natural_order
from cellgauge.io.formats import holds_one_image, open_images
from cellgauge.io.pairing import Pair, Pairing, pair_found
from cellgauge.io.unreadable import reading

_PREVIEW = re.compile(r"(.+)[_\-. ]thumb(nail)?[0-9a-f-]*\.\w+")


class Listing(NamedTuple):
    """Images in order of name, and sentences for the user on what was left out."""

    images: list[ImageEntry]
    notes: list[str]


class _Listed(NamedTuple):
    """An image, and the names by which it pairs with a mask or reference."""

    entry: ImageEntry
    found: Found


def list_images(
    sources: PathLike | Iterable[PathLike],
    pattern: str | None = None,
    channel_files: ChannelFiles | None = None,
) -> Listing:
    """List the images of files and folders, without reading their pixels.

    Parameters
    ----------
    sources
        One or several files, Zarr folders, or folders to search at any depth.
    pattern
        Keep only the files named like this, such as ``"*_w1.tif"``.
    channel_files
        How to read a file per channel as one image: ``"auto"``, or the parts of the names that
        tell the channels apart, as in ``"DAPI=w1,actin=w2"``. ``"no"`` keeps the files apart.

    Returns
    -------
    Listing
        Its ``images`` are each position, scene, series or well, with a ``name`` and a ``read()``.
        A damaged file is listed, and fails when it is read. Its ``notes`` say what was left out.

    Raises
    ------
    InputError
        If there are no images, or they look like channel files and ``channel_files`` is not given.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    listed, notes = _images_of(find_images(paths, pattern), channel_files)
    return Listing([each.entry for each in listed], notes)


def pair_images(
    images: PathLike,
    labels: PathLike,
    patterns: tuple[str | None, str | None] = (None, None),
    channel_files: ChannelFiles | None = None,
) -> Pairing[ImageEntry]:
    """Pair each image with a file of labels, as :func:`~cellgauge.io.pairing.pair_files` does.

    A position pairs by its own name. Channel files pair by the image's name or by any file's.
    """
    listed, notes = _images_of(find_files(images, "images", patterns[0]), channel_files)
    partners = find_files(labels, "labels", patterns[1])
    if Path(labels).is_dir():
        image_files = {file for each in listed for file in each.entry.files}
        partners = [
            each for each in partners if each.path.absolute() not in image_files
        ] or partners
    pairing = pair_found([each.found for each in listed], partners, images, labels, True)
    entries = {each.found.name: each.entry for each in listed}
    pairs = [Pair(pair.name, entries[pair.name], pair.second) for pair in pairing.pairs]
    return Pairing(pairs, notes + pairing.unpaired)


def _images_of(
    files: Sequence[Found], channel_files: ChannelFiles | None
) -> tuple[list[_Listed], list[str]]:
    notes = []
    if previews := _previews(files):
        files = [file for file in files if file not in previews]
        count, example = len(previews), min(file.name for file in previews)
        notes.append(f"Left out {count:,} preview{'s' * (count > 1)}, such as {example}.")
    listed = list(_positions(files))
    if channel_files is None or channel_files == "":
        _refuse_channel_files(listed)
    elif rule := parse_rule(channel_files):
        listed = _grouped(listed, rule, notes)
    # Labels that lie beside their image may be named after a position or a group of files.
    keys = {each.found.key for each in listed if not each.found.is_marked_as_labels}
    listed = [e for e in listed if not (e.found.is_marked_as_labels and e.found.key in keys)]
    return listed, notes


def _previews(files: Sequence[Found]) -> set[Found]:
    """Find the thumbnails: named as such, beside an image whose name starts the same way."""
    matches = {file: _PREVIEW.fullmatch(folded(file.name)) for file in files}
    others = sorted(folded(file.name) for file, match in matches.items() if not match)
    return {
        file
        for file, match in matches.items()
        if match and "".join(others[bisect_left(others, match[1]) :][:1]).startswith(match[1])
    }


def _positions(files: Sequence[Found]) -> Iterator[_Listed]:
    """Yield every image that has pixels in these files, once."""
    by_path = {file.path.absolute(): file for file in files}
    listed: set[Path] = set()
    for path, file in by_path.items():
        checkpoint()
        if path in listed:
            continue
        stored = []
        with suppress(InputError), reading(path):  # The error comes again when it is read.
            stored = [] if holds_one_image(path) else open_images(path)
        if not stored:
            stem = str(PurePosixPath(file.name).with_suffix(""))
            yield _Listed(ImageEntry(file.name, stem, path, files=(path,)), file)
        homes = [path if path.is_dir() else image.files[0] for image in stored]
        counts = Counter(homes)
        for index, (image, position) in enumerate(zip(stored, position_names(stored), strict=True)):
            home = homes[index]
            if home not in by_path and by_path.keys().isdisjoint(image.files):
                continue
            listed.update(image.files)
            # A set of files is named after the one with its first plane.
            found = by_path.get(home) or file.renamed(home.name)
            stem = str(PurePosixPath(found.name).with_suffix(""))
            entry = ImageEntry(found.name, stem, path, series=index, files=image.files)
            if counts[home] > 1:
                stem = f"{stem.removesuffix('.ome')}_{position}"
                entry = replace(entry, name=stem, stem=stem, position=position)
                found = found.part(stem, position)
            yield _Listed(entry, found)


def _groups(listed: Sequence[_Listed], parts: dict[str, ChannelFile]) -> list[list[_Listed]]:
    """Gather the files of each image, in the order of their channels' names."""
    groups = defaultdict(list)
    for each in listed:
        if part := parts.get(_stem(each)):
            groups[folded(part.image)].append((natural_order(part.channel), each))
    return [[each for _, each in sorted(group, key=itemgetter(0))] for group in groups.values()]


def _channel_parts(listed: Sequence[_Listed], rule: ChannelRule) -> dict[str, ChannelFile]:
    """Apply a rule. The conventions pass over files that hold several channels themselves."""
    parts = rule.apply([_stem(each) for each in listed])
    if rule.parts:
        return parts
    # One header speaks for a folder's files of one channel.
    holds_several: dict[tuple[Path, str], bool] = {}
    for each in listed:
        if part := parts.get(_stem(each)):
            kind = each.entry.path.parent, part.channel
            with suppress(InputError):
                if kind not in holds_several:
                    holds_several[kind] = not is_one_channel(each.entry.open())
            if holds_several.get(kind):
                del parts[_stem(each)]
    return parts


def _stem(listed: _Listed) -> str:
    return listed.entry.stem.removesuffix(".ome")


def _refuse_channel_files(listed: Sequence[_Listed]) -> None:
    """Stop where each cell would be counted once per channel."""
    parts = _channel_parts(listed, ChannelRule())
    for group in _groups(listed, parts):
        channels = list(dict.fromkeys(parts[_stem(each)].channel for each in group))
        if len(channels) > 1:
            raise InputError(
                f"{group[0].entry.name} and {group[1].entry.name} look like channels of one image. "
                f"To read them so, set channel files (--channel-files) to {','.join(channels)} "
                "or auto; if they are separate images, set it to no."
            )


def _grouped(listed: Sequence[_Listed], rule: ChannelRule, notes: list[str]) -> list[_Listed]:
    parts = _channel_parts(listed, rule)
    others = [each for each in listed if _stem(each) not in parts]
    seen = {part.channel for part in parts.values()}
    for channel, part in rule.parts:
        if channel not in seen:
            raise InputError(f"No file has {part} in its name; one is {listed[0].entry.name}.")
    if rule.parts and others:
        count, example = len(others), others[0].entry.name
        notes.append(
            f"Left out {count:,} file{'s' * (count > 1)} of no named channel, such as {example}."
        )
        others = []
    images = [_one_image(group, parts, rule) for group in _groups(listed, parts)]
    most = max((len(each.entry.channels) for each in images), default=0)
    if short := [each.entry.name for each in images if len(each.entry.channels) < most]:
        notes.append(f"Some images have fewer channels than others, such as {short[0]}.")
    return sorted([*images, *others], key=lambda each: natural_order(each.entry.name))


def _one_image(group: list[_Listed], parts: dict[str, ChannelFile], rule: ChannelRule) -> _Listed:
    members: dict[str, _Listed] = {}
    for each in group:
        channel = parts[_stem(each)].channel
        if (rival := members.setdefault(channel, each)) is not each:
            raise InputError(
                f"{rival.entry.name} and {each.entry.name} would both be the channel {channel} of "
                "one image; choose with a pattern."
            )
    name = parts[_stem(group[0])].image
    entry = ImageEntry(
        name,
        name,
        group[0].entry.path,
        files=tuple(file for each in group for file in each.entry.files),
        channels=tuple(
            (channel, members[channel].entry if channel in members else None)
            for channel in rule.channels or members
        ),
    )
    keys = tuple(key for each in group for key in (each.found.key, *each.found.other_keys))
    return _Listed(entry, Found(entry.path, name, folded(name), False, keys))
