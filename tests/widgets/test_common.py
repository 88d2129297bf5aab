from threading import Event

import numpy as np
import pytest

import cellgauge as cg
from cellgauge.core.errors import InputError
from cellgauge.core.progress import checkpoint
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.edits import EditWatcher, write_patch


class Bare(Dock):
    def __init__(self, napari_viewer):
        super().__init__(napari_viewer)
        self.image = self.layer_choice("Image", layers.image_layers, "")
        self.lay_out(self.image)


def until_cancelled(started):
    started.set()
    while True:
        checkpoint(0.5)
        Event().wait(0.001)


def test_the_latest_request_wins_and_cancel_delivers_nothing(open_dock, finish, qtbot):
    dock, results, started = open_dock(Bare), [], Event()
    dock.runner.submit(lambda: until_cancelled(started), results.append)
    dock.runner.submit(lambda: "stale", results.append)
    dock.runner.submit(lambda: iter("ab"), results.append)
    finish(dock)
    assert results == ["a", "b"]

    dock.runner.submit(lambda: until_cancelled(started), results.append, "Working")
    qtbot.waitUntil(lambda: dock.runner.cancel_button.visible)
    dock.runner.cancel_button.native.click()
    assert (dock.runner.busy, results) == (False, ["a", "b"])


def test_bad_input_becomes_a_sentence(open_dock, finish):
    def fail():
        raise InputError("<b>No</b>.")

    dock = open_dock(Bare)
    dock.runner.submit(fail, print)
    finish(dock)
    assert dock.runner.message.value == "<b>No</b>."


def test_choices_follow_the_viewer_until_the_dock_closes(viewer, open_dock):
    dock = open_dock(Bare)
    image = viewer.add_image(np.zeros((8, 8)))
    viewer.add_image(np.zeros((8, 8)), metadata={layers.OVERLAY_KEY: True})
    assert dock.image.choices == (image,)
    viewer.window.remove_dock_widget(dock.native)
    viewer.add_image(np.zeros((8, 8)))
    assert dock.closed
    assert dock.image.choices == (image,)


def test_a_choice_survives_renaming_and_reports_removal(viewer, open_dock):
    first, second = (viewer.add_image(np.zeros((8, 8))) for _ in range(2))
    dock, changes = open_dock(Bare), []
    dock.image.value = first
    dock.image.changed.connect(changes.append)
    first.name = "renamed"
    assert (dock.image.value, changes) == (first, [])
    viewer.layers.remove(first)
    assert changes == [second]


def test_labels_sit_on_a_transformed_image(viewer):
    affine = np.array([[1, 0.2, 3], [0, 1, 4], [0, 0, 1]])
    image = viewer.add_image(
        np.zeros((2, 16, 16)),
        scale=(1, 0.5, 0.25),
        translate=(0, 10, 20),
        rotate=30,
        shear=(0, 0, 0.3),
        affine=affine,
    )
    labels = layers.add_labels_on(viewer, image, np.zeros((16, 16), int), "mask")
    assert labels.data_to_world((3, 7)) == pytest.approx(image.data_to_world((0, 3, 7))[1:])


def test_geometry_comes_from_the_layer(viewer):
    stack = viewer.add_image(
        np.zeros((6, 8, 8)), axis_labels=("z", "y", "x"), scale=(2, 0.5, 0.5), units="µm"
    )
    image = layers.image_of(stack)
    assert (image.axes, image.spacing, image.unit) == ("ZYX", (2, 0.5, 0.5), "µm")
    viewer.dims.set_point(0, 8)
    assert layers.plane_index(viewer, stack) == (4,)


def test_a_file_gives_back_what_naparis_reader_dropped(viewer, tmp_path):
    labels = np.arange(6 * 8 * 8).reshape(6, 8, 8) % 3
    saved = cg.Reference(labels, complete=False, axes="ZYX", spacing=(2, 0.5, 0.5), unit="µm")
    cg.write_labels(tmp_path / "drawn.tif", saved)
    (layer,) = viewer.open(tmp_path / "drawn.tif", plugin="napari", layer_type="labels")
    found = layers.reference_of(layer)
    assert (found.complete, found.axes, found.spacing) == (False, "ZYX", (2, 0.5, 0.5))


def test_a_patch_widens_ids_is_seen_and_undoes_in_one_step(viewer, qtbot):
    layer = viewer.add_labels(np.full((8, 8), 255, np.uint8), visible=False)
    seen = []
    watcher = EditWatcher(lambda: seen.append(layer.data.max()))
    watcher.watch(layer)
    write_patch(layer, (slice(2, 4), slice(0, 2)), np.array([[256, 255], [0, 700]]))
    qtbot.waitUntil(lambda: 700 in seen)
    watcher.watch()
    assert layer.data[2:4, :2].tolist() == [[256, 255], [0, 700]]
    layer.undo()
    assert (layer.data == 255).all()
