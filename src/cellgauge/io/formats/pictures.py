"""PNG and JPEG files."""

from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from cellgauge.core.errors import InputError
from cellgauge.core.limits import check_size
from cellgauge.io.formats.raw_image import RawImage, StoredImage
from cellgauge.io.reference_metadata import METADATA_KEY
from cellgauge.io.units import PixelSize, is_print_size, pixel_size
from cellgauge.io.unreadable import DAMAGED

#: No PNG or JPEG packs more pixels than this into a byte, so a header that says so is wrong.
_MAX_PIXELS_PER_BYTE = 10_000


def open_images(path: Path) -> list[StoredImage]:
    """List the file's one image."""
    return [StoredImage("", (path,), partial(_read, path))]


def _read(file: Path) -> RawImage:
    contents = file.read_bytes()
    is_png = contents.startswith(b"\x89P")
    # Image.open would apply Pillow's limit of size, which is far below ours.
    with PngImageFile(file) if is_png else JpegImageFile(file) as picture:
        check_size((picture.height, picture.width), "It")
        if picture.height * picture.width > _MAX_PIXELS_PER_BYTE * len(contents):
            raise InputError(DAMAGED)
        if getattr(picture, "n_frames", 1) > 1:
            raise InputError("It is an animation; save the series as a TIFF stack.")
        palette = np.reshape(picture.getpalette() or [], (-1, 3)) if picture.mode == "P" else None
        if is_png and palette is None:  # Pillow would cut 16-bit colours to 8 bits.
            data = imagecodecs.png_decode(contents)
        else:
            data = np.array(picture.convert("RGB") if picture.mode == "CMYK" else picture)
        return RawImage(
            data,
            "YXS"[: data.ndim],
            *_pixel_size(*map(float, picture.info.get("dpi", (0, 0)))),
            has_alpha=data.ndim == 3 and data.shape[-1] in (2, 4),
            palette=palette,
            metadata=picture.info.get(METADATA_KEY),
            is_lossy=not is_png,
        )


def _pixel_size(columns: float, rows: float) -> PixelSize:
    if not (rows and columns) or is_print_size(1 / min(rows, columns), "inch"):
        return None, None
    return pixel_size((None, None), (1 / rows, "inch"), (1 / columns, "inch"))
