import dask.array as da
import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtGui import QWheelEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication
from scipy import ndimage as ndi

from cellgauge.core.reference import Origin
from cellgauge.widgets.common.layers import reference_of
from cellgauge.widgets.metrics.dock import MetricsDock
from tests.fields import NINE, discs, photograph, same_partition

IMAGE = photograph(NINE)
PAIR = discs(NINE.shape, [(75, 70), (75, 90)], 12)
CLUMP = ((PAIR > 0) * 1 + discs(NINE.shape, [(25, 30)], 12) * 2).astype(np.int32)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def origins(layer):
    known = reference_of(layer).origins
    return {int(i): known.get(i, Origin()) for i in np.unique(layer.data) if i}


@pytest.fixture
def drawing(viewer, ready):
    viewer.add_image(IMAGE)
    dock = ready()
    dock.start_empty()
    return dock, dock.reference.value


@pytest.fixture
def correcting(viewer, ready):
    viewer.add_image(photograph(CLUMP))
    layer = viewer.add_labels(CLUMP.copy(), name="reference")
    return ready(), layer


def test_outline_previews_commits_and_undoes(drawing, hand):
    dock, layer = drawing
    hand.move((70, 85))
    assert not layer.data.any()
    starts = dock.guides.lines["preview"][:, 0]
    assert np.hypot(*(starts - (75, 80)).T) == pytest.approx(np.full(len(starts), 12), abs=1.5)
    hand.click((70, 85), (25, 30))
    assert iou(layer.data == 1, NINE == 5) > 0.9
    assert origins(layer) == dict.fromkeys((1, 2), Origin("outlined"))
    assert reference_of(layer).complete is False
    hand.undo()
    assert list(origins(layer)) == [1]
    hand.click((125, 30), (75, 80))
    assert list(origins(layer)) == [1, 3]
    assert "already drawn" in dock.runner.message.value


def test_dragging_and_the_wheel_adjust_an_outline_and_space_pans(drawing, hand, viewer):
    _, layer = drawing
    camera = viewer.scene.camera
    view = camera.center, camera.zoom
    hand.click((25, 30))
    hand.drag((75, 30), (75, 35), (75, 42))
    hand.drag((75, 130), (75, 125), (75, 118))
    hand.move((125, 80))
    at = hand.on_screen((125, 80))
    turn = QPoint(), QPoint(0, 480), Qt.MouseButton.NoButton, Qt.KeyboardModifier.ShiftModifier
    QApplication.sendEvent(
        hand.canvas, QWheelEvent(at, at, *turn, Qt.ScrollPhase.NoScrollPhase, False)
    )
    hand.click((125, 80))
    plain, loose, tight, wheeled = np.bincount(layer.data.ravel())[1:]
    assert tight < 0.8 * plain < 1.2 * plain < min(loose, wheeled)
    assert (camera.center, camera.zoom) == view

    QTest.keyPress(hand.canvas, Qt.Key.Key_Space)
    hand.drag((25, 80), (25, 90), (25, 100))
    QTest.keyRelease(hand.canvas, Qt.Key.Key_Space)
    assert camera.center != view[0]
    assert layer.data.max() == 4


def test_a_drag_counts_to_its_end_though_napari_drops_the_last_move(drawing, hand):
    _, layer = drawing
    hand.click((25, 30))
    hand.press((75, 30))
    hand.move((75, 33), Qt.MouseButton.LeftButton)
    hand.release((75, 42))
    plain, loose = np.bincount(layer.data.ravel())[1:]
    assert loose > 1.2 * plain


def test_trace_closes_on_its_first_point_or_enter(drawing, hand):
    dock, layer = drawing
    hand.key("T")
    hand.click((63, 80), (75, 92), (100, 100))
    hand.right_click((100, 100))
    hand.move((87, 80))
    assert len(dock.guides.lines["preview"]) > 20
    hand.click((87, 80), (75, 68), (63, 80))
    hand.click((13, 30), (25, 42), (37, 30), (25, 18))
    hand.key("Return")
    assert iou(layer.data == 1, NINE == 5) > 0.85
    assert iou(layer.data == 2, NINE == 1) > 0.85
    assert origins(layer) == dict.fromkeys((1, 2), Origin("traced"))
    hand.click((113, 30))
    hand.key("Escape")
    assert dock.toolbox.tool.clicks == []
    hand.key("Escape")
    assert dock.toolbox.tool is None


