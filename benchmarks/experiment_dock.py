"""How quickly the Experiment dock opens a large folder, steps through it and takes a correction.

Run ``xvfb-run -a python -m benchmarks.experiment_dock`` on a quiet machine.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import napari
import numpy as np
import tifffile
from qtpy.QtWidgets import QApplication

import cellgauge as cg
from benchmarks.speed.timing import duration
from cellgauge.study.experiment import segment_files
from cellgauge.widgets.common.tabs import show_dock


def make_plate(plate: Path, images: int) -> None:
    field = np.asarray(cg.simulate(shape=(256, 256), diameter=12, count=100).image)
    for number in range(images):
        (folder := plate / f"dose {number % 4}").mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(folder / f"{number}.tif", np.roll(field, divmod(number, 256), (0, 1)))
    recipe = cg.Recipe.create("otsu", "none", diameter=12)
    segment_files(recipe, plate, plate.with_name(f"{plate.name}_results"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1000)
    parser.add_argument("--cpu", action="store_true", help="time in CPU seconds")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter

    def until(action: Callable[[], object], *conditions: Callable[[], object]) -> list[float]:
        start, times = clock(), []
        action()
        for is_done in conditions:
            while not is_done():
                QApplication.processEvents()
                time.sleep(0.01)
            QApplication.processEvents()
            times.append(clock() - start)
        return times

    with tempfile.TemporaryDirectory() as scratch:
        make_plate(plate := Path(scratch, "plate"), options.images)
        viewer = napari.Viewer()
        viewer.add_labels(np.zeros((9, 9), np.int32))  # napari compiles on its first labels.
        viewer.layers.clear()
        dock = show_dock(viewer, "Experiment")
        opening = until(
            lambda: dock.open_folder(plate),
            lambda: dock.images.records,
            lambda: dock.display.record,
            lambda: dock.canvas.data and not dock.runner.busy,
        )
        steps = [until(dock.step, lambda: not dock.loader.busy)[0] for _ in range(9)]
        plotted, mask = dock.canvas.data, dock.display.mask
        mask.data[mask.data == 1] = 0
        correcting = until(
            dock.save_correction,
            lambda: dock.canvas.data is not plotted,
            lambda: not dock.follower.busy,
        )
        viewer.close()
    titles = (
        "open: the list (under 2 s)",
        "open: the first image",
        "open: the plot",
        "the next image, drawn",
        "a correction: the plot",
        "a correction: every file",
    )
    print(f"| {options.images:,} images of 256×256 | Time |\n|---|---|")
    for title, seconds in zip(titles, (*opening, median(steps), *correcting), strict=True):
        print(f"| {title} | {duration(seconds)} |")


if __name__ == "__main__":
    main()
