import numpy as np
from scipy import ndimage as ndi

import cellgauge as cg
from scripts.training.batches import example
from scripts.training.crops import Source, random_crop
from scripts.training.sources import Group
from scripts.training.targets import depth, seams


def test_depth_is_the_scaled_distance_from_each_object_s_edge():
    labels = cg.simulate(shape=(128, 128), clustering=0.8).labels
    depths = depth(labels)
    for cell in range(1, labels.max() + 1):
        distance = ndi.distance_transform_edt(labels == cell)
        assert np.abs(depths - distance / distance.max())[labels == cell].max() < 0.1


def test_seams_lie_only_between_objects():
    labels = np.repeat(np.int32([[1, 2, 0, 3]]), 6, axis=1)
    assert np.flatnonzero(seams(labels)).tolist() == [4, 5, 6, 7]


def test_a_crop_s_labels_stay_on_its_pixels():
    labels = cg.simulate(shape=(200, 200)).labels
    source, rng = Source.of(labels > 0, labels), np.random.default_rng(0)
    for zoom in (0.5, 1, 2):
        crop = random_crop(source, 96, zoom, rng)
        np.testing.assert_allclose(crop.pixels, crop.foreground, atol=1e-5)
        assert ((crop.labels > 0) == (crop.pixels > 0.5)).mean() > 0.98


def test_examples_are_finite_and_follow_from_the_seed():
    group = Group([Source.of(*cg.simulate(shape=(200, 200)))], 1, crowded=0.5, changed=0.9)
    for seed in range(30):
        first, second = (example(group, 64, np.random.default_rng(seed))[0] for _ in range(2))
        assert np.isfinite(first).all()
        np.testing.assert_array_equal(first, second)
