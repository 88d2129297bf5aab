"""The pictures of the pages on experiments: the dock, and a contact sheet, on simulated wells."""

import shutil
import tempfile
from pathlib import Path

import napari
import numpy as np
import tifffile

import cellgauge as cg
from cellgauge.study.experiment import segment_files
from cellgauge.widgets.common.tabs import show_dock
from scripts.pictures import screens

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "contact_sheet.png"


def main() -> None:
    contact_sheet()
    dock()


def dock() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        plate = Path(scratch, "plate")
        random = np.random.default_rng(0)
        for seed, (condition, ratio) in enumerate([("control", 0.9), ("TNF", 2.0)] * 5):
            drawn = cg.simulate_whole_cells(ratio * random.lognormal(0, 0.15), seed=seed)
            (plate / condition).mkdir(parents=True, exist_ok=True)
            names = {"axes": "CYX", "Labels": ["DAPI", "GFP"]}
            path = plate / condition / f"field{seed // 2 + 1}.tif"
            tifffile.imwrite(path, np.asarray(drawn[0]), imagej=True, metadata=names)
        recipe = cg.Recipe.create(channel="GFP", nuclei="DAPI")
        segment_files(recipe, plate, Path(scratch, "plate_results"))
        viewer = napari.Viewer()
        viewer.window.set_geometry(0, 0, 1366, 768)
        shown = show_dock(viewer, "Experiment")
        shown.open_folder(plate)
        for runner in (shown.runner, shown.loader, shown.follower):
            runner.wait()
        screens.settle(shown)
        screens.save(screens.photograph(viewer), "experiment.png")
        viewer.close()


def contact_sheet() -> None:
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
