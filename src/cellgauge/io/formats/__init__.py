"""One module per image format, each a thin layer over the library that reads it.

Each has ``open_images(path)``, which lists the images of a file and reads no pixel.
"""

from importlib import import_module
from pathlib import Path

from cellgauge.core.errors import InputError
from cellgauge.io.formats.raw_image import StoredImage

#: The files that count as images when a folder is searched.
IMAGE_SUFFIXES = (
    *(".tif", ".tiff", ".btf", ".lsm", ".stk", ".png", ".jpg", ".jpeg"),
    *(".czi", ".nd2", ".lif", ".zarr"),
)
#: One of these is in every Zarr group or array.
ZARR_METADATA = frozenset(("zarr.json", ".zgroup", ".zarray"))

_SIGNATURES = {
    "tiff": (b"II", b"MM"),
    "pictures": (b"\x89P", b"\xff\xd8"),
    "czi": (b"ZISRAW",),
    "nd2": (b"\xda\xce\xbe\x0a", b"\x00\x00\x00\x0cjP"),
    "lif": (b"\x70\x00\x00\x00",),
}


def open_images(path: Path) -> list[StoredImage]:
    """List the images of a file or Zarr folder, and those of the set that the file belongs to."""
    # Only the library that this file needs is imported: together they take a second.
    images = import_module(f"{__name__}.{_format(path)}").open_images(path)
    if not images:
        raise InputError("It holds no image.")
    return list(images)


def holds_one_image(path: Path) -> bool:
    """Tell, far faster than by opening it, that a file cannot hold several images."""
    return path.suffix.lower() in (".png", ".jpg", ".jpeg")


def is_zarr(path: Path) -> bool:
    """Tell a Zarr folder from a folder of files."""
    return any((path / name).is_file() for name in ZARR_METADATA)


def _format(path: Path) -> str:
    if path.is_dir():
        if is_zarr(path):
            return "ome_zarr"
        raise InputError("It is a folder, and not an OME-Zarr one.")
    with path.open("rb", buffering=0) as stream:
        start = stream.read(8)
    for name, signatures in _SIGNATURES.items():
        if start.startswith(signatures):
            return name
    raise InputError("It is not a TIFF, PNG, JPEG, CZI, ND2 or LIF image.")
