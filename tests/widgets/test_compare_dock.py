from dataclasses import replace
from threading import Event

import dask.array as da
import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from skimage.segmentation import expand_labels

import cellgauge as cg
from benchmarks.labs import redrawn
from cellgauge.core.progress import checkpoint
from cellgauge.methods.registry import METHODS
from cellgauge.widgets.compare import compared_image, lineup
from cellgauge.widgets.compare.display import Plot, View
from cellgauge.widgets.compare.dock import CompareDock
from cellgauge.widgets.compare.panels import backdrop
from cellgauge.widgets.segment.dock import SegmentDock
from tests.fields import NINE, discs, photograph

IMAGE, LOOSE = photograph(NINE), expand_labels(NINE, 2)
TWO = ["otsu", "kmeans"]


@pytest.fixture
def dock(open_dock, finish, monkeypatch):
    monkeypatch.setattr(lineup, "method_names", lambda baselines: TWO)
    dock = open_dock(CompareDock)
    finish(dock)
    return dock


@pytest.fixture
def try_all(dock, viewer, finish):
    def run(reference=LOOSE, image=IMAGE, **placement):
        viewer.add_image(image, name="cells", **placement)
        if reference is not None:
            viewer.add_labels(reference.copy(), name="reference", **placement)
        dock.try_button.native.click()
        finish(dock)

    return run


def errors(dock):
    return {row.name: row.match_error for row in dock.display.snapshot.comparison.standings.rows}


def visible(viewer):
    return [layer.name for layer in viewer.layers if layer.visible]


def click_point(qtbot, canvas, axes, point):
    canvas.draw()
    x, y = axes.transData.transform(point) / canvas.device_pixel_ratio
    qtbot.mouseClick(
        canvas, Qt.MouseButton.LeftButton, pos=QPoint(round(x), round(canvas.height() - y))
    )


def test_it_ranks_as_the_call_does_and_follows_the_drawing(
    dock, viewer, try_all, qtbot, monkeypatch
):
    assert "Open an image" in dock.notes.value and not dock.try_button.enabled
    try_all()
    expected = cg.compare(IMAGE, LOOSE, methods=TWO)
    assert errors(dock) == dict(zip(expected.table.name, expected.table.match_error, strict=True))
    assert dock.headline.value == expected.verdict
    monkeypatch.setattr(cg.Recipe, "apply", None)  # Scoring again must not segment again.
    viewer.layers["reference"].data = expand_labels(NINE, 3)
    fresh = 1 - (NINE > 0).sum() / (expand_labels(NINE, 3) > 0).sum()
    qtbot.waitUntil(lambda: errors(dock)["otsu"] == pytest.approx(fresh), timeout=30_000)


def test_a_point_leads_to_its_cell_and_leaving_restores_the_view(dock, viewer, try_all, qtbot):
    reference = np.where(expand_labels(NINE * (NINE == 3), 5), 3, NINE)
    viewer.add_points(name="hidden", visible=False)
    try_all(reference, scale=(0.5, 0.25), translate=(10, 20))
    dock.display.view.value = View.OWN
    camera = viewer.scene.camera
    camera.center, camera.zoom = (30, 40), 7
    dock.display.view.value = View.SIDE_BY_SIDE
    assert visible(viewer) == ["▸ otsu", "▸ kmeans"] and viewer.canvas.grid.enabled
    dock.display.plot.value = Plot.MULTIPLES
    scatter = dock.display.canvas.plot.scatters[1]
    click_point(qtbot, dock.display.canvas, scatter.axes, scatter.series[0].points[2])
    assert camera.center[-2:] == pytest.approx((10 + 25 * 0.5, 20 + 130 * 0.25))
    assert viewer.layers["▸ otsu"].world_to_data(camera.center[-2:]) == pytest.approx((25, 130))
    assert dock.runner.message.value.startswith("Cell 3:")
    dock.display.view.value = View.OWN
    assert [layer.name for layer in viewer.layers] == ["hidden", "cells", "reference"]
    assert visible(viewer) == ["cells", "reference"] and not viewer.canvas.grid.enabled
    assert (camera.center[-2:], camera.zoom) == ((30, 40), 7)
    assert viewer.layers.selection.active.name == "reference"


