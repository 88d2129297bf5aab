from dataclasses import replace

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import tifffile
from napari.layers import Labels, Vectors
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QScrollArea

import cellgauge as cg
from cellgauge.core.reference import Origin
from cellgauge.imaging.outlines import move_outlines
from cellgauge.metrics.bias import bias_sentence
from cellgauge.network.model import default_model
from cellgauge.study.examples import Example
from cellgauge.widgets.common.layers import BEFORE_KEY, RECIPE_KEY, reference_of, update_reference
from cellgauge.widgets.common.pairing import clear_pair
from cellgauge.widgets.metrics.dock import MetricsDock
from cellgauge.widgets.metrics.tabs import EDGES, SCORES

COLUMNS = ["label", "tet", "tee", "status"]


def field():
    """Cell 1 is good, 2 too small and 3 missed; object 9 is added."""
    mask, reference = np.zeros((2, 64, 80), np.int32)
    reference[5:15, 15:25], reference[30:40, 10:20], reference[45:55, 50:60] = 1, 2, 3
    mask[5:14, 15:25], mask[30:35, 10:20], mask[10:14, 60:64] = 4, 5, 9
    return mask, reference


def plotted(dock):
    lines = dock.panel.canvas.scatter.artists
    points = [line.get_xydata() for line in lines if line.get_markersize() < 13]
    return sorted(np.vstack([np.empty((0, 2)), *points]).tolist())


@pytest.fixture
def shows(qtbot):
    """Wait until a dock's evaluation and points are those of a fresh evaluation."""

    def wait(dock, mask, reference, timeout=60_000, **options):
        fresh = cg.evaluate(mask, reference, **options)

        def check():
            assert dock.evaluation is not None
            assert dock.evaluation.cells[COLUMNS].equals(fresh.cells[COLUMNS])
            assert dock.evaluation.summary.match_error == fresh.summary.match_error
            assert plotted(dock) == sorted(fresh.cells[["tet", "tee"]].values.tolist())

        qtbot.waitUntil(check, timeout=timeout)

    return wait


@pytest.fixture
def scored(viewer, open_dock, shows):
    def open_(**placement):
        mask, reference = field()
        image = 100 + 900.0 * (reference > 0) + np.random.default_rng(0).normal(0, 9, mask.shape)
        viewer.add_image(image, **placement)
        layers = [
            viewer.add_labels(data, name=name, **placement)
            for name, data in (("mask", mask), ("reference", reference))
        ]
        dock = open_dock(MetricsDock)
        shows(dock, mask, reference)
        return dock, *layers

    return open_


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a", "truth"], ("a", "truth")),
        (["cellpose", "b"], ("cellpose", "b")),
        (["Labels", "recipe", "older recipe"], ("recipe", "Labels")),
        (["recipe", "older recipe"], ("recipe", None)),
        (["reference mask"], (None, "reference mask")),
        (["recipe", "well_mask"], ("recipe", "well_mask")),
        (["recipe", "cellpose"], ("recipe", None)),
        (["a", "b"], (None, None)),
        (["a", "b", "img_gt"], (None, "img_gt")),
    ],
)
def test_layers_are_chosen_only_when_that_is_clear(names, expected):
    metadata = [{RECIPE_KEY: None} if "recipe" in name else {} for name in names]
    layers = [
        Labels(np.zeros((2, 2), int), name=n, metadata=m)
        for n, m in zip(names, metadata, strict=True)
    ]
    assert tuple(layer and layer.name for layer in clear_pair(layers)) == expected


