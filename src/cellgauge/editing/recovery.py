"""Recovery files: a folder per image in the user's data folder, and a TIFF per edited layer."""

import hashlib
import zlib
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
import platformdirs

from cellgauge.core.reference import Reference

#: An image is known by its shape and by the pixels within this far of its centre.
_KEY_REACH = 512


def recovery_folder(image: Any, leading_axes: int = 0) -> Path:
    """Return the folder for an image, whatever its file and its layer are called."""
    root = platformdirs.user_data_path("cellgauge", False) / "recovery"
    return root / image_key(image, leading_axes)


def image_key(image: Any, leading_axes: int = 0) -> str:
    """Return a digest by which an image is known again, reading little of it."""
    middle = [size // 2 for size in image.shape]
    rows, columns = (
        slice(max(at - _KEY_REACH, 0), at + _KEY_REACH) for at in middle[leading_axes:][:2]
    )
    sample = np.ascontiguousarray(image[(*middle[:leading_axes], rows, columns)], np.float32)
    key = hashlib.sha256(str(tuple(map(int, image.shape))).encode() + sample.tobytes())
    return key.hexdigest()[:20]


def new_recovery_file(folder: Path) -> Path:
    """Name a file that no other layer or window uses."""
    return folder / f"edits-{token_hex(6)}.tif"


def recovery_files(folder: Path) -> list[Path]:
    """List the unsaved edits in a folder, newest first."""
    return sorted(folder.glob("edits-*.tif"), key=lambda file: -file.stat().st_mtime)


def fingerprint(reference: Reference) -> tuple[object, ...]:
    """Return a value that changes with the pixels or the complete regions."""
    pixels = np.ascontiguousarray(reference.data)
    return zlib.crc32(pixels.data), pixels.shape, reference.complete
