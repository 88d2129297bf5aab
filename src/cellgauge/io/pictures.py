"""PNG and JPEG files."""

from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile, PngInfo

from cellgauge.core.arrays import format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.limits import check_size
from cellgauge.core.reference import Reference
from cellgauge.io.raw_file import RawImageFile, placeholder
from cellgauge.io.read_options import DAMAGED
from cellgauge.io.reference_metadata import METADATA_KEY, ReferenceMetadata
from cellgauge.io.units import size_from_density

#: No PNG or JPEG packs more pixels than this into a byte, so a header that says so is wrong.
_MAX_PIXELS_PER_BYTE = 10_000


def read_picture(file: Path, is_png: bool, header_only: bool) -> RawImageFile:
    """Read a PNG or JPEG file."""
    # Image.open would apply Pillow's limit of size, which is far below ours.
    with PngImageFile(file) if is_png else JpegImageFile(file) as picture:
        check_size((picture.height, picture.width), "It")
        if picture.height * picture.width > _MAX_PIXELS_PER_BYTE * file.stat().st_size:
            raise InputError(DAMAGED)
        if getattr(picture, "n_frames", 1) > 1:
            raise InputError("It is an animation; save the series as a TIFF stack.")
        has_palette = picture.mode == "P" and not header_only
        palette = np.reshape(picture.getpalette() or [], (-1, 3)) if has_palette else None
        if header_only:
            colours = len(picture.getbands())
            data = placeholder((picture.height, picture.width, colours)[: 2 + (colours > 1)], "u1")
        elif is_png and not has_palette:  # Pillow would cut 16-bit colours to 8 bits.
            data = imagecodecs.png_decode(file.read_bytes())
        else:
            data = np.array(picture.convert("RGB") if picture.mode == "CMYK" else picture)
        columns, rows = map(float, picture.info.get("dpi", (0, 0)))
        return RawImageFile(
            data,
            "YXS"[: data.ndim],
            *size_from_density(rows, columns, "inch"),
            has_alpha=data.ndim == 3 and data.shape[-1] in (2, 4),
            palette=palette,
            metadata=picture.info.get(METADATA_KEY),
            is_lossy=not is_png,
        )


def write_png(file: Path, labels: Reference) -> None:
    """Write one plane of labels as a 16-bit PNG."""
    if labels.ndim != 2:
        raise InputError(
            f"PNG holds one plane and these labels are {format_shape(labels.shape)}; save as TIFF."
        )
    if (largest := int(labels.data.max())) > 65535:
        raise InputError(f"PNG holds ids up to 65,535 and these reach {largest:,}; save as TIFF.")
    text = PngInfo()
    text.add_text(METADATA_KEY, ReferenceMetadata.of(labels).text)
    picture = PIL.Image.fromarray(labels.data.astype(np.uint16, order="C"))
    picture.save(file, "PNG", pnginfo=text, compress_level=3)