def test_accepted_cells_keep_their_origin_through_cut_and_undo(viewer, ready, hand):
    viewer.add_image(photograph(CLUMP))
    viewer.add_labels(CLUMP * 300, name="otsu", visible=False)
    dock = ready()
    dock.start_empty()
    layer, copied = dock.reference.value, Origin("copied", "otsu")
    hand.click((25, 30))
    hand.key("A")
    hand.click((75, 70))
    assert np.array_equal(layer.data == 2, PAIR > 0)
    hand.key("C")
    hand.click((66, 80), (84, 80))
    assert origins(layer) == {1: Origin("outlined"), 2: copied, 3: copied}
    hand.undo()
    hand.undo()
    assert origins(layer) == {1: Origin("outlined")}
    hand.redo()
    hand.redo()
    assert origins(layer) == {1: Origin("outlined"), 2: copied, 3: copied}
    hand.key("J")
    hand.click((25, 30), (75, 70))
    assert set(origins(layer).values()) == {copied}


@pytest.mark.parametrize("clicks", [[(75, 70)], [(67, 80), (83, 80)]], ids=["one", "two"])
def test_cut_splits_a_clump_and_loses_nothing(correcting, hand, clicks):
    _, layer = correcting
    hand.key("C")
    hand.click(*clicks)
    assert np.array_equal(layer.data > 0, CLUMP > 0)
    for cell, centre in enumerate([(75, 70), (75, 90)], 1):
        assert iou(layer.data == layer.data[centre], cell == PAIR) > 0.9
    hand.undo()
    assert np.array_equal(layer.data, CLUMP)


def test_merge_undo_redo_and_delete(viewer, ready, hand):
    layer = viewer.add_labels(PAIR.copy(), name="reference")
    ready()
    hand.key("J")
    hand.click((75, 70), (75, 90))
    merged = layer.data.copy()
    assert set(merged[PAIR > 0]) == {1}
    hand.undo()
    assert np.array_equal(layer.data, PAIR)
    hand.redo()
    assert np.array_equal(layer.data, merged)
    hand.key("D")
    hand.click((75, 90))
    assert not layer.data.any()


def test_a_full_uint8_layer_gains_a_256th_cell(viewer, ready, hand):
    labels = np.zeros((60, 60), np.uint8)
    labels[:16, :16].flat = np.arange(256) % 255
    labels[25:55, 10:50] = 255
    layer = viewer.add_labels(labels.copy(), name="reference", visible=False)
    ready()
    hand.key("C")
    hand.click((25, 30), (54, 30))
    assert np.unique(layer.data).tolist() == list(range(257))
    hand.undo()
    assert np.array_equal(layer.data, labels)


def test_a_binary_mask_is_numbered_before_it_is_edited(viewer, ready, hand):
    layer = viewer.add_labels(((NINE > 0) * 255).astype(np.uint8), name="reference")
    dock = ready()
    hand.key("D")
    assert "9 cells" in dock.runner.message.value
    hand.click((75, 80))
    assert same_partition(layer.data, NINE * (NINE != 5))


def test_new_cell_brush_and_fill(drawing, hand):
    _, layer = drawing
    hand.click((25, 30))
    hand.key("N")
    hand.drag((60, 65), (60, 95), (90, 95), (90, 65), (60, 65))
    assert layer.data[60, 80] == 2
    assert layer.data[75, 80] == 0
    hand.key("I")
    hand.click((75, 80))
    assert (layer.data[61:90, 66:95] == 2).all()
    assert origins(layer)[2] == Origin("drawn")


