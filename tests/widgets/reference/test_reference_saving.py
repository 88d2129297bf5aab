import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import cellgauge as cg
from cellgauge.core.reference import Origin
from cellgauge.study.experiment import segment_files
from cellgauge.widgets.common.layers import reference_of
from tests.fields import NINE, photograph

IMAGE = photograph(NINE)

DRAW_AND_HANG = """
import pathlib, sys
import platformdirs, tifffile
from napari.components import ViewerModel
from qtpy.QtWidgets import QApplication
from cellgauge.widgets.reference.dock import ReferenceDock

platformdirs.user_data_path = lambda *_: pathlib.Path(sys.argv[2])
application = QApplication([])
viewer = ViewerModel()
viewer.add_image(tifffile.imread(sys.argv[1]))
dock = ReferenceDock(viewer)
dock.start_empty()
dock.patches.mark((slice(0, 50), slice(0, 60)))
dock.toolbox.tool.click(dock.context(), (25, 30))
application.exec()
"""


def recovery_files(folder):
    return list(folder.glob("recovery/*/edits-*.tif"))


def answer(dock, path):
    """Stand in for the file dialog, which asks before it replaces a file."""
    asked = []
    dock.ask_save = lambda *question: asked.append(question) or path
    return asked


def test_a_killed_process_leaves_its_edits(viewer, ready, qtbot, finish, tmp_path, user_data):
    tifffile.imwrite(tmp_path / "cells.tif", IMAGE)
    command = [sys.executable, "-c", DRAW_AND_HANG, tmp_path / "cells.tif", user_data]
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None and not recovery_files(user_data):
                qtbot.wait(100)
            assert process.poll() is None
        finally:
            process.kill()

    viewer.add_image(photograph(NINE, seed=1))
    dock = ready()
    assert not dock.files.offer.message.value
    viewer.add_image(IMAGE, name="another name")
    assert "unsaved edits" in dock.files.offer.message.value
    dock.files.offer.restore()
    finish(dock)
    assert dock.image.value.name == "another name"
    restored = reference_of(dock.reference.value)
    assert ((restored.data == 1) != (NINE == 1)).sum() < 40
    assert restored.origins == {1: Origin("outlined")}
    assert restored.complete == ((slice(0, 50), slice(0, 60)),)
    assert not dock.files.offer.message.value

    answer(dock, tmp_path / "saved.tif")
    dock.files.save()
    qtbot.waitUntil(lambda: not recovery_files(user_data))


def test_a_removed_layer_is_offered_back_until_discarded(viewer, ready, hand, user_data):
    viewer.add_image(IMAGE)
    dock = ready()
    dock.start_empty()
    viewer.layers.remove("reference")
    assert not dock.files.offer.message.value
    dock.start_empty()
    hand.click((25, 30))
    viewer.layers.remove("reference")
    assert "unsaved edits" in dock.files.offer.message.value
    for is_sure in (False, True):
        assert recovery_files(user_data)
        dock.files.offer.confirm = lambda question, is_sure=is_sure: is_sure
        dock.files.offer.discard()
    assert not recovery_files(user_data)


@pytest.mark.parametrize("suffix", [".tif", ".geojson"])
def test_a_corrected_copy_is_saved_with_its_origins(viewer, ready, hand, finish, tmp_path, suffix):
    viewer.add_image(IMAGE)
    mask = viewer.add_labels(NINE.astype(np.uint8), name="otsu")
    dock = ready()
    dock.starts[1].native.click()
    finish(dock)
    hand.key("D")
    hand.click((125, 130))
    hand.key("O")
    hand.click((125, 130))
    answer(dock, path := tmp_path / f"cells{suffix}")
    dock.save_button.native.click()
    saved = cg.read_labels(path, NINE.shape)
    assert np.array_equal(saved, dock.reference.value.data)
    copied = dict.fromkeys(range(1, 10), Origin("copied", "otsu"))
    assert saved.origins == copied | {10: Origin("outlined")}
    assert np.array_equal(mask.data, NINE)


def test_save_asks_unless_the_file_is_its_own(viewer, ready, finish, tmp_path):
    tifffile.imwrite(image_file := tmp_path / "cells.tif", IMAGE)
    cg.write_labels(path := tmp_path / "drawn.tif", NINE)
    viewer.open(image_file, plugin="napari")
    dock = ready()
    dock.files.open(path)
    finish(dock)
    asked, layer = answer(dock, None), dock.reference.value
    layer.data[:40] = 0
    dock.files.save()
    assert not asked
    assert np.array_equal(cg.read_labels(path), layer.data)

    cg.write_labels(path, NINE)
    os.utime(path, (1, 1))
    dock.files.save()
    assert asked
    assert np.array_equal(cg.read_labels(path), NINE)

    answer(dock, image_file)
    dock.files.save(ask=True)
    assert "the image itself" in dock.runner.message.value
    assert np.array_equal(tifffile.imread(image_file), IMAGE)


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_corrected_result_is_saved_as_that_result(
    viewer, ready, hand, finish, tmp_path, is_copied
):
    (images := tmp_path / "images").mkdir()
    tifffile.imwrite(images / "a.tif", IMAGE)
    segment_files(cg.Recipe.create("otsu"), [images], results := tmp_path / "results", workers=1)
    viewer.open(images / "a.tif", plugin="napari")
    (mask,) = viewer.open(results / "a.tif", plugin="napari", layer_type="labels")
    dock = ready()
    if is_copied:
        dock.mask.value = mask
        dock.files.start_from_mask()
        finish(dock)
    else:
        dock.reference.value = mask
    hand.key("D")
    hand.click((75, 80))
    dock.ask_save = lambda title, name, filters: Path(name)
    dock.files.save()
    assert [file.name for file in images.iterdir()] == ["a.tif"]
    assert len(np.unique(cg.read_labels(results / "a.tif"))) == 1 + 8
    assert len(pd.read_csv(results / "measurements.csv")) == 8


def test_an_unwritable_data_folder_is_reported(viewer, ready, hand, qtbot, user_data):
    user_data.write_text("a file where the folder should be")
    viewer.add_image(IMAGE)
    dock = ready()
    dock.start_empty()
    hand.click((25, 30))
    qtbot.waitUntil(lambda: "save often" in dock.runner.message.value)
