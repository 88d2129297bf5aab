"""The pictures on the page about comparing and tuning."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import napari
import numpy as np
from PIL import Image

import cellgauge as cg
from benchmarks.labs import redrawn, some_cells
from cellgauge.widgets.compare.display import Plot
from cellgauge.widgets.compare.dock import CompareDock
from scripts.pictures.screens import photograph, save, settle


def dock() -> None:
    """Walk through the dock with ten cells, drawn as a lab with a loose hand would."""
    image, truth = cg.simulate(shape=(520, 520), diameter=42, brightness_spread=0.45, seed=4)
    cells = some_cells(redrawn(truth, 0.04), np.random.default_rng(1))
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    viewer.add_image(image, name="nuclei")
    viewer.add_labels(cells, name="reference")
    compare = CompareDock(viewer)
    viewer.window.add_dock_widget(compare, name="Compare")
    compare.choices.partial.value = True
    settle(compare)
    viewer.reset_view()
    compare.try_all()
    settle(compare)
    save(photograph(viewer), "compare_try_all.png")
    compare.tune()
    settle(compare)
    compare.display.plot.value = Plot.MULTIPLES
    compare.display.go_to(6)
    settle(compare)
    save(photograph(viewer), "compare_tuned.png")
    compare.display.plot.value = Plot.PATH
    settle(compare)
    viewer.reset_view()
    settle(compare)
    save(photograph(viewer), "compare_threshold_path.png")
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
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1180,1640"]
        command = [browser, *options, f"--screenshot={picture}", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)
        save(Image.open(picture).convert("RGB"), "compare_report.png")


def main() -> None:
    dock()
    report()


if __name__ == "__main__":
    main()
