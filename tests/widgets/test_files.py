import gzip
import zipfile

import numpy as np
import pytest
from npe2 import PluginManager
from roifile import ROI_TYPE, ImagejRoi, roiwrite

import cellgauge as cg
from cellgauge.core.reference import Origin
from cellgauge.widgets.common.layers import reference_of
from cellgauge.widgets.files import labels_reader

PLUGIN = "napari-cellgauge"


@pytest.fixture(autouse=True)
def _plugin(viewer):
    """The viewer fixture hides installed plugins."""
    if PLUGIN not in PluginManager.instance():
        PluginManager.instance().register(PLUGIN)


def test_ordinary_files_stay_with_other_readers(tmp_path):
    for name in ("cells.tif", "cells.png", "mask.tiff"):
        readers = PluginManager.instance().iter_compatible_readers(str(tmp_path / name))
        assert PLUGIN not in [reader.plugin_name for reader in readers]
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("a.txt", "")
    assert labels_reader(str(tmp_path / "photos.zip")) is None


def test_dropped_rois_sit_on_the_image(viewer, tmp_path):
    image = viewer.add_image(
        np.zeros((30, 40, 3), np.uint8), rgb=True, scale=(0.5, 0.25), translate=(10, 20)
    )
    roi = ImagejRoi(roitype=ROI_TYPE.RECT, top=1, left=2, bottom=4, right=6)
    roiwrite(tmp_path / "RoiSet.zip", [roi])
    (layer,) = viewer.open(tmp_path / "RoiSet.zip", plugin=None)
    assert (layer.data.shape, layer.data.sum()) == ((30, 40), 12)
    assert np.array_equal(layer.extent.world, image.extent.world)


@pytest.mark.parametrize("suffix", [".tif", ".png", ".zip", ".geojson"])
def test_opening_and_saving_keep_a_references_facts(viewer, tmp_path, suffix):
    ids = np.array([[0, 7, 7], [9, 0, 0]])
    saved = cg.Reference(ids, False, {7: Origin("traced")}, spacing=(0.5, 0.5), unit="µm")
    cg.write_labels(tmp_path / f"a_labels{suffix}", saved)
    (layer,) = viewer.open(tmp_path / f"a_labels{suffix}", plugin=PLUGIN)
    assert reference_of(layer).complete is False
    layer.save(str(tmp_path / f"b{suffix}"))
    again = cg.read_labels(tmp_path / f"b{suffix}")
    assert np.array_equal(again, ids)
    assert (again.complete, again.origins, again.spacing) == (False, saved.origins, (0.5, 0.5))
    assert again.unit == "\N{MICRO SIGN}m"


def test_file_save_keeps_a_reference_partial_by_default(viewer, tmp_path, monkeypatch):
    cg.write_labels(tmp_path / "a_labels.tif", cg.Reference(np.eye(4, dtype=int), complete=False))
    viewer.open(tmp_path / "a_labels.tif", plugin=PLUGIN)

    def accept(*_, filter, **__):
        return str(tmp_path / "b.tif"), filter.split(";;")[0]

    monkeypatch.setattr("qtpy.QtWidgets.QFileDialog.getSaveFileName", accept)
    viewer.window._qt_viewer._save_layers_dialog(selected=True)
    assert cg.read_labels(tmp_path / "b.tif").complete is False


def test_saving_all_layers_to_a_folder_keeps_a_reference_partial(viewer, tmp_path):
    cg.write_labels(tmp_path / "a_labels.tif", cg.Reference(np.eye(4, dtype=int), complete=False))
    viewer.add_image(np.eye(4))
    viewer.open(tmp_path / "a_labels.tif", plugin=PLUGIN)
    viewer.layers.save(str(tmp_path / "all"))
    assert cg.read_labels(tmp_path / "all" / "a_labels.tif").complete is False


def test_dropped_qupath_exports_open_and_other_json_is_passed_over(viewer, tmp_path):
    cg.write_labels(tmp_path / "a.geojson", np.eye(4, dtype=int))
    (tmp_path / "a.geojson.gz").write_bytes(gzip.compress((tmp_path / "a.geojson").read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.geojson", "a.geojson")
    (tmp_path / "a.geojson").rename(tmp_path / "a.json")
    for name in ("a.geojson.gz", "a.zip", "a.json"):
        assert viewer.open(tmp_path / name, plugin=PLUGIN)[0].data.sum() == 4
    (tmp_path / "recipe.json").write_text("{}")
    assert labels_reader(str(tmp_path / "recipe.json")) is None
