import numpy as np
import pytest
import skimage as ski
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.methods.edges.detection import find_ridges, hysteresis
from cellgauge.methods.watersheds.merging import FragmentGraph
from cellgauge.methods.watersheds.shape_model import ShapeModel, hull_features, measure_regions
from tests.fields import NINE, discs, photograph, same_partition


def test_edges_lie_within_a_pixel_of_scikit_image_s():
    image = np.random.default_rng(0).normal(NINE / 9, 0.02)
    smooth = ndi.gaussian_filter(image, 2).astype(np.float32)
    ridges = hysteresis(find_ridges(smooth, 0), image.shape, 0.02, 0.055)
    ours = np.zeros(image.shape, bool)
    ours[ridges.rows, ridges.columns] = True
    # Its Sobel operator gives eight times the slope.
    theirs = ski.feature.canny(image, 2, 8 * 0.02, 8 * 0.055, mode="reflect")
    assert ndi.label(ours, np.ones((3, 3)))[1] == 7  # The two faintest discs have no strong edge.
    assert ndi.distance_transform_edt(~theirs)[ours].max() < 1.5
    assert ndi.distance_transform_edt(~ours)[theirs].max() < 1.5


def test_canny_closes_cells_at_the_border_and_leaves_enclosed_background_open():
    ring = discs((120, 120), [(60, 60)], 40) - discs((120, 120), [(60, 60)], 18)
    cells = (ring + discs((120, 120), [(0, 0), (119, 110)], 14)) > 0
    found = cg.segment(photograph(cells), "canny", "none", diameter=28, fill_holes=False) > 0
    assert np.count_nonzero(found != cells) < 0.02 * cells.sum()


def test_hull_features_equal_scikit_image_s():
    labels = np.zeros((200, 300), np.int32)
    labels[ski.draw.ellipse(60, 70, 25, 50, rotation=0.6)] = 1
    labels[discs(labels.shape, [(130, 170), (140, 225)], 35) > 0] = 2
    features = hull_features(*measure_regions(labels, 1.0))
    for ours, region in zip(features, ski.measure.regionprops(labels), strict=True):
        (hull,) = ski.measure.regionprops(region.image_convex.astype(int))
        perimeter = hull.perimeter_crofton
        shape = [region.solidity, perimeter**2 / (4 * np.pi * hull.area), hull.eccentricity]
        size = [hull.area, perimeter, hull.axis_major_length / 2, hull.axis_minor_length / 2]
        assert ours == pytest.approx(shape + size, rel=0.03)


def test_merging_joins_the_quarters_of_each_of_two_touching_nuclei():
    pair = discs((40, 70), [(20, 23), (20, 46)], 12)
    rows, columns = np.indices(pair.shape)
    quarter = 2 * (rows > 20) + (columns > np.where(pair == 1, 23, 46))
    fragments = np.where(pair > 0, 4 * pair - quarter, 0).astype(np.int32)
    model = ShapeModel.fit(hull_features(*measure_regions(NINE.astype(np.int32), 24)))
    merged = FragmentGraph(fragments, np.ones(pair.shape), model, 24).merge(3)[fragments]
    assert same_partition(merged, pair)


def test_merging_keeps_a_touching_pair_apart_unless_any_score_will_do():
    cells = np.pad(NINE, ((0, 50), (0, 0))) + discs((200, 160), [(175, 68), (175, 91)], 12)
    assert cg.segment(photograph(cells), "merging", "none").max() == 11
    assert cg.segment(photograph(cells), "merging", "none", merge_score=0.01).max() == 10


def test_watershed_gives_each_peak_a_cell():
    rows, columns = np.indices((60, 90))
    image = sum(np.exp(-((rows - 30) ** 2 + (columns - at) ** 2) / 100) for at in (33, 56))
    labels = cg.segment(image, "watershed", "none", diameter=24)
    assert labels.max() == 2
    assert set(labels[30, 25:44]) == {1}
    assert set(labels[30, 46:65]) == {2}


def test_canny_does_not_take_the_field_around_a_dark_speck_for_a_cell():
    image = photograph(discs((200, 200), [(60, 70)], 6), background=1000, signal=-600)
    assert np.mean(cg.segment(image, "canny", "none", diameter=24) > 0) < 0.01


def test_crowded_noisy_cells_are_found():
    cells = discs((120, 120), [(r, c) for r in range(7, 120, 15) for c in range(7, 120, 15)], 6) > 0
    image = np.random.default_rng(0).normal(ndi.gaussian_filter(1.0 * cells, 1.5), 0.15)
    for method in ("canny", "llbwip"):
        found = cg.segment(image, method, "none", diameter=12, fill_holes=False) > 0
        assert found[7::15, 7::15].mean() > 0.85
        assert found[::15, ::15].mean() < 0.5