def test_without_a_reference_it_shows_the_disagreement_and_later_ranks(
    dock, viewer, try_all, finish, qtbot
):
    try_all(None)
    assert visible(viewer) == ["▸ otsu", "▸ kmeans", "▸ where 2 disagree"]
    assert not dock.tune_button.enabled
    viewer.add_labels(LOOSE * (LOOSE <= 3), name="Labels")
    qtbot.waitUntil(lambda: visible(viewer) == ["cells", "Labels"], timeout=30_000)
    finish(dock)
    assert dock.choices.partial.value
    assert errors(dock)["otsu"] == pytest.approx(1 - (NINE > 0).sum() / (LOOSE > 0).sum())
    dock.choices.partial.value = False
    finish(dock)
    assert errors(dock)["otsu"] > 6 / 9


def test_any_layer_joins_and_a_misfit_is_a_row_with_its_reason(dock, viewer, try_all, finish):
    try_all()
    for name, labels in (("otsu", expand_labels(NINE, 1.5)), ("small", NINE[:50])):
        dock.lineup.toggle_mask(viewer.add_labels(labels, name=name))
        finish(dock)
    table = dock.display.table
    assert table.item(0, 0).text() == "otsu (layer)" and not dock.use_button.enabled
    assert "same shape" in table.item(table.rowCount() - 1, 1).text()


def test_a_tuned_recipe_shows_its_held_out_score_and_goes_to_segment(
    dock, viewer, try_all, finish, open_dock
):
    try_all()
    dock.tune_button.native.click()
    finish(dock)
    expected = cg.tune(IMAGE, LOOSE, methods=TWO)
    assert errors(dock)["tuned"] == pytest.approx(expected.report.held_out_error)
    segment = open_dock(SegmentDock)
    dock.use_button.native.click()
    finish(segment)
    assert segment.recipe == expected
    assert np.array_equal(viewer.layers[-1].data, expected.run(IMAGE))
    assert len(viewer.layers) == 3


def test_dragging_along_the_threshold_path_moves_the_mask(dock, viewer, try_all, finish, qtbot):
    try_all()
    dock.display.plot.value = Plot.PATH
    finish(dock)
    path, canvas = dock.display.sweep.path, dock.display.canvas
    before = viewer.layers["▸ threshold"].data
    click_point(qtbot, canvas, canvas.figure.axes[0], (path.tet[-1], path.tee[-1]))
    assert dock.display.chosen[1].settings["method.level"] > np.median(IMAGE[NINE > 0])
    assert not np.array_equal(viewer.layers["▸ threshold"].data, before)


@pytest.fixture
def stall(monkeypatch):
    """Make k-means run until it is cancelled."""
    started, run = Event(), METHODS["kmeans"].run

    def endless(plane, settings):
        while plane.pixels.shape == IMAGE.shape:
            started.set()
            checkpoint()
            Event().wait(0.01)
        return run(plane, settings)

    def begin():
        monkeypatch.setitem(METHODS, "kmeans", replace(METHODS["kmeans"], run=endless))
        return started

    return begin


def test_quick_results_arrive_first_and_survive_cancel(dock, viewer, qtbot, stall):
    stall()
    viewer.add_image(IMAGE)
    viewer.add_labels(LOOSE.copy(), name="reference")
    dock.try_button.native.click()
    qtbot.waitUntil(lambda: dock.display.table.rowCount() == 1, timeout=30_000)
    dock.runner.cancel()
    viewer.layers["reference"].data = NINE
    qtbot.waitUntil(lambda: errors(dock) == {"otsu": 0} and not dock.runner.busy, timeout=30_000)