def test_the_plot_follows_every_kind_of_edit(scored, shows, qtbot, monkeypatch):
    dock, mask, reference = scored()
    assert dock.headline.value.startswith("1 of 3 cells is good")
    # Announced edits must not wait for the poll that finds silent ones.
    monkeypatch.setattr("cellgauge.widgets.metrics.live._POLL_SECONDS", np.inf)
    for edit in (
        lambda: mask.paint((50, 55), 7),
        mask.undo,
        mask.redo,
        lambda: reference.paint((12, 62), 8),
        lambda: reference.fill((35, 15), 0),
        lambda: reference.paint_polygon([(20, 30), (20, 40), (30, 40)], 6),
        lambda: mask.data_setitem((np.array([6, 7]), np.array([16, 17])), 0),
        lambda: setattr(mask, "data", np.roll(mask.data, 2, axis=1).astype(np.uint8)),
    ):
        before = dock.evaluation
        edit()
        shows(dock, mask.data, reference.data, timeout=5000)
        assert dock.evaluation is not before
    monkeypatch.undo()
    mask.data[:20] = 0
    shows(dock, mask.data, reference.data, timeout=5000)


def test_a_click_on_a_point_goes_to_its_cell_and_keys_step_on(scored, viewer, qtbot):
    dock, _, reference = scored(scale=(0.5, 0.25), translate=(10, 20))
    canvas = dock.panel.canvas
    qtbot.wait(50)
    x, y = canvas.scatter.axes.transData.transform((0, 1)) / canvas.devicePixelRatioF()
    where = QPoint(round(x), round(canvas.height() - y))
    qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=where)
    assert viewer.scene.camera.center[-2:] == pytest.approx((10 + 49.5 / 2, 20 + 54.5 / 4))
    assert viewer.layers.selection.active is reference
    canvas.hovered.emit(2)
    assert dock.panel.hover.text().startswith("Cell 3: missed")

    qtbot.keyClick(dock.tabs.worst, Qt.Key.Key_Down)
    assert dock.selection.item.label == 2
    outline = dock.overlays.layer(Vectors)
    assert len(outline.data) == 40 + 30  # The pixel sides of the cell and of its estimate.
    assert outline.extent.world.mean(axis=0) == pytest.approx((27.25, 23.625), abs=0.3)
    qtbot.keyClick(dock.tabs.worst, Qt.Key.Key_Down)
    assert (dock.selection.item.label, dock.selection.item.added) == (9, True)
    assert outline not in dock.mask.choices


def test_a_click_in_the_image_marks_the_point(scored, viewer, qtbot):
    dock, *_ = scored(scale=(0.5, 0.25), translate=(10, 20))
    viewer.scene.camera.center = (15, 25)  # Pixel (10, 20).
    qtbot.wait(50)
    qtbot.mouseClick(viewer.window._qt_viewer.canvas.native, Qt.MouseButton.LeftButton)
    assert dock.selection.item.label == 1
    assert dock.panel.canvas.scatter.artists[-1].get_xydata().tolist() == [[0.9, 1]]


def test_the_partial_switch_and_the_error_pixels(scored, shows, qtbot):
    dock, mask, reference = scored()

    def errors_are(missed, added):
        layer = dock.overlays.layer(Labels)
        return layer is not None and np.bincount(layer.data.ravel())[1:3].tolist() == [
            missed,
            added,
        ]

    dock.errors.value = True
    qtbot.waitUntil(lambda: errors_are(160, 16))
    mask.data = mask.data + 11 * np.pad(np.ones((14, 20), np.int32), ((20, 30), (40, 20)))
    qtbot.waitUntil(lambda: "If you drew only some" in dock.notes.value)

    dock.choices.partial.value = True
    shows(dock, mask.data, reference.data, partial=True)
    assert reference_of(reference).complete is False
    assert dock.panel.figures.values["F1"].text() == "n/a"
    qtbot.waitUntil(lambda: errors_are(160, 0))
    update_reference(reference, complete=True, origins={1: Origin("copied", "mask")})
    qtbot.waitUntil(lambda: "1 of 3 reference cells were copied" in dock.notes.value)
    assert not dock.choices.partial.value


