"""The pictures on the page about comparing and tuning."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import napari
import numpy as np
import scipy
from PIL import Image

import cellgauge as cg
from benchmarks.choosing import patch
from cellgauge.widgets.common.layers import add_labels_on
from cellgauge.widgets.common.tabs import show_dock
from cellgauge.widgets.compare.display import Plot
from scripts.pictures.screens import photograph, save, settle


def dock() -> None:
    """Walk through the dock with a patch on each of three images, and then with scattered cells."""
    viewer, rng = napari.Viewer(), np.random.default_rng(1)
    viewer.window.resize(1366, 768)
    compare = show_dock(viewer, "Compare")
    for seed in (1, 2, 3):
        image, truth = cg.simulate(shape=(400, 400), diameter=36, brightness_spread=0.45, seed=seed)
        add_labels_on(
            viewer, viewer.add_image(image, name=f"well {seed}"), patch(truth, rng), "reference"
        )
    settle(compare)
    compare.try_all()
    settle(compare)
    save(photograph(viewer), "compare_try_all.png")
    compare.display.plot.value = Plot.PATH
    settle(compare)
    save(photograph(viewer), "compare_threshold_path.png")

    compare.display.plot.value = Plot.OVERLAID
    compare.display.leave()
    viewer.layers.clear()
    # Only the bright cells are drawn, and the methods disagree on the dim ones.
    image, truth = cg.simulate(shape=(400, 400), diameter=30, brightness_spread=0.9, seed=4)
    ids = np.unique(truth)[1:]
    bright = ids[np.argsort(scipy.ndimage.mean(image, truth, ids))[-12:]]
    drawn = cg.Reference(truth * np.isin(truth, bright), complete=False)
    add_labels_on(viewer, viewer.add_image(image, name="section"), drawn, "reference")
    settle(compare)
    compare.try_all()
    settle(compare)
    save(photograph(viewer), "compare_disputed.png")
    viewer.close()


def report() -> None:
    """Photograph the top of a report in a browser."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        raise SystemExit("The picture of the report needs chromium or google-chrome.")
    images, references = zip(
        *(cg.simulate(shape=(320, 320), seed=n) for n in range(12)), strict=True
    )
    methods = ["auto", "llbwip", "otsu", "kmeans", "canny"]
    with TemporaryDirectory() as folder:
        page = cg.compare(images, references, methods=methods, splitters=False).save(folder)
        picture = Path(folder, "page.png")
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1180,1240"]
        command = [browser, *options, f"--screenshot={picture}", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)
        save(Image.open(picture).convert("RGB"), "compare_report.png")


def main() -> None:
    dock()
    report()


if __name__ == "__main__":
    main()
