from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tifffile
from qtpy.QtCore import Qt

import cellgauge as cg
from cellgauge.study.experiment import segment_files
from cellgauge.widgets.common.layers import update_reference
from cellgauge.widgets.experiment.dock import ExperimentDock
from cellgauge.widgets.segment.dock import SegmentDock
from tests.study.experiment.plates import RECIPE, counts, save, squares

CELLS = {"control/a.tif": 5, "control/b.tif": 6, "drug/c.tif": 7, "drug/odd.tif": 1}


@pytest.fixture
def images(tmp_path):
    for name, count in CELLS.items():
        channels = {"DAPI": squares(count), "GFP": squares(9, 90)}
        order = sorted(channels, reverse=name == "drug/c.tif")
        pixels = np.array([channels[channel] for channel in order])
        save(tmp_path / "images" / name, pixels, imagej=True, metadata={"Labels": order})
    return tmp_path / "images"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "images_results"


@pytest.fixture
def settle(qtbot):
    def wait(dock):
        runners = dock.runner, dock.loader, dock.follower
        qtbot.waitUntil(lambda: not any(runner.busy for runner in runners), timeout=180_000)

    return wait


@pytest.fixture
def dock(open_dock, images, out, settle):
    """The dock, on a folder that was run another day."""
    segment_files(RECIPE, images, out, channel="DAPI")
    dock = open_dock(ExperimentDock)
    dock.open_folder(images)
    settle(dock)
    return dock


def test_a_folder_is_described_and_then_run_with_what_is_shown(open_dock, images, out, settle):
    segment, dock = open_dock(SegmentDock), open_dock(ExperimentDock)
    segment.recipe = cg.Recipe.create("otsu", "none")
    dock.open_folder(images)
    settle(dock)
    assert "4 images" in dock.form.understood.value
    assert "control (2), drug (2)" in dock.form.understood.value
    dock.run()
    assert "which channel" in dock.runner.message.value and not out.exists()
    dock.form.channel.value = "DAPI"
    dock.form.channel.native.activated.emit(1)
    dock.run()
    settle(dock)
    assert counts(out) == CELLS
    assert cg.Recipe.load(out / "recipe.json") == cg.Recipe.create("otsu", "none", channel="DAPI")
    assert dock.display.record.image == "drug/odd.tif"


def test_one_key_goes_to_the_next_image_and_undo_stays_with_its_own(
    dock, viewer, out, qtbot, settle
):
    dock.display.mask.fill((20, 10), 0)
    qtbot.keyClick(viewer.window._qt_viewer.canvas.native, Qt.Key.Key_Period)
    settle(dock)
    name = dock.display.record.image
    assert name != "drug/odd.tif" and "drug/odd.tif" not in counts(out)
    dock.display.mask.data[20, 10] = 99
    dock.display.mask.undo()
    assert dock.display.mask.data[20, 10] == 99
    dock.display.mask.data[20, 10] = 1
    assert np.array_equal(dock.display.mask.data, tifffile.imread(out / name))
    assert np.array_equal(dock.display.segmented_channel.data, squares(CELLS[name]))


def test_a_correction_reaches_the_file_the_tables_and_the_plot(dock, out, qtbot, settle):
    dock.show_image(dock.images.records["control/a.tif"])
    settle(dock)
    original = (out / "control/a.tif").read_bytes()
    dock.display.mask.fill((20, 10), 0)
    qtbot.waitUntil(lambda: len(dock.canvas.data.points[0].cells) == 10, timeout=60_000)
    settle(dock)
    assert counts(out) == CELLS | {"control/a.tif": 4}
    dock.display.mask.undo()
    dock.save_correction()
    settle(dock)
    assert (out / "control/a.tif").read_bytes() == original
    assert not pd.read_csv(out / "summary.csv").corrected.any()


def test_patches_and_edits_survive_a_rerun_and_closing_the_dock(dock, viewer, out, settle):
    patch = (slice(0, 40), slice(0, 30))
    update_reference(dock.display.mask, complete=(patch,))
    dock.recipe = dock.recipe.with_settings({"edge": 0.2})
    dock.run()
    settle(dock)
    assert cg.read_labels(out / "drug/odd.tif").complete == (patch,)
    name = dock.display.record.image
    dock.display.mask.fill((20, 10), 0)
    viewer.window.remove_dock_widget(dock.native.parent())
    assert counts(out) == CELLS | {name: CELLS[name] - 1}


def test_a_mask_that_another_program_saved_meanwhile_is_not_lost(dock, out, settle):
    cg.write_labels(out / "drug/odd.tif", squares(3) > 99)
    theirs = (out / "drug/odd.tif").read_bytes()
    dock.display.mask.fill((20, 10), 7)
    dock.save_correction()
    settle(dock)
    assert [path.read_bytes() for path in (out / "_removed").iterdir()] == [theirs]


def test_a_click_on_a_point_opens_its_cell(dock, viewer, settle):
    dock.measurement.value = "mean_intensity_GFP"
    dock.measurement.native.activated.emit(0)
    settle(dock)
    dock.canvas.draw()
    point = dock.canvas.plot.axes.lines[0].get_xydata()[3]
    x, y = dock.canvas.plot.axes.transData.transform(point)
    record, row = dock.canvas.data.locate(0, True, 3)
    dock.canvas._on_click(SimpleNamespace(x=x, y=y))
    settle(dock)
    assert dock.display.record.image == record.image
    centre = np.round(viewer.scene.camera.center[-2:]).astype(int)
    assert dock.display.mask.data[tuple(centre)] == dock.display.mask.selected_label == row + 1


def test_new_conditions_and_one_button_give_the_figure(dock, out, settle):
    dock.form.conditions.value = "{condition}"
    dock.survey()
    settle(dock)
    assert [one.name for one in dock.canvas.data.points] == ["a", "b", "c", "odd"]
    dock.measurement.value = "perimeter"
    dock.save_report()
    settle(dock)
    assert "Perimeter" in (out / "conditions.svg").read_text("utf-8")
    assert set(pd.read_csv(out / "per_condition.csv").condition) == {"a", "b", "c", "odd"}


def test_a_results_folder_opens_by_itself(dock, images, out, settle):
    dock.open_folder(out)
    settle(dock)
    assert dock.inputs == [images] and dock.recipe.channel == "DAPI"
    assert dock.images.topLevelItemCount() == 4
