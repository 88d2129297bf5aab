from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.network.model import Model, default_model
from cellgauge.recipe.cache import StageCache
from tests.fields import discs, photograph

FIELD = cg.simulate_whole_cells(shape=(300, 320), diameter=40, seed=3)
RECIPE = cg.Recipe.create(channel="protein", nuclei="nuclei")


def test_each_nucleus_grows_into_one_cell_with_its_id():
    found = RECIPE.apply(FIELD.image)
    in_nucleus = found.nuclei > 0
    assert np.array_equal(found.labels[in_nucleus], found.nuclei[in_nucleus])
    assert np.array_equal(np.unique(found.labels), np.arange(found.nuclei.max() + 1))
    assert cg.evaluate(found.labels, FIELD.labels).summary.mean_f1 > 0.8
    assert np.array_equal(found.labels, cg.segment(FIELD.image, channel=1, nuclei=0))


@pytest.mark.parametrize("line", [42, 60, 78])
def test_cells_meet_where_the_image_shows_a_line(line):
    nuclei = discs((90, 120), [(45, 25), (45, 95)], 10)
    light = np.zeros(nuclei.shape)
    light[20:70, 5:115] = 1000
    light[:, line - 1 : line + 1] *= 0.6
    stain = np.random.default_rng(0).normal(100 + ndi.gaussian_filter(light, 1), 5)
    cells = cg.segment(stain, nuclei=nuclei)
    assert (cells[25:65, 8 : line - 2] == 1).all()
    assert (cells[25:65, line + 2 : 112] == 2).all()
    assert not cells[:16].any()


@pytest.mark.parametrize(
    "arguments", [{"nuclei": "nuclei"}, {"nuclei": 0, "channel": "protein"}], ids=["none", "any"]
)
def test_a_ring_stands_in_for_a_cell_stain(arguments):
    found = cg.Recipe.create(ring=4, **arguments).apply(FIELD.image)
    assert np.array_equal(found.labels > 0, ndi.distance_transform_edt(found.nuclei == 0) <= 4)


def test_the_nuclear_channel_is_no_cell_stain():
    rings = cg.segment(FIELD.image, nuclei="nuclei")
    assert np.array_equal(cg.segment(FIELD.image, channel=0, nuclei="nuclei"), rings)
    assert (rings > 0).sum() > 1.5 * (FIELD.nuclei > 0).sum()


@pytest.mark.parametrize("noise", [0, 10])
def test_a_cell_without_stain_still_gets_a_cytoplasm_of_modest_size(noise):
    nuclei = discs((100, 200), [(50, 50), (50, 150)], 10)
    stain = photograph(discs(nuclei.shape, [(50, 50)], 30), noise=noise)
    for image in (stain, photograph(0 * nuclei, noise=noise)):
        assert 4 < (cg.segment(image, nuclei=nuclei) == 2).sum() / (nuclei == 2).sum() < 8


@pytest.mark.parametrize("factor", [1, 7, 2**40])
def test_given_nuclei_keep_their_ids_and_are_not_written_to(factor):
    seeds = FIELD.nuclei.astype(np.int64) * factor
    found = replace(RECIPE, common=replace(RECIPE.common, drop_border=True)).apply(
        FIELD.image, nuclei=seeds
    )
    assert np.array_equal(seeds, FIELD.nuclei.astype(np.int64) * factor)
    assert np.array_equal(found.nuclei, seeds * np.isin(seeds, found.labels))
    assert 5 < len(np.unique(found.labels)) < len(np.unique(seeds))
    assert not cg.measure(found.labels).border.any()


def test_binary_seeds_are_told_apart():
    cells = cg.segment(FIELD.image, channel="protein", nuclei=FIELD.nuclei > 0)
    assert cg.evaluate(cells, FIELD.labels).summary.f1 > 0.95


def test_no_nuclei_give_no_cells():
    assert not cg.segment(FIELD.image, channel=1, nuclei=0 * FIELD.nuclei).any()
    assert not cg.segment(np.zeros((2, 40, 40)), channel=1, nuclei=0).any()


