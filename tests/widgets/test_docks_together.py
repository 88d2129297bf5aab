"""What holds for every dock, and the ways from one to another."""

import numpy as np
import pytest
import tifffile
from napari.components import ViewerModel
from napari.layers import Image, Labels
from PIL import Image as Picture
from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton

import cellgauge as cg
from cellgauge.core.reference import Reference
from cellgauge.widgets.common.mislabelled_layers import looks_like_labels
from cellgauge.widgets.common.tabs import PURPOSES, dock_named, show_dock
from cellgauge.widgets.metrics.dock import MetricsDock
from cellgauge.widgets.segment.dock import SegmentDock
from tests.fields import NINE, photograph, same_partition

IMAGE = photograph(NINE).astype(np.float32)


@pytest.fixture
def show(viewer):
    yield lambda name: show_dock(viewer, name)
    viewer.window.remove_dock_widget("all")


@pytest.fixture
def drop(viewer, tmp_path):
    """Save pixels, and open them as napari does any dropped file."""

    def drop_(name, pixels):
        if isinstance(pixels, Picture.Image):
            pixels.save(tmp_path / name)
        else:
            tifffile.imwrite(tmp_path / name, pixels)
        return viewer.open(tmp_path / name, plugin="napari")[0]

    return drop_


def with_palette(ids):
    picture = Picture.fromarray(ids.astype(np.uint8))
    picture.putpalette([0, 0, 0, *np.random.default_rng(0).integers(1, 256, 765).tolist()])
    return picture


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("truth.tif", NINE.astype(np.uint16)),
        ("truth.tif", NINE.astype(np.float32)),
        ("truth.png", Picture.fromarray((NINE > 0).astype(np.uint8) * 255)),
        ("truth.png", with_palette(NINE)),
    ],
)
def test_labels_that_opened_as_an_image_take_one_click(viewer, drop, show, name, pixels):
    image, mislabelled = drop("cells.tif", IMAGE), drop(name, pixels)
    viewer.add_labels(NINE.copy(), name="cellpose")
    dock = show("Metrics")
    assert isinstance(mislabelled, Image)
    assert dock.tabs.image.value is image
    assert dock.conversion_offer.visible
    dock.conversion_offer.convert()
    assert isinstance(viewer.layers["truth"], Labels)
    assert same_partition(dock.reference.value.data, NINE)
    assert dock.evaluation.summary.f1 == 1
    assert not dock.conversion_offer.visible


def test_an_image_is_not_taken_for_labels(drop, show):
    assert not looks_like_labels(drop("clipped.tif", np.maximum(IMAGE - np.median(IMAGE), 0)))
    assert not looks_like_labels(drop("empty.tif", 0 * IMAGE))
    drop("flat.tif", (NINE > 0).astype(np.uint8))
    dock = show("Segment")
    dock.conversion_offer.dismiss()
    assert not dock.conversion_offer.visible


def test_segment_moves_on_to_a_new_file_and_dialogs_start_beside_it(
    drop, show, tmp_path, monkeypatch
):
    drop("first.tif", IMAGE)
    dock = show("Segment")
    second = drop("second.tif", IMAGE)
    drop("theirs.tif", NINE.astype(np.uint8))
    assert dock.image.value is second
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda parent, title, start: start)
    assert dock.ask_folder("") == tmp_path


def test_a_link_opens_a_dock_once_and_in_front(viewer, show, qtbot):
    viewer.add_image(IMAGE)
    segment = show("Segment")
    link = next(b for b in segment.native.findChildren(QPushButton) if "Reference" in b.text())
    link.click()
    link.click()
    assert [name for name in viewer.window.dock_widgets if "cellgauge" in name] == [
        "Segment (cellgauge)",
        "Reference (cellgauge)",
    ]
    qtbot.waitUntil(lambda: not segment.tab.is_in_front)


def test_a_tool_is_put_down_when_its_dock_is_covered(viewer, show, qtbot):
    viewer.add_image(IMAGE)
    dock = show("Reference")
    dock.start_empty()
    qtbot.wait(50)
    assert dock.toolbox.tool is not None
    show("Metrics")
    qtbot.waitUntil(lambda: dock.toolbox.tool is None)


def test_a_partial_file_is_partial_whoever_opens_it(viewer, show, tmp_path):
    cg.write_labels(tmp_path / "a.tif", Reference(NINE * (NINE < 3), complete=False))
    viewer.open(tmp_path / "a.tif", plugin="napari", layer_type="labels")
    viewer.add_labels(NINE.copy(), name="b")
    dock = show("Metrics")
    assert dock.reference.value.name == "a"
    assert dock.evaluation.summary.match_error == 0
    assert dock.choices.partial.value


