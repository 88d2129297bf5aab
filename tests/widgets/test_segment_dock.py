from dataclasses import replace
from threading import Event

import dask.array as da
import numpy as np
import pytest
import tifffile
from napari.layers import _layer_actions

import cellgauge as cg
from cellgauge.core.progress import checkpoint
from cellgauge.methods.registry import METHODS
from cellgauge.widgets.common import scope
from cellgauge.widgets.common.layers import NUCLEI_KEY, image_of, reference_of
from cellgauge.widgets.segment.dock import SegmentDock
from tests.fields import NINE, discs, photograph, same_partition

IMAGE = photograph(NINE)
FIVE = photograph(NINE % 2)


@pytest.fixture
def dock(open_dock, finish):
    dock = open_dock(SegmentDock)
    finish(dock)
    return dock


@pytest.fixture
def press(dock, finish):
    def press_(button=dock.segment_button):
        button.native.click()
        finish(dock)
        return dock.viewer.layers[-1]

    return press_


def names(viewer):
    return [layer.name for layer in viewer.layers]


def choose(dock, text):
    dock.scope.native.setCurrentText(text)
    assert dock.scope.current_choice == text


def test_one_press_puts_labels_on_the_image(viewer, dock, press):
    assert "Open an image" in dock.runner.message.value
    viewer.add_image(IMAGE, scale=(0.5, 0.25), translate=(10, 20))
    layer = press()
    assert layer.name == "auto"
    assert np.array_equal(layer.data, cg.segment(IMAGE))
    assert tuple(layer.world_to_data((15, 25))) == (10, 20)
    assert "Found 9 cells" in dock.runner.message.value


def test_every_method_has_a_form_with_tooltips(dock):
    for name in METHODS:
        dock.form.method.value = name
        assert dock.recipe == cg.Recipe.create(name)
        for setting, spec in dock.recipe.specs.items():
            field = dock.form.fields[setting]
            assert spec.help in field.tooltip
            assert field.value == ("" if spec.default is None else pytest.approx(spec.default))


def test_preview_reuses_its_layer_but_never_an_edited_one(viewer, dock, press, finish, qtbot):
    viewer.add_image(IMAGE, name="cells")
    layer = press()
    area = np.count_nonzero(layer.data)
    dock.form.fields["edge"].value = 0.1
    qtbot.waitUntil(lambda: np.count_nonzero(layer.data) > area)
    assert names(viewer) == ["cells", "auto"]

    layer.paint((50, 50), 99)
    edited = layer.data.copy()
    assert press() is not layer
    assert np.array_equal(layer.data, edited)

    for method in ("otsu", "isodata"):
        dock.form.method.value = method
        qtbot.waitUntil(lambda method=method: method in names(viewer))
    assert names(viewer) == ["cells", "auto", "auto [1]", "isodata"]


def test_cancel_adds_no_layer(viewer, dock, qtbot, monkeypatch):
    def endless(plane, settings, model):
        while not Event().wait(0.001):
            checkpoint()

    monkeypatch.setitem(METHODS, "auto", replace(METHODS["auto"], run=endless))
    viewer.add_image(IMAGE, name="cells")
    dock.segment_button.native.click()
    dock.form.fields["edge"].value = 0.1
    qtbot.waitUntil(lambda: dock.runner.cancel_button.visible)
    dock.runner.cancel_button.native.click()
    qtbot.wait(100)
    assert (names(viewer), dock.runner.busy) == (["cells"], False)


def test_segmenting_survives_labels_that_redraw_meanwhile(viewer, dock, qtbot):
    image = np.tile(IMAGE, (6, 6))
    viewer.add_image(image)
    other = viewer.add_labels(np.tile(NINE, (6, 6)).astype(np.int32))
    dock.form.method.value = "llbwip"
    dock.segment()
    qtbot.waitUntil(lambda: other.refresh() or not dock.runner.busy, timeout=180_000)
    assert viewer.layers["llbwip"].data.max() == 9 * 36


def test_a_bad_setting_is_one_sentence_and_changes_nothing(viewer, dock, press):
    viewer.add_image(IMAGE, name="cells")
    dock.form.fields["diameter"].value = "-4"
    press()
    assert dock.runner.message.value == "diameter must be a number from 2 to 2000 px, not '-4'."
    assert names(viewer) == ["cells"]


