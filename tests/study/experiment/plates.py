"""Tiny images whose cells can be counted by eye, and ways to correct their masks."""

import numpy as np
import pandas as pd
import PIL.Image
import tifffile

import cellgauge as cg

RECIPE = cg.Recipe.create("otsu", "none", diameter=12)
#: Gives every cell another area.
WIDER = RECIPE.with_settings({"edge": 0.2})


def squares(count, brightness=200):
    """An image of so many cells, each of 100 pixels."""
    image = np.full((40, 160), 10, np.uint16)
    for cell in range(count):
        image[15:25, 5 + 16 * cell : 15 + 16 * cell] = brightness
    return image


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, image, **options)


def erase_first_cell(path):
    """Correct a mask with Pillow, which keeps the TIFF tags."""
    with PIL.Image.open(path) as picture:
        ids = np.array(picture)
        for row, column in np.argwhere(ids == ids[ids > 0].min()).tolist():
            picture.putpixel((column, row), 0)
        picture.save(path)
    return path.read_bytes()


def counts(folder):
    """The cells of each image, by the table of measurements."""
    return pd.read_csv(folder / "measurements.csv").groupby("image").size().to_dict()


def contents(folder):
    """Every file that the user sees, by its path."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(f): (folder / f).read_bytes() for f in files if ".cellgauge" not in f.parts}