def test_measures_of_the_image_and_exports(scored, viewer, qtbot, tmp_path):
    dock, mask, reference = scored()
    dock.tabs.view.value = ("een", "d_seg")

    def een_is_plotted():
        cells = cg.evaluate(mask.data, reference.data, image=viewer.layers[0].data).cells
        assert plotted(dock) == sorted(cells[["een", "d_seg"]].values.tolist())

    qtbot.waitUntil(een_is_plotted, timeout=60_000)
    reference.paint((25, 40), 6)
    qtbot.waitUntil(een_is_plotted)
    dock.tabs.setCurrentIndex(EDGES)
    dock.tabs.een_cutoff.value = 0.05
    qtbot.waitUntil(lambda: dock.tabs.flagged.value.startswith("4 of 4 cells are flagged"))
    dock.tabs.setCurrentIndex(SCORES)
    qtbot.waitUntil(lambda: "Hausdorff" in dock.tabs.figures.text(), timeout=60_000)

    for save, name in ((dock.save_table, "cells.csv"), (dock.save_figure, "plot.svg")):
        save(tmp_path / name)
        mask.paint((60, 5), 30 + len(name))  # An edit must not cancel the saving.
        qtbot.waitUntil(lambda: not dock.file_runner.busy, timeout=60_000)
    assert pd.read_csv(tmp_path / "cells.csv").query("snr > 50").label.tolist() == [1, 2, 3]
    assert "EEN" in (tmp_path / "plot.svg").read_text()


def test_from_an_empty_viewer_to_a_binary_reference_file(viewer, open_dock, shows, qtbot, tmp_path):
    dock = open_dock(MetricsDock)
    assert dock.evaluation is None
    assert "Open Sample" in dock.notes.value
    mask, reference = field()
    viewer.add_image(reference > 0, scale=(2, 2))
    viewer.add_labels(mask, name="mine", scale=(2, 2))
    assert "choose a reference" in dock.headline.value
    dock.tabs.een_cutoff.value = 0.05
    dock.tabs.find_flagged.native.click()
    qtbot.waitUntil(lambda: "of 3 objects are flagged" in dock.tabs.flagged.value, timeout=60_000)

    (tmp_path / "broken.tif").write_text("no picture")
    dock.open(tmp_path / "broken.tif")
    qtbot.waitUntil(lambda: "broken.tif" in dock.file_runner.message.value)
    tifffile.imwrite(tmp_path / "a_mask.tif", np.uint8(255) * (reference > 0))
    dock.open(tmp_path / "a_mask.tif")
    shows(dock, mask, reference > 0)
    assert tuple(dock.reference.value.scale) == (2, 2)
    assert "binary mask" in dock.notes.value

    dock.mask.value.data = mask[:50]
    qtbot.waitUntil(lambda: dock.evaluation is None)
    assert "mine is 50×80 but a_mask is 64×80" in dock.headline.value


def test_a_time_series_follows_the_slider_and_a_bare_stack_is_a_volume(viewer, open_dock, shows):
    mask, reference = (np.stack([one] * 5) for one in field())
    mask[3] = reference[3]
    viewer.add_labels(da.from_array(mask), name="mask")
    drawn = viewer.add_labels(reference, name="reference")
    dock = open_dock(MetricsDock)
    shows(dock, mask, reference)

    viewer.add_image(reference, axis_labels=("t", "y", "x"))
    for frame in (3, 1):
        viewer.dims.set_point(0, frame)
        shows(dock, mask[frame], reference[frame])
    drawn.paint((1, 25, 40), 6)
    shows(dock, mask[1], reference[1])
    dock.choices.scope.native.setCurrentText("All frames")
    shows(dock, mask, reference, axes="TYX")
    dock.selection.go_to(len(dock.evaluation.cells) - 1)
    assert viewer.dims.point[0] == 4


