import imagecodecs
import numpy as np
import pytest
import skimage as ski
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks import accuracy, untidy
from benchmarks.datasets import Pair, load, true_diameter
from benchmarks.held_out import LARGE_SETS, is_fitted

ROWS, COLUMNS = np.ogrid[:64, :64]
DISC = np.hypot(ROWS - 32, COLUMNS - 30) < 12


def f1(labels, reference):
    return cg.evaluate(labels, reference).summary.f1


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"diameter": 9}, 0.92),
        ({"diameter": 30}, 0.95),
        ({"diameter": 110, "shape": (900, 900)}, 0.93),
        ({"uneven_light": 0.9, "background": 1, "haze": 0.2}, 0.93),
        ({"blobs": 0.3, "debris": 1}, 0.9),
        ({"snr": 3}, 0.88),
        ({"size_spread": 0.45}, 0.88),
        ({"kind": "tissue"}, 0.8),
        ({"kind": "spread"}, 0.85),
    ],
    ids=str,
)
def test_simulated_fields_need_no_settings(settings, least):
    image, truth = cg.simulate(seed=1, **settings)
    result = cg.Recipe.create().apply(image)
    assert f1(result.labels, truth) >= least
    spread = settings.get("size_spread", 0)
    assert result.diameter == pytest.approx(true_diameter(truth), rel=0.25 + spread / 2)


def test_flips_scale_and_gain_hardly_matter():
    image, truth = cg.simulate(seed=2, diameter=30)
    labels = cg.segment(image)
    assert f1(cg.segment(image * 0.37 + 1000), labels) == 1
    assert f1(cg.segment(image[::-1].T), labels[::-1].T) > 0.97
    for factor in (0.5, 2):
        scaled = cg.segment(ski.transform.rescale(image, factor))
        assert f1(ski.transform.resize(scaled, truth.shape, 0), labels) > 0.96


@pytest.mark.parametrize("diameter", [None, 12, 100])
@pytest.mark.parametrize(
    "well", ["noise", "photons", "vignetted", "hot pixels", "grainy", "banded", "0 or 1"]
)
def test_an_empty_well_has_no_cells(well, diameter):
    rng = np.random.default_rng(3)
    noise = rng.normal(200, 5, (260, 340))
    rows, columns = np.ogrid[-1:1:260j, -1:1:340j]
    image = {
        "noise": noise,
        "0 or 1": rng.random(noise.shape) < 0.05,
        "photons": rng.poisson(0.3, noise.shape),
        "vignetted": noise + 300 * np.exp(-(rows**2) - columns**2),
        "hot pixels": noise + 3000 * (rng.random(noise.shape) < 1e-4),
        "grainy": ndi.gaussian_filter(noise, 1.5),
        "banded": noise + rng.normal(0, 4, (260, 1)),
    }[well]
    assert not cg.segment(image, diameter=diameter).any()


@pytest.mark.parametrize(
    "change", [untidy.speck, untidy.fibre, untidy.vignetting, untidy.well_edge]
)
def test_small_nuclei_are_found_in_an_untidy_field(change):
    field = cg.simulate(shape=(600, 600), diameter=14, count=100, seed=2)
    assert abs(untidy.f1_change(Pair("field", *field), change)) < 0.05


@pytest.mark.parametrize("quality", [75, 85])
def test_jpeg_blocks_are_no_cells(quality):
    def as_jpeg(image):
        encoded = imagecodecs.jpeg8_encode(image.astype(np.uint8), level=quality)
        return imagecodecs.jpeg8_decode(encoded)

    image, truth = cg.simulate(shape=(700, 900), diameter=24, count=24, seed=2)
    assert f1(cg.segment(as_jpeg(image / image.max() * 200)), truth) > 0.95
    assert not cg.segment(as_jpeg(np.random.default_rng(0).normal(12, 1.5, image.shape))).any()


def two_sizes(large, small):
    return [
        cg.simulate(shape=(400, 400), diameter=large, coverage=0.2, seed=0),
        cg.simulate(shape=(400, 400), diameter=small, count=30, seed=9),
    ]


def test_nuclei_of_two_sizes_are_both_found():
    halves = two_sizes(48, 18)
    found = cg.Recipe.create().apply(np.hstack([half.image for half in halves]))
    for labels, half in zip(np.hsplit(found.labels, 2), halves, strict=True):
        assert f1(labels, half.labels) > 0.85


