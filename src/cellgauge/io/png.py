"""Writing labels as PNG."""

from pathlib import Path

import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from cellgauge.core.arrays import format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.io.reference_metadata import METADATA_KEY, ReferenceMetadata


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
