from itertools import combinations

import numpy as np
import pytest

import cellgauge as cg
from benchmarks.datasets import load
from cellgauge.core.errors import Cancelled
from cellgauge.core.settings import specs
from cellgauge.methods.registry import METHODS
from cellgauge.simulation.field import simulate
from tests.fields import NINE, discs, photograph

BUILT_IN = [name for name, method in METHODS.items() if method.group != "external"]
every_method = pytest.mark.parametrize("method", BUILT_IN)
CLASSICAL = [name for name in BUILT_IN if name != "auto"]
DISC = discs((64, 64), [(34, 36)], 15) > 0


def foreground(image, method, **settings):
    return cg.segment(image, method, "none", **settings) > 0


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.fixture(scope="module")
def field():
    return simulate(shape=(256, 288), diameter=26, seed=3)


@every_method
def test_the_type_and_scale_of_intensities_do_not_matter(method):
    image = np.where(DISC, 3000, 100)
    expected = foreground(image.astype(np.uint16), method)
    assert overlap(expected, DISC) > 0.95
    for variant in (image.astype(np.int32), image.astype(np.float32), image / 4095):
        assert np.array_equal(foreground(variant, method), expected)


@every_method
@pytest.mark.parametrize("shape", [(64, 64), (1, 1), (1, 9), (2, 2)])
def test_a_constant_image_has_no_cells(method, shape):
    for value in (np.uint8(0), np.uint16(500), -3.5):
        assert not foreground(np.full(shape, value), method).any()


@every_method
@pytest.mark.parametrize("blank", [np.nan, np.inf, -np.inf])
def test_pixels_without_a_value_are_background(method, blank):
    image = np.where(DISC, 3000.0, 100.0)
    expected = foreground(image, method)
    image[:10, :10] = blank
    found = foreground(image, method)
    assert not found[:10, :10].any()
    assert overlap(found, expected) > 0.98


@every_method
@pytest.mark.parametrize(
    "bright",
    [
        discs((64, 64), [(32, 32)], 6) > 0,
        discs((200, 210), [(100, 100)], 70) > 0,
        np.pad(np.ones((64, 32), bool), ((0, 0), (32, 0))),
        np.pad(np.ones((30, 30), bool), (0, 34)),
        NINE > 0,
    ],
    ids=["small", "large", "half", "corner", "nine"],
)
def test_the_brighter_of_two_values_is_foreground(method, bright):
    assert overlap(foreground(np.where(bright, 11, 10).astype(np.uint8), method), bright) > 0.88


@pytest.mark.parametrize("method", CLASSICAL)
@pytest.mark.parametrize("diameter", [None, 2, 2000])
def test_tiny_images_and_absurd_diameters_end_quietly(method, diameter):
    for shape in [(1, 9), (9, 1), (2, 2), (3, 50)]:
        image = np.random.default_rng(0).random(shape)
        assert foreground(image, method, diameter=diameter).shape == shape


@pytest.mark.parametrize("method", CLASSICAL)
def test_every_setting_works_at_its_limits_and_tuning_values(method):
    image = photograph(NINE[:50, :105])
    for spec in specs(METHODS[method].settings):
        for value in {*(spec.limits or spec.choices), *spec.tune}:
            assert foreground(image, method, **{f"method.{spec.name}": value}).shape == image.shape


def test_no_two_methods_are_the_same(field):
    masks = {name: cg.segment(field.image, name, "none") for name in CLASSICAL}
    same = [pair for pair in combinations(masks, 2) if np.array_equal(*map(masks.get, pair))]
    assert same in ([], [("otsu", "isodata")])  # These two rules often choose one level.


@pytest.mark.parametrize("method", CLASSICAL)
def test_tiles_agree_with_the_whole_and_empty_ones_stay_empty(method):
    labels = np.pad(np.tile(NINE, (2, 2)), ((0, 0), (0, 500)))
    image = photograph(labels, noise=4)
    recipe = cg.Recipe.create(method, "none", diameter=24)
    tiled = recipe.run(image, tile=192)
    assert overlap(tiled > 0, recipe.run(image) > 0) > 0.99
    assert not tiled[:, 330:].any()


@pytest.mark.parametrize("method", ["llbwip", "canny", "bls", "rsfe", "drlse", "three_step"])
def test_noise_alone_has_no_cells(method):
    assert not foreground(np.random.default_rng(0).normal(100, 5, (200, 200)), method).any()


@pytest.mark.parametrize("method", ["llbwip", "drlse", "two_step", "three_step"])
def test_iterations_report_progress_and_can_be_cancelled(method, field):
    seen = []
    with pytest.raises(Cancelled):
        cg.segment(
            field.image, method, "none", progress=seen.append, cancel=lambda: max([0, *seen]) > 0.1
        )
    assert seen == sorted(seen)
    assert seen[-1] < 0.5


#: Gharipour & Liew's Jaccard on U2OS; the four methods that they lack are held to Otsu's or LSBR's.
PUBLISHED = {
    **{"llbwip": 91.6, "otsu": 76.1, "merging": 83.8, "watershed": 52.4, "bls": 77.6},
    **{"rsfe": 71.7, "drlse": 72.9, "two_step": 88.7, "three_step": 88.4, "lsbr": 83.2},
    **{"isodata": 76.1, "canny": 76.1, "kmeans": 83, "chan_vese": 83},
}


def test_real_nuclei_are_found_as_well_as_published(data_folder):
    pairs = load("u2os", every=3)
    for method, published in PUBLISHED.items():
        scores = [overlap(foreground(image, method), truth > 0) for _, image, truth in pairs]
        assert 100 * np.mean(scores) >= published, method