def test_cancelling_the_tuner_keeps_the_best_so_far(dock, try_all, finish, qtbot, stall):
    try_all(redrawn(NINE, -0.1))
    started = stall()
    dock.tune_button.native.click()
    qtbot.waitUntil(started.is_set, timeout=30_000)
    dock.runner.cancel()
    finish(dock)
    assert "Stopped early" in dock.runner.message.value
    assert errors(dock)["tuned"] < errors(dock)["otsu"] / 2


def test_the_frame_in_view_or_all_drawn_frames_of_a_lazy_series(dock, viewer, finish):
    viewer.add_image(da.stack([IMAGE] * 5), name="cells", contrast_limits=(0, 2000))
    viewer.add_labels(np.stack([0 * NINE, NINE, 0 * NINE, LOOSE, 0 * NINE]), name="reference")
    viewer.dims.set_current_step(0, 1)
    dock.try_button.native.click()
    finish(dock)
    assert errors(dock)["otsu"] == 0
    dock.choices.scope.value = "T"
    dock.try_button.native.click()
    finish(dock)
    assert "18 cells in 2 images" in dock.headline.value
    dock.display.go_to(12)
    assert viewer.dims.current_step[0] == 3


def test_on_a_slide_only_the_view_is_compared(dock, viewer, try_all, monkeypatch):
    monkeypatch.setattr(compared_image, "MAX_UNTILED_PIXELS", 100)
    monkeypatch.setattr(
        compared_image, "visible_region", lambda layer: (slice(50, 150), slice(55, 160))
    )
    try_all(NINE, scale=(2, 3), rotate=30)
    assert "on 4 cells" in dock.headline.value and "very large" in dock.notes.value
    corner = viewer.layers["cells"].data_to_world((50, 55))
    assert viewer.layers["▸ otsu"].data_to_world((0, 0)) == pytest.approx(corner)


def test_another_tab_gets_the_users_layers_back(dock, viewer, try_all, open_dock, qtbot):
    segment = open_dock(SegmentDock)
    dock.native.parent().raise_()
    qtbot.wait(50)
    try_all()
    assert set(visible(viewer)) == {"▸ otsu", "▸ kmeans"}
    segment.native.parent().raise_()
    qtbot.waitUntil(lambda: visible(viewer) == ["cells", "reference"], timeout=30_000)


def test_closing_the_dock_or_removing_the_image_gives_the_viewer_back(
    dock, viewer, try_all, finish, qtbot
):
    try_all()
    viewer.layers.remove("cells")
    qtbot.waitUntil(lambda: visible(viewer) == ["reference"], timeout=30_000)
    assert dock.display.snapshot is None
    try_all(None)
    viewer.window.remove_dock_widget(dock.native.parent())
    assert visible(viewer) == ["reference", "cells"]
    viewer.layers["reference"].paint((5, 5), 30)
    qtbot.wait(50)
    assert not dock.runner.busy


def test_a_z_stack_is_compared_in_3d_in_the_channel_in_view(dock, viewer, finish):
    balls = discs((20, 70, 70), [(6, 18, 18), (13, 50, 50)], 6)
    viewer.add_image(np.stack([0 * balls, photograph(balls)]), axis_labels=list("czyx"))
    viewer.add_labels(balls, name="reference")
    dock.choices.channel.value = 1
    dock.choices.scope.value = ".Z"
    dock.try_button.native.click()
    finish(dock)
    expected = cg.compare(photograph(balls), balls, axes="ZYX", methods=TWO)
    assert dock.headline.value == expected.verdict
    dock.display.go_to(1)
    assert viewer.dims.current_step[:2] == (1, 13)
    assert viewer.layers["▸ otsu"].data[50, 50].min() > 100


def test_a_method_has_one_row_and_keeps_its_colour(dock, viewer, try_all, finish):
    try_all(expand_labels(NINE, 1))
    table = dock.display.table
    assert table.rowCount() == 2
    colours = {style.name: style.colour for style in table.shown}
    table.choose(["kmeans"], None)
    assert table.shown[0].colour == colours["kmeans"] != colours["otsu"]


