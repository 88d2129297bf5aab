from dataclasses import replace

import dask.array as da
import numpy as np
import pytest

import cellgauge as cg
from cellgauge.methods.registry import METHODS
from cellgauge.recipe.cache import StageCache
from tests.fields import NINE, discs, photograph, same_partition

IMAGE = photograph(NINE)
DEFAULT_AND_QUICK = pytest.mark.parametrize("method", ["auto", "otsu"])


@DEFAULT_AND_QUICK
@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(">u2"),
        lambda a: a.astype(np.int64) + 10**9,
        lambda a: a.astype(np.int16) - 3000,
        lambda a: a.astype(np.float16),
        lambda a: (a / 4095).astype(np.float32),
        lambda a: a * 1e-12,
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: da.from_array(a, 50),
        lambda a: np.dstack([a, a, a]),
    ],
)
def test_type_and_layout_do_not_change_the_cells(method, convert):
    expected = cg.segment(IMAGE, method)
    assert expected.max() == 9
    assert np.array_equal(cg.segment(convert(IMAGE), method), expected)


@DEFAULT_AND_QUICK
@pytest.mark.parametrize(
    ("where", "value"),
    [
        (np.s_[50::50, 5::50], 65535),
        (np.s_[:, 55], 65535),
        (np.s_[100, :], 0),
        (np.s_[46:54, 101:109], 65535),
        (np.s_[140:, 90:], 0),
        (np.s_[:8, :8], np.nan),
        (np.s_[:8, :8], np.inf),
    ],
    ids=["hot pixels", "hot column", "dead row", "burnt block", "missing tile", "nan", "inf"],
)
def test_artefacts_leave_the_other_cells_alone(method, where, value):
    faulty, elsewhere = IMAGE.astype(float), np.ones(IMAGE.shape, bool)
    faulty[where], elsewhere[43:57, 98:112] = value, False
    for diameter in (24, None):
        found, clean = (cg.segment(image, method, diameter=diameter) for image in (faulty, IMAGE))
        result = cg.evaluate(found * elsewhere, clean)
        assert result.summary.f1 == 1
        assert result.summary.jaccard > 98


@DEFAULT_AND_QUICK
@pytest.mark.parametrize("blank", [0, np.nan])
def test_padding_changes_nothing(method, blank):
    widths = ((70, 3), (0, 120))
    padded = np.pad(IMAGE.astype(np.float32), widths, constant_values=blank)
    assert np.array_equal(cg.segment(padded, method), np.pad(cg.segment(IMAGE, method), widths))


@pytest.mark.parametrize("edge", [-0.125, 0.125])
def test_edge_moves_outlines_by_a_share_of_the_diameter(edge):
    labels = cg.segment(NINE > 0, "otsu", "none", diameter=24, edge=edge)
    assert np.sqrt((labels > 0).sum() / 9 / np.pi) == pytest.approx(12 + 24 * edge, abs=0.4)


def test_size_border_and_hole_settings():
    mask = np.zeros((60, 60), bool)
    mask[:10, 5:15] = mask[20:30, 20:30] = mask[40:45, 40:45] = True
    mask[24, 24] = False

    def areas(**settings):
        return np.bincount(cg.segment(mask, "otsu", "none", **settings).ravel())[1:].tolist()

    assert areas(min_area=25) == [100, 100, 25]
    assert areas(min_area=26, fill_holes=False) == [100, 99]
    assert areas(min_area=0, drop_border=True) == [100, 25]


@pytest.mark.parametrize("tile", [None, 64])
def test_the_default_size_filter_spares_cells_that_the_border_cuts(tile):
    mask = np.zeros((300, 300), bool)
    mask[:4, 20:30] = mask[20:24, 20:30] = True
    labels = cg.Recipe.create("otsu", "none", diameter=30).run(mask, tile=tile)
    assert (labels[0, 25], labels[22, 25]) == (1, 0)


def test_rescale_keeps_the_diameter_until_cells_are_plainly_another_size():
    def used(**settings):
        return cg.Recipe.create("otsu", **settings).apply(IMAGE).diameter

    assert (used(diameter=28, rescale=True), used(diameter=60)) == (28, 60)
    assert used(diameter=60, rescale=True) == used()