def test_tiles_regions_and_padding_give_the_cells_of_the_whole():
    image = cg.simulate_whole_cells(shape=(300, 700), diameter=26, seed=1).image
    recipe, cache = RECIPE.with_settings({"diameter": 11}), StageCache()
    whole = recipe.run(image, cache=cache)
    tiled = recipe.run(replace(image, data=da.from_array(image.data, 200)), tile=200)
    region = recipe.run(image, region=np.s_[50:250, 450:650], cache=cache)
    assert cg.evaluate(tiled, whole).summary.mean_f1 > 0.97
    assert cg.evaluate(region, whole[50:250, 450:650]).summary.jaccard > 98
    padded = recipe.run(replace(image, data=np.pad(image.data, ((0, 0), (0, 0), (90, 0)))))
    assert np.array_equal(padded[:, 90:], whole)


def test_cells_of_a_stack_reach_the_planes_above_and_below_their_nuclei():
    centres = [(24, 30, 28), (24, 30, 64)]
    cells, nuclei = (discs((48, 60, 92), centres, radius)[::2] for radius in (20, 10))
    stack = np.stack([photograph(nuclei), photograph(cells)], axis=1)
    found = cg.segment(stack, axes="ZCYX", spacing=(2, 1, 1), channel=1, nuclei=0)
    assert cg.evaluate(found, cells).cells.match_error.max() < 0.3
    assert found[nuclei.sum(axis=(1, 2)) == 0].any()


def test_each_frame_of_a_series_grows_its_own_nuclei():
    series = np.stack([FIELD.image, FIELD.image[:, ::-1]])
    seeds = np.stack([FIELD.nuclei, FIELD.nuclei[::-1]])
    cells = cg.segment(series, axes="TCYX", channel=1, nuclei=seeds, keep={"area": (900, None)})
    assert np.mean(cells[0] == cells[1, ::-1]) > 0.98
    assert cg.measure(cells, axes="TYX").area.min() >= 900


def test_a_saved_recipe_holds_both_channels_its_ranges_and_the_cells_model(tmp_path):
    blind = Model.of(0 * default_model().parameters())
    recipe = replace(RECIPE, cell_model=blind).with_keep({"area": "20:"})
    recipe.with_settings({"reach": 3}).save(tmp_path / "r.json")
    loaded = cg.Recipe.load(tmp_path / "r.json")
    assert loaded == recipe.with_settings({"cells.reach": 3})
    found = loaded.apply(FIELD.image)
    assert np.array_equal(found.nuclei, RECIPE.apply(FIELD.image).nuclei)
    assert np.array_equal(found.labels, found.nuclei)


@pytest.mark.parametrize(
    ("column", "limits"),
    [("area", (1200, None)), ("nucleus_mean_intensity_protein", ":1900"), ("een", (0, 0.17))],
)
def test_a_range_drops_cells_with_their_nuclei_and_moves_no_others(column, limits):
    every = RECIPE.apply(FIELD.image)
    table = cg.measure(every.labels, FIELD.image, nuclei=every.nuclei, edge_channel="protein")
    low, high = (0, 1900) if isinstance(limits, str) else (limits[0], limits[1] or np.inf)
    expected = table.label[table[column].between(low, high)]
    assert 0 < len(expected) < len(table)
    some = RECIPE.with_keep({column: limits}).apply(FIELD.image)
    assert np.array_equal(some.labels > 0, np.isin(every.labels, expected))
    assert np.array_equal(some.nuclei, some.labels * (every.nuclei > 0))
    assert some.labels.max() == len(expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"channel": 0, "keep": {"aera": (1, 2)}}, "did you mean 'area'"),
        ({"channel": 0, "keep": {"area": 5}}, "needs a low and a high end"),
        ({"channel": 0, "keep": {"area": "9:5"}}, "above its end"),
        ({"channel": 0, "ring": 5}, "give their nuclei"),
        ({"channel": 1, "nuclei": "DAPI"}, "no channel 'DAPI'"),
        ({"channel": 1, "nuclei": FIELD.nuclei[1:]}, "is 299×320 but the image"),
        ({"nuclei": FIELD.nuclei}, "choose one of"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.segment(FIELD.image, **arguments)