def test_scores_take_the_pixel_size_of_the_segmented_file(viewer, show, tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, IMAGE, imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    viewer.open(path, plugin="napari")
    segment = show("Segment")
    segment.segment()
    segment.runner.wait()
    viewer.add_labels(NINE.copy(), name="truth")
    cells = show("Metrics").evaluation.cells
    assert np.allclose(cells.area_um2, cells.area / 4)


def test_the_docks_agree_on_the_latest_mask(viewer, show):
    viewer.add_labels(NINE.copy(), name="otsu")
    docks = show("Reference"), show("Metrics")
    latest = viewer.add_labels(NINE.copy(), name="cellpose")
    for dock in docks:
        assert dock.mask.value is latest
        assert [layer.name for layer in dock.mask.choices if layer] == ["cellpose", "otsu"]


def test_choosing_the_mask_of_two_layers_leaves_the_reference(viewer, show):
    first, second = (viewer.add_labels(NINE.copy(), name=name) for name in "ab")
    dock = show("Metrics")
    dock.mask.value = second
    assert dock.reference.value is first
    dock.mask.value, dock.reference.value = first, second
    assert (dock.mask.value, dock.reference.value) == (first, second)


def test_a_script_reads_fresh_scores_without_a_window(qtbot):
    viewer = ViewerModel()
    segment, dock = SegmentDock(viewer), MetricsDock(viewer)
    mask, reference = (viewer.add_labels(NINE.copy(), name=name) for name in "ab")
    dock.mask.value, dock.reference.value = mask, reference
    assert dock.evaluation.summary.f1 == 1
    for edit in (
        lambda: mask.fill(np.argwhere(NINE == 1)[0], 0),
        mask.undo,
        mask.redo,
        lambda: setattr(mask, "data", np.roll(NINE, 2, axis=0)),
    ):
        edit()
        QApplication.processEvents()
        assert dock.evaluation.cells.equals(cg.evaluate(mask.data, reference.data).cells)
    viewer.layers.remove(mask)
    assert dock.evaluation is None
    for each in (segment, dock):
        each.shut_down()
        each.native.deleteLater()


@pytest.mark.parametrize("name", PURPOSES)
def test_a_closed_dock_is_idle(viewer, qtbot, name):
    viewer.add_image(IMAGE)
    mask, reference = (viewer.add_labels(NINE.copy(), name=n) for n in ("mask", "reference"))
    docks = []
    for _ in range(3):
        frame, dock = viewer.window.add_plugin_dock_widget("napari-cellgauge", name)
        qtbot.wait(20)
        viewer.window.remove_dock_widget(frame)
        docks.append(dock)
    viewer.layers.remove(mask)
    reference.paint((5, 5), 99)
    qtbot.wait(50)
    assert len(viewer.layers) == 2
    assert all(dock.closed and not dock.runner.busy for dock in docks)


@pytest.mark.parametrize("name", ["Segment", "Reference", "Metrics", "Compare"])
def test_a_name_that_is_taken_is_napari_s_to_change(viewer, show, name):
    viewer.add_image(IMAGE)
    reference, mask = (viewer.add_labels(NINE.copy(), name=n) for n in ("reference", "pred"))
    dock = show(name)
    before = [choice.value for choice in dock._layer_choices]
    reference.name = "cells"
    mask.name = "cells"
    assert mask.name == "cells [1]"
    assert [choice.value for choice in dock._layer_choices] == before


def test_a_reference_is_offered_a_name_beside_its_image(viewer, show, tmp_path, monkeypatch):
    (tmp_path / "plate").mkdir()
    tifffile.imwrite(tmp_path / "plate" / "a.tif", IMAGE)
    monkeypatch.chdir(tmp_path)
    viewer.open("plate/a.tif", plugin="napari")
    dock = show("Reference")
    dock.start_empty()
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: True)
    dock.files.save()
    assert (tmp_path / "plate" / "a_labels.tif").exists()


def test_the_buttons_stay_put_from_tool_to_tool(viewer, show, qtbot):
    viewer.add_image(IMAGE)
    dock = show("Reference")
    dock.start_empty()
    places = set()
    for key in "OTCJD":
        dock.toolbox.keys[key]()
        qtbot.wait(30)
        places.add(dock.save_button.native.mapTo(dock.native, QPoint()).y())
    assert len(places) == 1


def test_the_canvas_is_current_when_the_user_removes_a_layer(viewer, monkeypatch):
    """Otherwise napari frees the layer's GPU objects in another context, and can crash."""
    show_dock(viewer, "Reference")
    layer, calls = viewer.add_image(np.eye(9)), []
    canvas = viewer.window._qt_viewer.canvas.native
    make_current = canvas.makeCurrent
    monkeypatch.setattr(
        canvas, "makeCurrent", lambda: (calls.append(layer in viewer.layers), make_current())
    )
    viewer.layers.clear()
    assert calls[0]
    viewer.window.remove_dock_widget("all")


def test_a_dock_that_opens_behind_leaves_the_tool_in_hand(viewer, qtbot):
    viewer.add_image(IMAGE)
    reference = show_dock(viewer, "Reference")
    reference.start_empty()
    qtbot.wait(50)
    dock_named(viewer, "Segment")
    qtbot.wait(50)
    assert reference.toolbox.tool is not None
    show_dock(viewer, "Segment")
    qtbot.waitUntil(lambda: reference.toolbox.tool is None)
    viewer.window.remove_dock_widget("all")


def test_opening_a_dock_leaves_the_canvas_as_wide_as_it_was(viewer, qtbot):
    viewer.add_image(IMAGE)
    show_dock(viewer, "Reference")
    widths = set()
    for name in ("Reference", *PURPOSES):
        dock_named(viewer, name)
        qtbot.wait(100)
        widths.add(viewer.window._qt_viewer.canvas.native.width())
    viewer.window.remove_dock_widget("all")
    assert len(widths) == 1