def test_a_pyramid_is_scored_at_full_size_against_the_plane_in_view(viewer, open_dock, shows):
    mask, reference = field()
    stack = da.from_array(np.stack([mask, reference]))
    viewer.add_labels([stack, stack[:, ::2, ::2]], name="mask", multiscale=True)
    viewer.add_labels(reference, name="reference")
    dock = open_dock(MetricsDock)
    for plane, expected in enumerate((mask, reference)):
        viewer.dims.set_point(0, plane)
        shows(dock, expected, reference)
    assert "3 of 3 reference cells are identical" in dock.notes.value


def test_choices_survive_renaming_and_a_new_result_takes_over(scored, viewer, shows):
    dock, mask, reference = scored()
    mask.name, reference.name = "<b>one", "two"
    assert (dock.mask.value, dock.reference.value) == (mask, reference)
    newer = viewer.add_labels(reference.data.copy(), name="new", metadata={RECIPE_KEY: None})
    shows(dock, newer.data, reference.data)
    dock.mask.value = mask
    viewer.add_labels(reference.data.copy(), name="newest", metadata={RECIPE_KEY: None})
    assert dock.mask.value is mask


def test_closed_docks_do_no_work_and_leave_nothing_behind(
    scored, viewer, open_dock, shows, qtbot, monkeypatch
):
    dock, mask, reference = scored()
    callbacks = len(viewer.mouse_drag_callbacks)
    for _ in range(3):
        dock.selection.go_to(0)
        viewer.window.remove_dock_widget(dock.native.parent())
        assert (len(viewer.layers), len(viewer.mouse_drag_callbacks)) == (3, callbacks - 1)
        dock = open_dock(MetricsDock)
        shows(dock, mask.data, reference.data)
    viewer.layers.remove(reference)
    assert dock.evaluation is None
    viewer.window.remove_dock_widget(dock.native.parent())
    counted = []
    monkeypatch.setattr("cellgauge.metrics.overlap._count", lambda *given: counted.append(given))
    viewer.add_layer(reference)
    mask.paint((20, 20), 3)
    qtbot.wait(1200)
    assert not counted


def test_it_fits_a_small_screen_without_scrolling(scored, viewer, qtbot):
    dock, *_ = scored()
    viewer.window.resize(1366, 700)
    qtbot.wait(100)
    assert dock.native.width() <= 380
    assert dock.native.findChild(QScrollArea).verticalScrollBar().maximum() == 0
    assert dock.panel.canvas.height() >= 200


def test_the_bias_is_said_and_follows_edits(scored, qtbot):
    dock, mask, reference = scored()
    qtbot.waitUntil(lambda: "intensities" in dock.bias.value)
    image = dock.tabs.image.value.data
    mask.data = grown = move_outlines(reference.data, 2)
    sentence = bias_sentence(cg.evaluate(grown, reference.data, image=image).bias)
    qtbot.waitUntil(lambda: dock.bias.value == sentence)
    dock.choices.partial.value = True
    qtbot.waitUntil(lambda: dock.bias.value == "")


def test_trails_lead_from_where_cells_were_before_learning(scored, qtbot):
    dock, mask, reference = scored()
    before = np.array(mask.data)
    image = cg.Image(dock.tabs.image.value.data, "YX")
    taught = ((Example("", image, cg.Reference(before)).fingerprint, (0, 0, 42, 80)),)
    recipe = cg.Recipe.create(model=replace(default_model(), learnt_from=taught))
    mask.metadata.update({BEFORE_KEY: before, RECIPE_KEY: recipe})
    mask.data = np.array(reference.data)
    starts = cg.evaluate(before, reference.data).cells[["tet", "tee"]].values.tolist()
    qtbot.waitUntil(lambda: dock.panel.canvas.origins.get_xydata().tolist() == starts)
    assert dock.panel.canvas.trails.get_xydata()[1::3].tolist() == [[1, 1]] * 3
    assert "before learning" in dock.notes.value
    assert "learnt from 2 of these cells" in dock.notes.value
