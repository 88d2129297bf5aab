"""Teaching in the viewer: ``python -m benchmarks.teaching {loop,speed}``.

It needs a display. A scripted user corrects each patch towards the set's reference, with Delete and
Outline alone.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import skimage as ski
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks.datasets import Pair, load
from benchmarks.held_out import is_fitted
from cellgauge.core.errors import InputError

#: The scripted user leaves a cell of the mask as it is from this IoU up.
GOOD_ENOUGH = 0.7


def unseen_tissue() -> list[Pair]:
    """Return the images that the first stage of the default's training leaves out."""
    pairs = enumerate(load("tissue"))
    return [pair for index, pair in pairs if not is_fitted("tissue", index, pair.name, final=False)]


def match_error(recipe: cg.Recipe, pairs: list[Pair]) -> float:
    scores = [cg.evaluate(recipe.run(pair.image), pair.reference) for pair in pairs]
    return float(np.concatenate([score.match_errors for score in scores]).mean())


def correct_patch(dock: Any, truth: np.ndarray) -> int:
    """Correct the open patch, and return the number of clicks and keys that it took."""
    box, drawn, actions = dock.patches.current, dock.reference.value.data, 0

    def is_matched(labels: np.ndarray, cell: int, others: np.ndarray) -> bool:
        mask = labels == cell
        best = np.bincount(others[mask]).argmax()
        return (
            best > 0
            and (mask & (others == best)).sum() >= GOOD_ENOUGH * (mask | (others == best)).sum()
        )

    for key, labels, others in (("D", drawn, truth), ("O", truth, drawn)):
        wrong = [c for c in np.setdiff1d(labels[box], [0]) if not is_matched(labels, c, others)]
        dock.toolbox.keys[key]()
        actions += len(wrong) + bool(wrong)
        for cell in wrong:
            depth = ndi.distance_transform_edt(labels == cell)
            with suppress(InputError):
                point = tuple(map(int, np.unravel_index(depth.argmax(), depth.shape)))
                dock.toolbox.tool.click(dock.context(), point)
    return actions


def teach(
    pairs: list[Pair], on_patch: Callable[[str, Any], object] = lambda *_: None
) -> tuple[cg.Recipe, list[int], list[float]]:
    """Correct a patch of each image; return the recipe, and each patch's actions and wait."""
    import napari
    from qtpy.QtWidgets import QApplication

    from cellgauge.widgets.common.tabs import find_dock, show_dock

    def wait_until(condition: Callable[[], bool]) -> None:
        while not condition():
            QApplication.processEvents()
            time.sleep(0.005)

    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    segment, random, actions, waits = show_dock(viewer, "Segment"), np.random.default_rng(0), [], []
    show_dock(viewer, "Reference").patches.random = random
    dock = find_dock(viewer, "Reference")
    for name, image, truth in pairs:
        viewer.layers.clear()
        viewer.add_image(image, name=name)
        show_dock(viewer, "Segment").segment()
        wait_until(lambda: not (segment.runner.busy or dock.cell_size.runner.busy))
        segment.improve()
        actions.append(correct_patch(dock, truth))
        on_patch("corrected", viewer)
        before, start = dock.mask.value.data, time.perf_counter()
        dock.toolbox.keys["K"]()
        runners = dock.teaching.runner, segment.runner
        wait_until(lambda: dock.mask.value.data is not before or not any(r.busy for r in runners))  # noqa: B023
        waits.append(time.perf_counter() - start)
        wait_until(lambda: not any(runner.busy for runner in runners))  # noqa: B023
        print(f"{name}: {actions[-1]} actions. {dock.teaching.result.value}", flush=True)
        on_patch("learnt", viewer)
    recipe = segment.recipe
    viewer.window.remove_dock_widget("all")
    viewer.close()
    return recipe, actions, waits


def report_loop(on_patch: Callable[[str, Any], object] = lambda *_: None) -> None:
    """Teach from a patch in each of three images of tissue, and score on the others."""
    pairs = unseen_tissue()
    recipe, actions, waits = teach(pairs[::3], on_patch)
    others = [pair for index, pair in enumerate(pairs) if index % 3]
    before, after = (match_error(each, others) for each in (cg.Recipe.create(), recipe))
    print(f"Actions to correct: {actions}; seconds to the first new mask: {np.round(waits, 1)}")
    print(f"Match error on {len(others)} other images: {before:.3f} before, {after:.3f} after")


def report_speed() -> None:
    """Time Complete to the first new mask at 1.4 Mpx; the first patch loads the kernels."""
    pairs = load("nih3t3")[:3]
    wait = min(teach(pairs)[2][1:])
    start = time.perf_counter()
    ski.segmentation.chan_vese(pairs[0].image)
    peer = time.perf_counter() - start
    print(f"First new mask: {wait:.1f} s, or {wait / peer:.2f} of a chan_vese call (target 1)")


def main() -> None:
    reports = {"loop": report_loop, "speed": report_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=reports)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("platformdirs.user_data_path", return_value=Path(folder)),
    ):
        reports[parser.parse_args().report]()


if __name__ == "__main__":
    main()