def test_sizes_too_far_apart_put_the_scale_in_doubt():
    halves = [half.image for half in two_sizes(64, 14)]
    assert cg.Recipe.create().apply(np.hstack(halves)).scale_in_doubt
    assert not any(cg.Recipe.create().apply(half).scale_in_doubt for half in halves)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 2), (3, 3), (7, 300)])
def test_tiny_images_give_labels_of_their_shape(shape):
    assert cg.segment(np.random.default_rng(0).random(shape)).shape == shape


@pytest.mark.parametrize("mask", [DISC, np.broadcast_to(COLUMNS > 31, DISC.shape)])
def test_the_brighter_of_two_values_is_the_foreground(mask):
    np.testing.assert_array_equal(cg.segment(np.where(mask, 3000, 100)), mask)


@pytest.mark.parametrize("radius", [5, 12, 24, 60, 150])
def test_one_sharp_noisy_disc_is_one_cell_of_its_size(radius):
    side = max(64, 4 * radius)
    disc = np.hypot(*(np.indices((side, side)) - side / 2)) < radius
    labels = cg.segment(np.random.default_rng(0).normal(100 + 2900 * disc, 30))
    assert labels.max() == 1
    # Large nuclei get the margin that people draw around them, even where the edge is sharp.
    assert -0.8 < np.sqrt(labels.sum() / np.pi) - radius < max(0.8, 0.03 * radius)


def test_a_mask_of_small_dots_keeps_them_all():
    dots = np.kron(np.ones((20, 20)), np.pad(np.ones((3, 3)), 2))
    assert cg.segment(dots).max() == 400


def test_a_lone_nucleus_in_a_large_field_is_found():
    image = np.random.default_rng(0).normal(100, 5, (1000, 1300))
    image[700:764, 200:264] += 100 * ndi.gaussian_filter(DISC * 1.0, 1)
    labels = cg.segment(image)
    assert labels.max() == 1
    assert labels[732, 230] == 1


def test_a_colony_is_not_taken_for_one_cell():
    image, truth = cg.simulate("tissue", shape=(200, 200), diameter=14, background=0.8)
    slide = np.random.default_rng(0).normal(100, 20, (700, 900))
    slide[250:450, 300:500] = image
    assert f1(cg.segment(slide)[250:450, 300:500], truth) > 0.6


def test_without_a_splitter_the_same_clumps_stay_whole():
    image, _ = cg.simulate(seed=4, clustering=0.8)
    clumps, cells = cg.segment(image, split="none"), cg.segment(image)
    assert clumps.max() == ndi.label(clumps)[1] < 0.8 * cells.max()
    assert (clumps[cells > 0] > 0).all()


@pytest.mark.parametrize("diameter", [17, 60])
def test_tiles_agree_with_the_whole_and_empty_ones_stay_empty(diameter):
    image, _ = cg.simulate(seed=5, shape=(700, 1400), diameter=diameter, uneven_light=0)
    empty = image[:, 700:]
    empty[:] = np.random.default_rng(0).normal(np.quantile(image, 0.3), 20, empty.shape)
    tiled = cg.Recipe.create().apply(image, tile=256).labels
    assert f1(tiled, cg.segment(image)) >= 0.99
    assert not tiled[:, 710:].any()


@pytest.mark.parametrize("name", LARGE_SETS)
def test_fitted_images_are_never_scored(data_folder, name):
    scored = {pair.name for pair in accuracy.unseen(name)}
    assert scored
    assert scored.isdisjoint(p.name for i, p in enumerate(load(name)) if is_fitted(name, i, p.name))


@pytest.mark.parametrize(
    ("name", "least"), [("u2os", 0.93), ("nih3t3", 0.93), ("bbbc039", 0.94), ("dsb2018", 0.85)]
)
def test_real_nuclei(data_folder, name, least):
    assert accuracy.scores(accuracy.unseen(name), accuracy.default)["f1"] >= least


@pytest.mark.parametrize("blur", [6, 8, 10])
def test_a_lone_defocused_nucleus_on_the_border_is_found(blur):
    rows, columns = np.ogrid[:300, :400]
    disc = np.hypot(rows - 10, columns - 200) < 30
    assert cg.segment(np.round(200 * ndi.gaussian_filter(disc * 1.0, blur))).max() == 1