def test_all_open_images_with_a_reference_are_compared_and_reported(dock, viewer, finish, tmp_path):
    images = {"well 1": IMAGE, "well 10": photograph(NINE, 1), "well 2": photograph(NINE[:100], 2)}
    references = [LOOSE, NINE, LOOSE[:100]]
    for (name, image), reference in zip(images.items(), references, strict=True):
        viewer.add_image(image, name=name)
        viewer.add_labels(reference.copy(), name=f"{name}_mask")
    viewer.add_labels(NINE, name="well 1_cp_masks")
    viewer.add_image(IMAGE, name="undrawn")
    dock.image.value = viewer.layers["well 1"]
    dock.try_button.native.click()
    finish(dock)
    expected = cg.compare(list(images.values()), references, methods=TWO)
    assert dock.headline.value == expected.verdict and "3 images" in expected.verdict
    dock.display.go_to(20)
    assert (dock.image.value.name, dock.reference.value.name) == ("well 2", "well 2_mask")
    assert viewer.layers["▸ otsu"].data.shape[:2] == (100, 160)
    dock.ask_folder = lambda title: tmp_path
    for folder in ("comparison", "comparison 2"):
        dock.save_button.native.click()
        finish(dock)
        assert (tmp_path / folder / "methods.txt").read_text().strip() == expected.methods_paragraph
    dock.choices.every_image.value = False
    finish(dock)
    assert "on 6 cells)" in dock.headline.value


def test_disputed_objects_are_answered_with_a_key_each(dock, viewer, finish, qtbot, monkeypatch):
    specks = discs(NINE.shape, [(r, c) for r in (50, 100) for c in (15, 55, 105, 145)], 7) > 0
    for name, mask in (("otsu", (LOOSE > 0) | specks), ("kmeans", expand_labels(NINE, 1.5) > 0)):
        found = replace(METHODS[name], run=lambda plane, settings, mask=mask: mask)
        monkeypatch.setitem(METHODS, name, found)
    monkeypatch.setattr("cellgauge.study.comparison.attempts._warm_up", lambda recipe: None)
    viewer.add_image(IMAGE, name="cells")
    viewer.add_labels(LOOSE * (LOOSE <= 6), name="reference")
    dock.choices.partial.value = True
    dock.try_button.native.click()
    finish(dock)
    assert "disagree on 8 undrawn objects" in dock.headline.value
    assert not dock.use_button.enabled and not dock.tune_button.enabled
    window = viewer.window._qt_window
    with qtbot.waitActive(window):
        window.activateWindow()
    for _ in range(8):
        if dock.display.snapshot.comparison.best is None:
            assert specks[tuple(np.rint(viewer.scene.camera.center[-2:]).astype(int))]
            qtbot.keyClick(window, Qt.Key.Key_N)
            qtbot.wait(200)
    finish(dock)
    assert 0 < len(dock.questions.answers) < 8
    assert dock.use_button.text == "Use this: kmeans" and not dock.questions.widget.visible


def test_the_recipe_in_the_segment_dock_competes(dock, viewer, try_all, open_dock, qtbot):
    open_dock(SegmentDock).recipe = cg.Recipe.create("otsu", edge=0.0875)
    dock.native.parent().raise_()
    qtbot.wait(50)
    try_all()
    assert dock.use_button.text == "Use this: yours"


def test_dim_cells_show_beside_a_bright_one(viewer):
    image = photograph(NINE, signal=300) + 6000 * (NINE == 1)
    grey = backdrop(image, viewer.add_image(image), NINE > 0)[..., 0]
    assert np.median(grey[NINE == 5]) > 70 and np.median(grey[NINE == 0]) < 35


def test_a_grey_picture_saved_as_rgb_needs_no_question(dock, try_all):
    try_all(NINE, np.stack([(IMAGE // 8).astype(np.uint8)] * 3, axis=-1))
    assert errors(dock)["otsu"] == 0