def test_naparis_keys_still_work_and_its_brush_revives_no_id(drawing, hand, qtbot):
    dock, layer = drawing
    hand.click((25, 30), (25, 80))
    hand.undo()
    hand.key("M")
    hand.key("P")
    qtbot.waitUntil(lambda: dock.toolbox.tool is None)
    hand.drag((100, 100), (100, 110))
    assert origins(layer) == {1: Origin("outlined"), 3: Origin("drawn")}
    taken = {str(key) for key in type(layer).class_keymap | type(dock.viewer).class_keymap}
    assert {"M", "P"} <= taken
    assert not taken & set(dock.toolbox.keys)


def test_a_scaled_and_shifted_layer(viewer, ready, hand):
    viewer.add_image(IMAGE[:40, :60], scale=(0.5, 0.25), translate=(10, 20))
    dock = ready()
    dock.start_empty()
    layer = dock.reference.value
    assert np.array_equal(layer.extent.world, viewer.layers[0].extent.world)
    hand.click((10 + 25 * 0.5, 20 + 30 * 0.25))
    assert iou(layer.data == 1, NINE[:40, :60] == 1) > 0.9
    hand.key("T")
    hand.click((15, 25))
    assert dock.toolbox.tool.clicks == [(10, 20)]


@pytest.mark.parametrize("kind", ["stack", "pyramid", "channels", "rgb"])
def test_outline_reads_the_plane_in_view(viewer, ready, hand, kind):
    blank = photograph(0 * NINE)
    stack = np.stack([blank, IMAGE, blank, blank, blank])
    if kind == "rgb":
        viewer.add_image(np.dstack([0 * IMAGE, IMAGE // 8, 0 * IMAGE]).astype(np.uint8))
    elif kind == "pyramid":
        viewer.add_image([da.from_array(stack), da.from_array(stack[:, ::2, ::2])])
    else:
        viewer.add_image(stack if kind == "stack" else stack[:2])
    if kind != "rgb":
        viewer.dims.set_point(0, 1)
    dock = ready()
    dock.start_empty()
    hand.click((75, 80))
    data = dock.reference.value.data
    plane = data[1] if kind in ("stack", "pyramid") else data
    assert iou(plane == 1, NINE == 5) > 0.9
    assert data.sum() == plane.sum()


def test_lazy_labels_are_loaded_and_a_3d_view_is_refused(viewer, ready, hand):
    layer = viewer.add_labels(da.from_array(np.stack([NINE] * 3)), name="reference")
    dock = ready()
    hand.key("D")
    hand.click((75, 80))
    assert layer.data[:, 75, 80].tolist() == [0, 0, 0]
    viewer.dims.ndisplay = 3
    hand.key("R")
    assert "2D view" in dock.runner.message.value


STACKED = discs((32, 60, 80), [(9, 30, 28), (23, 30, 32), (16, 30, 62)], 9).astype(np.int32)


def test_each_tool_acts_on_the_whole_3d_cell_in_one_undo(viewer, ready, hand):
    axes = {"axis_labels": ("z", "y", "x")}
    viewer.add_image(photograph(STACKED), **axes)
    viewer.add_labels(STACKED.copy(), name="auto", **axes)
    layer = viewer.add_labels(STACKED * (STACKED < 3), name="reference", **axes)
    ready()

    def use(key, *points):
        before = layer.data.copy()
        hand.key(key)
        for plane, *point in points:
            viewer.dims.set_point(0, plane)
            hand.move(point)
            hand.click(point)
        after = layer.data.copy()
        hand.undo()
        assert np.array_equal(layer.data, before)
        hand.redo()
        return after

    assert same_partition(use("A", (12, 30, 62)), STACKED)
    assert len(np.unique(use("J", (9, 30, 28), (23, 30, 32))[STACKED > 0])) == 2
    parted = use("C", (9, 30, 28), (23, 30, 32))
    for cell, centre in ((1, (9, 30, 28)), (2, (23, 30, 32))):
        assert iou(parted == parted[centre], cell == STACKED) > 0.9
    assert np.array_equal(use("D", (16, 30, 62)), parted * (STACKED != 3))


def test_frames_and_an_unticked_stack_are_edited_plane_by_plane(viewer, ready, hand):
    frames = viewer.add_labels(np.stack([NINE] * 3), name="reference", axis_labels=("t", "y", "x"))
    dock = ready()
    assert not dock.whole_cells.visible
    hand.key("D")
    hand.click((75, 80))
    assert frames.data[:, 75, 80].tolist() == [5, 0, 5]
    dock.reference.value = stack = viewer.add_labels(np.stack([NINE] * 3))
    dock.whole_cells.value = False
    hand.key("D")
    hand.click((75, 80))
    assert stack.data[:, 75, 80].tolist() == [5, 0, 5]


def test_patches_lead_to_an_interval(viewer, ready, hand, qtbot):
    truth = ndi.label(np.tile(NINE, (3, 2)))[0]
    viewer.add_image(photograph(truth))
    viewer.add_labels(np.roll(truth, 2, axis=1) * (truth % 4 != 0), name="mask")
    dock = ready()
    dock.start_empty()
    layer, boxes = dock.reference.value, []
    dock.patches.random, dock.copy_mask.value = np.random.default_rng(0), False
    hand.key("R")
    for _ in range(3):
        boxes.append(box := dock.patches.current)
        for cell in np.unique(truth[box])[1:]:
            hand.click(np.argwhere(truth == cell).mean(axis=0))
        assert layer.data[box][truth[box] > 0].astype(bool).mean() > 0.9
        hand.key("K")
    assert reference_of(layer).complete == tuple(boxes)
    qtbot.waitUntil(lambda: "95% interval" in dock.patches.runner.message.value, timeout=60_000)

    viewer.reset_view()
    hand.key("W")
    hand.click((10, 20), (40, 60))
    assert reference_of(layer).complete[-1] == (slice(10, 41), slice(20, 61))
    hand.right_click((20, 30))
    dock.patches.partial.value = False
    assert (slice(0, 450), slice(0, 320)) in reference_of(layer).complete
    dock.patches.partial.value = True
    assert reference_of(layer).complete == tuple(boxes)


def test_closed_docks_leave_nothing_behind(viewer, ready, hand, qtbot):
    viewer.add_image(IMAGE)
    layer = viewer.add_labels(NINE.copy(), name="reference")
    before = list(layer.mouse_drag_callbacks), set(viewer.mouse_double_click_callbacks)
    for _ in range(3):
        dock = ready()
        hand.key("O")
        hand.move((50, 50))
        viewer.window.remove_dock_widget(dock.native)
    assert (list(layer.mouse_drag_callbacks), set(viewer.mouse_double_click_callbacks)) == before
    assert not viewer.keymap
    assert not layer.keymap
    assert len(viewer.layers) == 2
    hand.click((50, 50))
    assert np.array_equal(layer.data, NINE)

    dock = ready()
    hand.key("D")
    hand.move((75, 80))
    viewer.layers.clear()
    layer.paint((5, 5), 1)
    qtbot.wait(400)
    assert not viewer.layers
    assert "Open an image" in dock.guide.value


def test_the_metrics_dock_follows_each_action(viewer, ready, open_dock, hand, qtbot):
    viewer.add_image(IMAGE)
    viewer.add_labels(NINE.copy(), name="otsu")
    metrics, dock = open_dock(MetricsDock), ready()

    def copied_cells():
        return metrics.evaluation and metrics.evaluation.copied_from("otsu").tolist()

    dock.start_empty()
    hand.click((25, 30))
    qtbot.waitUntil(lambda: copied_cells() == [False], timeout=180_000)
    hand.key("A")
    hand.click((75, 80))
    qtbot.waitUntil(lambda: copied_cells() == [False, True])
    hand.undo()
    qtbot.waitUntil(lambda: copied_cells() == [False])
    assert dock.toolbox.tool.name == "Accept"