def test_channels_are_picked_not_guessed(viewer, dock, press):
    rgb = viewer.add_image(np.dstack([IMAGE, FIVE, FIVE]), rgb=True)
    assert press() is rgb
    assert "0 (red), 1 (green)" in dock.runner.message.value
    dock.channel.value = 1
    assert press().data.max() == 5

    viewer.layers.clear()
    viewer.add_image(np.stack([FIVE, IMAGE]))
    dock.channel.value = 1
    assert viewer.dims.point[0] == 1
    assert np.array_equal(press().data, cg.segment(IMAGE))


def test_a_stack_goes_by_the_plane_in_view_or_whole(viewer, dock, press):
    frames = np.stack([FIVE] * 5 + [IMAGE])
    viewer.add_image(frames, axis_labels=("t", "y", "x"))
    viewer.dims.set_point(0, 5)
    layer = press()
    viewer.dims.set_point(0, 1)
    assert press() is layer
    assert layer.data.max(axis=(1, 2)).tolist() == [0, 5, 0, 0, 0, 9]
    choose(dock, "All frames")
    assert np.array_equal(press().data, cg.segment(frames, axes="TYX"))


def test_a_z_stack_with_channels_gives_3d_cells_on_its_channel(viewer, dock, press):
    balls = discs((30, 64, 64), [(14, 18, 18), (15, 44, 44)], 11)
    viewer.add_image(np.stack([photograph(0 * balls), photograph(balls)], axis=1))
    dock.channel.value = 1
    choose(dock, "Whole z stack")
    labels = press().data
    assert not labels[:, 0].any()
    assert cg.evaluate(labels[:, 1], balls).summary.f1 == 1


def test_a_lazy_pyramid_is_segmented_at_full_size(viewer, dock, press):
    viewer.add_image([da.from_array(IMAGE), da.from_array(IMAGE[::2, ::2])], multiscale=True)
    assert np.array_equal(press().data, cg.segment(IMAGE))


def test_a_large_image_previews_only_the_view(viewer, dock, qtbot, monkeypatch):
    monkeypatch.setattr(scope, "PREVIEW_PIXELS", 200**2)
    image = viewer.add_image(np.tile(IMAGE, (4, 4)), scale=(2, 2), translate=(5, 7))
    dock.form.method.value = "otsu"
    qtbot.waitUntil(lambda: "preview" in names(viewer), timeout=60_000)
    preview = viewer.layers["preview"]
    top, left = np.rint(image.world_to_data(preview.data_to_world((0, 0)))).astype(int)
    rows, columns = preview.data.shape
    assert rows * columns < 205**2
    whole = cg.segment(image.data, "otsu")
    assert same_partition(preview.data, whole[top : top + rows, left : left + columns])


def test_split_works_on_any_labels_layer(viewer, dock, press):
    pair = discs((64, 64), [(32, 22), (32, 42)], 12)
    viewer.add_image(photograph(pair))
    clump = viewer.add_labels((pair > 0).astype(np.uint8), name="theirs")
    result = press(dock.splitting.button)
    assert (result.name, result.data.max(), clump.data.max()) == ("theirs split", 2, 1)


def test_split_takes_the_channel_in_view_of_a_hyperstack(viewer, dock, press):
    pair = discs((64, 64), [(32, 22), (32, 42)], 12)
    planes = np.tile(photograph(pair), (5, 2, 1, 1))
    viewer.add_image(planes, axis_labels=("time", "channel", "y", "x"))
    clumps = np.zeros(planes.shape, np.uint8)
    clumps[:, 0] = pair > 0
    viewer.add_labels(clumps)
    dock.channel.value = 0
    result = press(dock.splitting.button)
    assert result.data.max(axis=(2, 3)).tolist() == [[2, 0]] * 5


def test_a_saved_recipe_is_the_one_on_show(viewer, dock, press, tmp_path):
    viewer.add_image(IMAGE)
    dock.recipe = cg.Recipe.create("kmeans", k=3, edge=0.012345)
    layer = press()
    dock.recipes.save(tmp_path / "r.json")
    saved = cg.Recipe.load(tmp_path / "r.json")
    assert saved.common.diameter is None
    assert saved.common.edge == 0.012345
    dock.recipe = cg.Recipe.create()
    dock.recipes.load(tmp_path / "r.json")
    assert dock.recipe == saved
    assert np.array_equal(saved.run(IMAGE), layer.data)


