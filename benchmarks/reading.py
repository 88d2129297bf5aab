"""What reading costs, as a ratio to each format's own library: ``python -m benchmarks.reading``.

The large files are written on the spot. The real ones are in ``formats`` under ``CELLGAUGE_DATA``.
"""

import logging
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import czifile
import liffile
import nd2
import numpy as np
import tifffile
import zarr

import cellgauge as cg
from benchmarks.speed.timing import duration, peak_memory, race
from tests.io import writers

Library = Callable[[Path], object]

SHAPE = (1, 5, 2, 5, 1024, 1024)


def zarr_array(inner: str) -> Library:
    return lambda path: zarr.open_group(path, mode="r")[inner][...]


LARGE = {
    "large.czi": (writers.write_czi, czifile.imread),
    "large.nd2": (writers.write_nd2, nd2.imread),
    "large.lif": (writers.write_lif, liffile.imread),
    "large.zarr": (writers.write_plate, zarr_array("A/1/0/0")),
    "large.ome.tif": (writers.write_ome_tiff, tifffile.imread),
    "zlib.ome.tif": (partial(writers.write_ome_tiff, compression="zlib"), tifffile.imread),
}
REAL = {
    "czi/CD*": czifile.imread,
    "czi/mosaic*": czifile.imread,
    "nd2/*channel*": nd2.imread,
    "nd2/*lapse*": nd2.imread,
    "lif/PR*": liffile.imread,
    "ome_zarr/6*": zarr_array("2"),
    "ome_tiff_multifile/*1_Ch1_000001*": tifffile.imread,
    "ome_tiff/img.ome.tif": tifffile.imread,
    "imagej_hyperstack/xyt*": tifffile.imread,
}


def whole(path: Path) -> object:
    return np.asarray(cg.read_image(path, series=0))


def one_plane(path: Path) -> object:
    image = cg.list_images(path).images[0].open()
    return image[(0,) * (image.ndim - 2)]


def files(folder: Path) -> Iterator[tuple[Path, Library]]:
    plane = np.random.default_rng(0).poisson(200, SHAPE[-2:]).astype(np.uint16)
    for name, (write, library) in LARGE.items():
        write(folder / name, np.broadcast_to(plane, SHAPE), ["DAPI", "GFP"], ["1"])
        yield folder / name, library
    formats = Path(os.environ.get("CELLGAUGE_DATA", "data"), "formats")
    for pattern, library in REAL.items():
        yield from ((path, library) for path in formats.glob(pattern))


def main() -> None:
    logging.disable()
    print("| File | MB | Ours | Library | Ratio | One plane | Its memory |\n" + "|---" * 7 + "|")
    with TemporaryDirectory() as folder:
        for path, library in files(Path(folder)):
            size = np.asarray(whole(path)).nbytes / 1e6
            calls = partial(whole, path), partial(library, path), partial(one_plane, path)
            ours, theirs, plane = race(*calls, rounds=41)
            memory = peak_memory(calls[2]) / 1e6
            print(
                f"| {path.name[:32]} | {size:.1f} | {duration(ours)} | {duration(theirs)} | "
                f"{ours / theirs:.2f} | {duration(plane)} | {memory:.1f} MB |"
            )


if __name__ == "__main__":
    main()
