"""An image of a run as a small value: where it is stored, and how to open it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from cellgauge.core.errors import InputError, unknown_name
from cellgauge.core.image import Image, Spacing
from cellgauge.core.lazy import LazyArray
from cellgauge.io.channel_stack import stack_channels
from cellgauge.io.formats import open_images
from cellgauge.io.formats.raw_image import RawImage, StoredImage
from cellgauge.io.intensities import as_intensities, with_polarity_note
from cellgauge.io.unreadable import UnreadableFile, one_line_errors, reading

#: One of a file's images, by its name or its index from 0.
Series = int | str

_UNSAFE = re.compile(r"[^\w.+-]+")


@dataclass(frozen=True)
class ImageEntry:
    """One image among the files of an experiment. It holds no pixels, and can be pickled.

    Attributes
    ----------
    name
        What tables and messages call it: the file's path below the folder searched, or, for one
        of several positions or a group of channel files, the same as ``stem``.
    stem
        The name without a file's suffix, after which its mask is named.
    path
        Its file or Zarr folder; of several, the first.
    position
        Its position, scene, series or well, in a file that holds several.
    series
        Its index among the images that ``path`` leads to; ``None`` for the file's only one.
    files
        The files or Zarr folders that hold its pixels.
    channels
        For a file per channel, each channel's name and image; ``None`` where its file is absent.
    """

    name: str
    stem: str
    path: Path
    position: str = ""
    series: Series | None = None
    files: tuple[Path, ...] = ()
    channels: tuple[tuple[str, ImageEntry | None], ...] = ()

    def open(self, axes: str | None = None, spacing: Spacing | None = None) -> Image:
        """Return the image, leaving its pixels on disk where the format allows."""
        raw = self.raw()
        with one_line_errors(self.path):
            return as_intensities(raw, axes, spacing)

    def read(self, axes: str | None = None, spacing: Spacing | None = None) -> Image:
        """Return the image as :func:`cellgauge.read_image` does."""
        raw = self.raw()
        with one_line_errors(self.path):
            image = as_intensities(raw, axes, spacing)
            if isinstance(image.data, LazyArray) and raw.stays_lazy:
                return image
            return with_polarity_note(replace(image, data=np.asanyarray(image.data)))

    def raw(self) -> RawImage:
        """Return the image as its files hold it."""
        if self.channels:
            if absent := [name for name, entry in self.channels if entry is None]:
                raise UnreadableFile(self.name, f"It has no file for the channel {absent[0]}.")
            images = {name: entry.open() for name, entry in self.channels if entry}
            with one_line_errors(Path(self.name)):
                return stack_channels(images)
        with reading(self.path) as file:
            if not self.position:
                return _choose(open_images(file), file, self.series).open()
            status = file.stat()
            images_of_file = _open_shared(file, status.st_size, status.st_ctime_ns, os.getpid())
            return _choose(images_of_file, file, self.series).open()

    def with_paths(self, change: Callable[[Path], Path]) -> ImageEntry:
        """Return the entry with every path changed, as after its folder has moved."""
        channels = tuple((name, each and each.with_paths(change)) for name, each in self.channels)
        files = tuple(map(change, self.files))
        return replace(self, path=change(self.path), files=files, channels=channels)

    def stored_files(self) -> list[Path]:
        """List every regular file that the pixels come from, down to a Zarr's chunks."""
        found = []
        for path in self.files or (self.path,):
            found += sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
        return found


def file_entry(path: str | os.PathLike[str], series: Series | None = None) -> ImageEntry:
    """Return the entry for one file, without opening it."""
    file = Path(path)
    return ImageEntry(file.name, file.stem, file, series=series)


def position_names(images: Sequence[StoredImage]) -> list[str]:
    """Name each image of a file distinctly, in a way that can be part of a file's name."""
    names = [_UNSAFE.sub("_", image.name).strip("_.") for image in images]
    counts = Counter(name.casefold() for name in names)
    names = [
        name if name and counts[name.casefold()] == 1 else f"{name}_s{index}".lstrip("_")
        for index, name in enumerate(names)
    ]
    if len(counts) == 1 < len(images) or len(set(map(str.casefold, names))) < len(names):
        return [f"s{index}" for index in range(len(images))]
    return names


@lru_cache(maxsize=1)
def _open_shared(file: Path, *identity: int) -> list[StoredImage]:
    """Keep a file of many positions open, or a run would parse its index once for each."""
    return open_images(file)


def _choose(images: list[StoredImage], file: Path, series: Series | None) -> StoredImage:
    if series is None:
        own = [image for image in images if file in image.files] or images
        if len(own) == 1:
            return own[0]
        names = position_names(images)
        shown = ", ".join(names[:4]) + ", …" * (len(names) > 4)
        raise InputError(
            f"It holds {len(images)} separate images ({shown}); choose one by its name or index, "
            "as in read_image(path, series=0), or take each from list_images(path)."
        )
    if isinstance(series, str):
        names = position_names(images)
        if series not in names:
            raise unknown_name("series", series, names)
        return images[names.index(series)]
    if not 0 <= series < len(images):
        raise InputError(f"It has no series {series}; choose from 0 to {len(images) - 1}.")
    return images[series]
