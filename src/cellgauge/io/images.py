"""Opening an image file with its axes, pixel size and channel names."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Image, Spacing, single_channel
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.io.entries import ImageEntry, Series, file_entry
from cellgauge.io.intensities import as_intensities
from cellgauge.io.sources import list_images


def read_image(
    path: PathLike | Sequence[PathLike] | Mapping[str, PathLike],
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    series: Series | None = None,
    channel_files: ChannelFiles | None = None,
) -> Image:
    """Read a TIFF, PNG, JPEG, CZI, ND2 or LIF file, or an OME-Zarr folder.

    Parameters
    ----------
    path
        The file; its contents decide the format, not its suffix. Several files, as a list or by
        channel name, are read as the channels of one image.
    axes, spacing
        Override what the file says, such as ``"ZYX"`` and ``(2, 0.5, 0.5)`` µm.
    channel
        Keep only this channel, by name or index.
    series
        Which position, scene, series or well to read from a file that holds several, by its name
        or its index from 0.
    channel_files
        Add the other channels of this image from the files beside it; see :func:`list_images`.

    Returns
    -------
    Image
        The pixels as stored, less any alpha channel, with sizes in µm. It works as an array. A
        CZI, ND2, LIF or Zarr image is lazy: indexing it reads only those pixels. So is a TIFF
        stack over 256 MB. Writing to an image never changes its file.

    Raises
    ------
    InputError
        If the file is missing, damaged, or over the limit of size.
    """
    entry = _entry(path, series, channel_files)
    if channel is None:
        return entry.read(axes, spacing)
    raw = entry.raw()
    image = single_channel(as_intensities(raw, axes, spacing), channel=channel)
    return image if raw.stays_lazy else replace(image, data=np.asanyarray(image.data))


def read_header(path: PathLike) -> Image:
    """Return what :func:`read_image` would, but with a placeholder for the pixels."""
    image = file_entry(path).open()
    return replace(image, data=np.broadcast_to(np.zeros((), image.dtype), image.shape))


def _entry(
    path: PathLike | Sequence[PathLike] | Mapping[str, PathLike],
    series: Series | None,
    channel_files: ChannelFiles | None,
) -> ImageEntry:
    if isinstance(path, str | os.PathLike):
        return (
            _with_siblings(Path(path), channel_files) if channel_files else file_entry(path, series)
        )
    names = list(path) if isinstance(path, Mapping) else _differing_parts(path)
    files = [file_entry(f, series) for f in (path.values() if isinstance(path, Mapping) else path)]
    if not files:
        raise InputError("There are no files to read.")
    return replace(files[0], channels=tuple(zip(map(str, names), files, strict=True)))


def _with_siblings(file: Path, channel_files: ChannelFiles) -> ImageEntry:
    file = file.absolute()
    if file.exists():
        beside = sorted(file.parent.glob(f"[!.]*{file.suffix}", case_sensitive=False))
        for entry in list_images(beside, channel_files=channel_files).images:
            if file in entry.files:
                return entry
    raise InputError(f"{file.name} is missing, or is not among the channel files {channel_files}.")


def _differing_parts(files: Sequence[PathLike]) -> list[str]:
    """Name channels by the words in which their files' names differ, or else by their index."""
    words = [re.split(r"[_\-. ]", Path(file).stem) for file in files]
    names = ["_".join(w for w in own if not all(w in other for other in words)) for own in words]
    is_distinct = all(names) and len(set(names)) == len(files)
    return names if is_distinct else [str(index) for index in range(len(files))]