@pytest.mark.parametrize("level", [900, 2000, 40_000])
def test_a_manual_level_holds_beyond_the_intensity_scale(level):
    image = IMAGE.copy()
    image[46:54, 101:109], image[100, 5] = 65535, 30_000
    labels = cg.segment(image, "threshold", "none", level=level, min_area=0, fill_holes=False)
    assert np.array_equal(labels > 0, image > level)


@DEFAULT_AND_QUICK
@pytest.mark.parametrize(("side", "pitch"), [(1, 2), (1, 3), (2, 4), (3, 5)])
def test_a_mask_of_tiny_dots_keeps_them_all(method, side, pitch):
    on = np.arange(40 * pitch) % pitch < side
    assert cg.segment(np.outer(on, on), method).max() == 1600


def test_each_frame_of_a_series_stands_alone():
    frames = np.stack([IMAGE, photograph(NINE[::-1] % 2, signal=300)])
    labels = cg.segment(frames, axes="TYX")
    assert np.array_equal(labels, [cg.segment(frame) for frame in frames])


@DEFAULT_AND_QUICK
def test_tiles_leave_no_seam_and_empty_ones_stay_empty(method):
    image, _ = cg.simulate(shape=(700, 640), count=260, diameter=20, seed=3)
    image[:, 320:] = np.tile(np.sort(image[:, :320], axis=None)[20_000], (700, 320))
    recipe = cg.Recipe.create(method)
    tiled = recipe.run(image, tile=192)
    assert cg.evaluate(tiled, recipe.run(image)).summary.f1 >= 0.99
    assert not tiled[:, 330:].any()


def test_an_object_longer_than_a_tile_stays_whole():
    mask = np.zeros((400, 400), bool)
    mask[10:390, 60:70] = mask[10:390, 300:310] = mask[124:132, 60:310] = mask[250:260, 125:131] = 1
    recipe = cg.Recipe.create("otsu", "none", diameter=10)
    assert same_partition(recipe.run(mask, tile=128), recipe.run(mask))


def test_a_region_comes_out_as_in_the_whole():
    image, region = np.tile(IMAGE, (3, 3)), np.s_[200:300, 230:]
    recipe = cg.Recipe.create("otsu")
    assert same_partition(recipe.run(image, region=region), recipe.run(image)[region])


def test_the_cache_redoes_only_later_stages(monkeypatch):
    otsu, calls, cache = METHODS["otsu"], [], StageCache()
    counted = replace(otsu, run=lambda *arguments: calls.append(1) or otsu.run(*arguments))
    recipes = [cg.Recipe.create("otsu", edge=edge) for edge in (0, 0.1, 0)]
    expected = [recipe.run(IMAGE) for recipe in recipes]
    monkeypatch.setitem(METHODS, "otsu", counted)
    for recipe, fresh in zip(recipes, expected, strict=True):
        labels = recipe.run(IMAGE, cache=cache)
        assert np.array_equal(labels, fresh)
        labels[:] = 0
    assert len(calls) == 1


def test_progress_rises_to_one_and_cancel_stops_the_call():
    frames, seen = np.stack([IMAGE] * 3), []
    cg.segment(frames, axes="TYX", progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1
    seen.clear()
    with pytest.raises(cg.Cancelled):
        cg.segment(frames, axes="TYX", progress=seen.append, cancel=lambda: len(seen) > 2)


def test_split_keeps_ids_and_numbers_new_pieces_above_them():
    cells = discs((64, 110), [(32, 22), (32, 42), (32, 85)], 12)
    mask = np.choose(cells, [0, 255, 255, 7]).astype(np.uint8)
    labels = cg.split(mask, photograph(cells), "geodesic")
    assert np.array_equal(labels > 0, mask > 0)
    assert sorted(labels[32, [22, 42, 85]]) == [7, 255, 256]
    assert cg.split(mask > 0, splitter="geodesic").max() == 3


def test_split_names_what_is_wrong():
    with pytest.raises(cg.InputError, match="150×160 but the image is 160×150"):
        cg.split(NINE, IMAGE.T)
    with pytest.raises(cg.InputError, match="only relabels"):
        cg.split(NINE, IMAGE, edge=0.1)
