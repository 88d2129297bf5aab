"""The picture of the experiments page: a contact sheet of simulated wells."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import tifffile

import cellgauge as cg
from cellgauge.study.experiment import segment_files

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "contact_sheet.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        plate, masks = Path(scratch, "plate"), Path(scratch, "masks")
        plate.mkdir()
        for well, coverage in enumerate((0.08, 0.15, 0.25, 0.35), 1):
            image, _ = cg.simulate(shape=(380, 500), coverage=coverage, seed=well)
            tifffile.imwrite(plate / f"A{well:02}.tif", np.asarray(image))
        segment_files(cg.Recipe.create(), plate, masks)
        shutil.copy(masks / "contact_sheet.png", PICTURE)


if __name__ == "__main__":
    main()
