"""The real image sets: a folder each, holding ``images`` and ``references`` with equal names."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile

DATA = Path(os.environ.get("CELLGAUGE_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Pair(NamedTuple):
    name: str
    image: np.ndarray
    reference: np.ndarray


def load(name: str, every: int = 1) -> list[Pair]:
    """Read a set's pairs in the order of their names, or only every n-th of them."""
    folder = DATA / name
    if not folder.is_dir():
        raise SystemExit(f"There is no {folder}; point CELLGAUGE_DATA at the image sets.")
    return [
        Pair(path.stem, tifffile.imread(path), tifffile.imread(folder / "references" / path.name))
        for path in sorted((folder / "images").glob("*.tif"))[::every]
    ]


def true_diameter(reference: np.ndarray) -> float:
    """Return the diameter of the reference's median cell."""
    areas = np.unique(reference[reference > 0], return_counts=True)[1]
    return float(2 * np.sqrt(np.median(areas) / np.pi))