def save_channels(path, **channels):
    tags = {"axes": "CYX", "Labels": list(channels), "unit": "um"}
    pixels = np.stack(list(channels.values())).astype(np.uint16)
    tifffile.imwrite(path, pixels, imagej=True, resolution=(2, 2), metadata=tags)
    return path


def test_the_channel_is_saved_loaded_and_followed_by_name(viewer, dock, press, tmp_path):
    viewer.open(save_channels(tmp_path / "a.tif", GFP=FIVE, DAPI=IMAGE), plugin="napari")
    press()
    dock.channel.value = 1
    assert dock.form.fields["diameter"].native.placeholderText() == "auto"
    dock.recipes.save(tmp_path / "r.json")
    assert cg.Recipe.load(tmp_path / "r.json") == cg.Recipe.create(channel="DAPI")

    viewer.open(save_channels(tmp_path / "b.tif", DAPI=IMAGE, GFP=FIVE), plugin="napari")
    assert (dock.channel.value, press().data.max()) == (0, 9)
    dock.recipe = cg.Recipe.create(channel="gfp")
    assert press().data.max() == 5
    dock.recipe = cg.Recipe.create(channel="actin")
    assert "no channel actin" in dock.runner.message.value
    assert dock.recipe.channel == "GFP"


@pytest.mark.parametrize("is_rolled", [False, True])
@pytest.mark.parametrize("is_file", [False, True])
def test_two_channels_last_get_a_channel_box(viewer, dock, press, tmp_path, is_rolled, is_file):
    pixels = np.dstack([IMAGE, FIVE])
    if is_file:
        tifffile.imwrite(
            tmp_path / "a.tif", pixels, photometric="minisblack", planarconfig="contig"
        )
        viewer.open(tmp_path / "a.tif", plugin="napari")
    else:
        viewer.add_image(pixels)
    if is_rolled:
        viewer.dims.order = (2, 0, 1)
    viewer.dims.set_point(2, 0)
    assert dock.channel.choices == (0, 1)
    assert np.array_equal(press().data, cg.segment(IMAGE))
    dock.channel.value = 1
    assert np.array_equal(press().data, cg.segment(FIVE))
    assert viewer.dims.displayed == (1, 2)


def test_a_side_view_has_no_plane_in_view(viewer, dock, press):
    stack = viewer.add_image(np.stack([IMAGE] * 6))
    viewer.dims.roll()
    assert press() is stack
    assert "side view" in dock.runner.message.value
    choose(dock, "All frames")
    assert press().data.max(axis=(1, 2)).tolist() == [9] * 6


def test_layers_and_axes_may_differ_in_unit(viewer, dock, press):
    stack, axes = np.stack([IMAGE] * 6), {"axis_labels": ("z", "y", "x")}
    in_microns = viewer.add_image(stack, scale=(2, 0.5, 0.5), units="um", **axes)
    mixed = viewer.add_image(stack, scale=(2, 500, 500), units=("um", "nm", "nm"), **axes)
    viewer.add_image(stack, scale=(2000, 500, 500), units="nm", **axes)
    viewer.dims.set_current_step(0, 2)
    dock.image.value = in_microns
    assert np.flatnonzero(press().data.any(axis=(1, 2))).tolist() == [2]
    assert image_of(mixed).spacing == pytest.approx((2000, 500, 500))


@pytest.mark.parametrize("action", [_layer_actions._split_stack, _layer_actions._project])
def test_split_stack_and_projections_keep_the_pixel_size(viewer, dock, press, tmp_path, action):
    viewer.open(save_channels(tmp_path / "a.tif", GFP=FIVE, DAPI=IMAGE), plugin="napari")
    action(viewer.layers)
    dock.image.value = viewer.layers[-1]
    mask = reference_of(press())
    assert (mask.spacing, mask.unit, mask.max()) == ((0.5, 0.5), "µm", 9)
    assert dock.recipe.channel == ("DAPI" if action is _layer_actions._split_stack else None)


