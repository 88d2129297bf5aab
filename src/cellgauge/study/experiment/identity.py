"""Knowing an image again, after it was renamed, copied or changed."""

import hashlib
import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from cellgauge.core.image import Image
from cellgauge.io.entries import ImageEntry
from cellgauge.io.records import DIGEST_LENGTH, digest

#: A lazy image up to this size is read once and held; a larger one is hashed in such parts.
_BYTES_AT_ONCE = 256_000_000
_ENTRY = TypeAdapter(ImageEntry)


def relative_path(path: Path, folder: Path) -> str:
    """Give a path from a folder, which still holds after the two have moved together."""
    return os.path.relpath(path, folder) if path.drive == folder.drive else str(path)


def absolute_path(path: str | Path, folder: Path) -> Path:
    """Undo :func:`relative_path`."""
    return Path(os.path.normpath(folder / path))


def stored_entry(entry: ImageEntry, folder: Path) -> dict[str, Any]:
    """Return an entry as plain values, with its paths from a folder."""
    relative = entry.with_paths(lambda path: Path(relative_path(path, folder)))
    return dict(_ENTRY.dump_python(relative, mode="json"))


def restored_entry(stored: dict[str, Any], folder: Path) -> ImageEntry:
    """Undo :func:`stored_entry`."""
    return _ENTRY.validate_python(stored).with_paths(lambda path: absolute_path(path, folder))


def source_stamp(entry: ImageEntry) -> str:
    """Hash the state of an image's files. While it holds, the pixels need not be read again."""
    try:
        states = [path.stat() for path in entry.stored_files()]
    except OSError:
        return ""
    # Copying can keep the time of the last change, but not that of the file's status.
    return digest(repr([(one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in states]))


def in_memory(image: Image) -> Image:
    """Read a lazy image, unless it is large."""
    is_small = math.prod(image.shape) * image.dtype.itemsize <= _BYTES_AT_ONCE
    return replace(image, data=np.asarray(image.data)) if is_small else image


def pixel_digest(image: Image) -> str:
    """Hash an image's pixels."""
    hasher = hashlib.sha256(repr(tuple(image.shape)).encode())
    parts: list[tuple[int, ...]] = [()]
    for axes in range(1, image.ndim - 1):
        if math.prod(image.shape[axes - 1 :]) * image.dtype.itemsize > _BYTES_AT_ONCE:
            parts = list(np.ndindex(image.shape[:axes]))
    for part in parts:
        pixels = np.ascontiguousarray(image.data[part] if part else image.data)
        hasher.update(pixels.astype(image.dtype.newbyteorder("<"), copy=False))
    return hasher.hexdigest()[:DIGEST_LENGTH]


def header_digest(image: Image) -> str:
    """Hash what else an image's results depend on."""
    return digest(repr((image.axes, image.spacing, image.unit, image.channel_names)))
