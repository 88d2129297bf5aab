import numpy as np
import pytest
import tifffile
from npe2 import PluginManager

from cellgauge.widgets.common.layers import image_of
from cellgauge.widgets.common.tabs import find_dock
from tests.io.writers import write_czi

PLUGIN = "napari-cellgauge"
SCENES = np.random.default_rng(0).integers(0, 4096, (2, 3, 2, 4, 20, 30), np.uint16)


@pytest.fixture(autouse=True)
def _plugin(viewer):
    if PLUGIN not in PluginManager.instance():
        PluginManager.instance().register(PLUGIN)
    yield
    if (dock := find_dock(viewer, "Images")) is not None:
        viewer.window.remove_dock_widget(dock.native)
        dock.native.deleteLater()


@pytest.fixture
def two_scenes(viewer, tmp_path):
    write_czi(tmp_path / "a.czi", SCENES, ["DAPI", "GFP"], ["left", "right"])
    viewer.open(tmp_path / "a.czi", plugin=None)
    return find_dock(viewer, "Images")


def test_a_dropped_file_shows_its_first_scene_with_channels_and_scale(viewer, two_scenes):
    assert [layer.name for layer in viewer.layers] == ["a_left DAPI", "a_left GFP"]
    gfp = viewer.layers[1]
    assert np.array_equal(gfp.data, SCENES[0, :, 1])
    assert gfp.scale.tolist() == [1, 2, 0.5, 0.5]
    image = image_of(gfp)
    assert (image.axes, image.spacing, image.unit) == ("TZYX", (2, 0.5, 0.5), "µm")


def test_another_scene_replaces_the_first(viewer, two_scenes, finish):
    two_scenes.images.setCurrentRow(1)
    finish(two_scenes)
    assert [layer.name for layer in viewer.layers] == ["a_right DAPI", "a_right GFP"]
    assert np.array_equal(viewer.layers[0].data, SCENES[1, :, 0])


def test_labels_and_their_image_are_hidden_but_never_removed(viewer, two_scenes, finish):
    viewer.add_labels(np.ones((20, 30), int), name="drawn")
    two_scenes.images.setCurrentRow(1)
    finish(two_scenes)
    hidden = [layer.name for layer in viewer.layers if not layer.visible]
    assert hidden == ["a_left DAPI", "a_left GFP", "drawn"]


def test_a_dropped_plate_has_its_files_as_channels_which_can_be_named(viewer, tmp_path, finish):
    for well, planes in zip(("A01", "A02"), SCENES[:, 0, :, 0], strict=True):
        for number, plane in enumerate(planes, 1):
            tifffile.imwrite(tmp_path / f"{well}_w{number}.tif", plane)
    viewer.open(tmp_path, plugin=PLUGIN)
    assert [layer.name for layer in viewer.layers] == ["A01 w1", "A01 w2"]
    dock = find_dock(viewer, "Images")
    dock.channel_files.value = "DAPI=w2, actin=w1"
    dock.channel_files.native.editingFinished.emit()
    finish(dock)
    assert [layer.name for layer in viewer.layers] == ["A01 DAPI", "A01 actin"]
    assert np.array_equal(viewer.layers[0].data, SCENES[0, 0, 1, 0])


def test_an_unknown_z_step_stays_unknown(viewer, tmp_path):
    sizes = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    tifffile.imwrite(
        tmp_path / "a.ome.tif", SCENES[0, 0, 0], photometric="minisblack", metadata=sizes
    )
    (layer,) = viewer.open(tmp_path / "a.ome.tif", plugin=PLUGIN)
    assert (image_of(layer).spacing, image_of(layer).z_step) == ((0.5, 0.5), None)
