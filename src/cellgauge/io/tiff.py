"""Writing labels as TIFF."""

from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from cellgauge.core.geometry import MICROMETRE
from cellgauge.core.reference import Reference
from cellgauge.io.reference_metadata import METADATA_TAG, ReferenceMetadata
from cellgauge.io.unreadable import reading

_STRIP_PIXELS = 2**18


def write_tiff(file: Path, labels: Reference, software: str = "cellgauge") -> None:
    """Write labels in the narrowest of 16, 32 and 64 bits, with the geometry that ImageJ reads."""
    dtype = np.promote_types(np.min_scalar_type(int(labels.data.max())), np.uint16)
    height, width = labels.shape[-2:]
    rows = min(max(_STRIP_PIXELS // width, 1), height)
    # On labels zlib-ng is seven times as fast as the deflate that tifffile would pick.
    strips: Any = (
        imagecodecs.zlibng_encode(
            labels.data[plane][top : top + rows].astype(dtype).tobytes(), level=2
        )
        for plane in np.ndindex(labels.shape[:-2])
        for top in range(0, height, rows)
    )
    tifffile.imwrite(
        file,
        # tifffile lays out a stack that is one pixel wide in its own way.
        strips if width > 1 else labels.data.astype(dtype),
        shape=labels.shape,
        dtype=dtype,
        rowsperstrip=rows,
        photometric="minisblack",
        compression="zlib",
        bigtiff=labels.data.size * dtype.itemsize >= 2**32,
        software=software,
        extratags=[(METADATA_TAG, "s", 0, ReferenceMetadata.of(labels).text, True)],
        **_geometry_tags(labels),
    )


def written_by(file: Path) -> str:
    """Return the name of the program that wrote a TIFF file, if it gave one."""
    with reading(file), tifffile.TiffFile(file) as tiff:
        return str(tiff.pages.first.software)


def _geometry_tags(labels: Reference) -> dict[str, Any]:
    axes = labels.axes or ("YX" if labels.ndim == 2 else None)
    if axes is None or axes not in ("YX", "ZYX", "TYX", "TZYX") or 1 in labels.shape:
        return {}
    tags: dict[str, Any] = {"metadata": None}
    calibration: dict[str, Any] = {}
    # TIFF's resolution is a ratio of 32-bit numbers.
    if (spacing := labels.spacing) and 1e-9 < min(spacing) <= max(spacing) < 1e9:
        tags |= {"resolution": (1 / spacing[-1], 1 / spacing[-2]), "resolutionunit": "none"}
        unit = "micron" if labels.unit == MICROMETRE else labels.unit or "pixel"
        calibration["unit"] = unit.encode("unicode_escape").decode()
        if "Z" in axes:  # ImageJ takes no step at all for a step of 1.
            calibration["spacing"] = labels.z_step or 0
    return tags | {"description": tifffile.imagej_description(labels.shape, axes, **calibration)}
