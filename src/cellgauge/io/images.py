"""Opening an image file with its axes, pixel size and channel names."""

from pathlib import Path

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Image, Spacing, as_image, single_channel
from cellgauge.io.pictures import read_picture
from cellgauge.io.raw_file import RawImageFile
from cellgauge.io.read_options import reading
from cellgauge.io.tiff import read_tiff

_SIGNATURES = {b"II": "tiff", b"MM": "tiff", b"\x89P": "png", b"\xff\xd8": "jpeg"}
_COLOURS = ("red", "green", "blue")


def read_image(
    path: PathLike,
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    series: int | None = None,
) -> Image:
    """Read a TIFF (plain, ImageJ or OME), PNG or JPEG file.

    Parameters
    ----------
    path
        The file. Its contents decide the format, not its suffix.
    axes, spacing
        Override what the file says, such as ``"ZYX"`` and ``(2, 0.5, 0.5)``.
    channel
        Keep only this channel, by name or index.
    series
        Which image to read from a TIFF file that holds several, counted from 0.

    Returns
    -------
    Image
        The pixels as stored, less any alpha channel, with sizes in µm. It works as an array.
        A large uncompressed TIFF is mapped from disk; writing to it never changes the file.

    Raises
    ------
    InputError
        If the file is missing, damaged, or over the limit of size.
    """
    with reading(path) as file:
        image = _as_intensities(read_stored(file, series))
    if channel is not None:
        return single_channel(image, axes, spacing, channel)
    return image if axes is None and spacing is None else as_image(image, axes, spacing)


def read_header(path: PathLike) -> Image:
    """Return what :func:`read_image` would, but with a placeholder for the pixels."""
    with reading(path) as file:
        return _as_intensities(read_stored(file, header_only=True))


def read_stored(file: Path, series: int | None = None, header_only: bool = False) -> RawImageFile:
    """Read an image file of any supported format, inside :func:`reading`."""
    kind = _format(file)
    if kind == "tiff":
        return read_tiff(file, series, header_only)
    return read_picture(file, kind == "png", header_only)


def named_axes(letters: str) -> str | None:
    """Return a file's axes in our letters, or ``None`` if any is unnamed."""
    axes = letters.replace("S", "C")
    return axes if len(set(axes) & set("TZCYX")) == len(axes) else None


def _format(file: Path) -> str:
    with file.open("rb") as stream:
        kind = _SIGNATURES.get(stream.read(2))
    if kind is None:
        raise InputError("It is not a TIFF, PNG or JPEG image.")
    return kind


def _as_intensities(stored: RawImageFile) -> Image:
    data, letters, names = stored.data, stored.axes, stored.channel_names
    if stored.palette is not None:
        data = _palette_intensities(data, stored.palette)
    if stored.has_alpha and data.shape[-1] == 2:
        data, letters = data[..., 0], letters[:-1]
    elif stored.has_alpha:
        data = data[..., :-1]
    axes = named_axes(letters)
    count = data.shape[axes.index("C")] if axes and "C" in axes else 1
    if len(set(names)) != count or len(names) != count or not all(names):
        names = _COLOURS if "S" in letters and count == 3 else ()
    return Image(data, axes, stored.spacing, stored.unit, names)


def _palette_intensities(indices: Array, palette: Array) -> Array:
    """Look up a palette of greys; any other is a display table over the true values."""
    is_grey = bool((palette == palette[:, :1]).all())
    is_inverted = np.array_equal(palette[:, 0], np.arange(255, -1, -1))
    return palette[:, 0].astype(np.uint8)[indices] if is_grey and not is_inverted else indices