@pytest.mark.parametrize("as_layers", [False, True])
def test_nuclei_grow_into_cells_in_layers_named_so(viewer, dock, press, tmp_path, as_layers):
    image, *_ = cg.simulate_whole_cells(shape=(200, 200))
    if as_layers:
        viewer.add_image(image.data[::-1], channel_axis=0, name=["actin", "DAPI"])
        dock.image.value = viewer.layers["actin"]
    else:
        path = save_channels(tmp_path / "a.tif", actin=image.data[1], DAPI=image.data[0])
        viewer.open(path, plugin="napari")
    dock.inputs.whole_cells.native.setCurrentText("Grow into actin")
    viewer.dims.set_point(0, 0)
    assert dock.recipe == cg.Recipe.create(channel="actin", nuclei="DAPI")
    assert "cells.ring" in dock.form.fields
    press()
    named = cg.Image(np.asarray(image.data, np.uint16), "CYX", channel_names=("DAPI", "actin"))
    expected = dock.recipe.apply(named)
    cells, nuclei = viewer.layers["cells"], viewer.layers["nuclei"]
    assert cg.evaluate(cells.data, expected.labels).summary.match_error < 0.01
    assert np.array_equal(cells.data[nuclei.data > 0], nuclei.data[nuclei.data > 0])
    nuclei.name = "corrected"
    assert cells.metadata[NUCLEI_KEY] == "corrected"

    nuclei.fill(np.argwhere(nuclei.data == 1)[0], 0)
    dock.inputs.seeds.value = nuclei
    press()
    assert np.array_equal(np.unique(cells.data), np.unique(nuclei.data))
    assert 1 not in cells.data


def test_rings_need_no_second_channel_and_a_recipe_shows_its_ranges(viewer, dock, press):
    viewer.add_image(photograph(NINE * (NINE < 9) + discs(NINE.shape, [(125, 130)], 7)))
    dock.recipe = recipe = cg.Recipe.create("otsu", nuclei=0, ring=4, keep={"area": (500, None)})
    assert dock.recipe == recipe
    assert np.unique(press().data).size == 1 + 8
    dock.form.remove_button.native.click()
    assert np.unique(press().data).size == 1 + 9


def test_the_z_step_is_estimated_and_shown_until_it_is_typed(viewer, dock, press, tmp_path):
    balls = discs((30, 64, 64), [(14, 18, 18), (15, 44, 44)], 11)[::2]
    tags = {"axes": "ZYX", "unit": "um", "spacing": 0}
    tifffile.imwrite(
        tmp_path / "a.tif", photograph(balls), imagej=True, resolution=(2, 2), metadata=tags
    )
    viewer.open(tmp_path / "a.tif", plugin="napari")
    box = dock.inputs.z_step
    assert not box.visible
    choose(dock, "Whole z stack")
    assert box.visible
    assert reference_of(press()).spacing == (0.5, 0.5)
    assert box.native.placeholderText().startswith("estimated")
    assert "z step" in dock.runner.message.value
    box.value = "1,0"
    assert reference_of(press()).spacing == (1, 0.5, 0.5)
    assert "z step" not in dock.runner.message.value
    box.value = "-1"
    press()
    assert "above 0" in dock.runner.message.value


def test_a_layer_with_new_pixels_is_another_image(viewer, dock, press):
    image = viewer.add_image(IMAGE)
    mask = press()
    image.data = FIVE
    assert not dock.improve_button.enabled
    assert (press(), mask.data.max(), dock.improve_button.enabled) == (mask, 5, True)


def test_a_scale_in_doubt_is_said(viewer, dock, press, monkeypatch):
    viewer.add_image(IMAGE)
    press()
    assert "doubt" not in dock.runner.message.value
    doubtful = replace(cg.Recipe.create().apply(IMAGE), scale_in_doubt=True)
    monkeypatch.setattr(cg.Recipe, "apply", lambda *_, **__: doubtful)
    press()
    assert "in doubt" in dock.runner.message.value


def test_a_closed_dock_does_no_work(viewer, open_dock, qtbot):
    viewer.add_image(IMAGE)
    docks = [open_dock(SegmentDock) for _ in range(3)]
    for dock in docks:
        dock.segment()
        viewer.window.remove_dock_widget(dock.native)
    qtbot.wait(300)
    assert len(viewer.layers) == 1
    viewer.layers.clear()
    assert not any(dock.runner.busy for dock in docks)
