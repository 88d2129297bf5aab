import numpy as np
import pytest
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.imaging.threads import worker_budget
from cellgauge.network.crops import Crop, LabelledImage, random_crop
from cellgauge.network.examples import TrainingExample
from cellgauge.network.inputs import Conditions
from cellgauge.network.model import Model
from cellgauge.network.optimiser import Optimiser, orthogonalised
from cellgauge.network.targets import relative_depth, targets
from cellgauge.network.training import Schedule, initial_parameters, train
from cellgauge.network.unet import SEAM, SIZE, SIZE_OCTAVES
from scripts import train_network
from scripts.training import batches, sources
from tests.fields import discs

PAIR = discs((64, 64), [(30, 22), (34, 42)], 12).astype(np.int32)


def crop_of(labels, diameter=24.0):
    inside, count = (labels > 0).astype(np.float32), labels.max() + 1
    tables = np.full(count, diameter), np.full(count, np.nan)
    return Crop(inside[None], labels, inside, np.ones_like(inside), *tables)


def test_depth_follows_the_distance_transform_of_each_object():
    for cell in (1, 2):
        exact = ndi.distance_transform_edt(cell == PAIR)
        assert np.abs(relative_depth(PAIR) - exact / exact.max())[cell == PAIR].max() < 0.1


def test_a_seam_is_where_two_objects_are_within_two_pixels():
    near_both = ndi.maximum_filter(PAIR == 1, 5) & ndi.maximum_filter(PAIR == 2, 5)
    expected = near_both.reshape(32, 2, 32, 2).mean(axis=(1, 3))
    assert near_both.any()
    np.testing.assert_array_equal(targets(crop_of(PAIR))[0][..., SEAM], expected)


@pytest.mark.parametrize("diameter", [7.0, 24.0, 40.0])
def test_the_size_answers_spell_the_diameter(diameter):
    shares = targets(crop_of(PAIR, diameter))[0][15, 11, SIZE]
    assert 24 * 2 ** (shares @ SIZE_OCTAVES) == pytest.approx(diameter)


@pytest.mark.parametrize("seed", range(8))
def test_a_mirrored_example_is_the_example_of_the_mirrored_crop(seed):
    conditions = Conditions(0, 1, 0.45)
    varied = TrainingExample.of(crop_of(PAIR), conditions).varied(np.random.default_rng(seed))
    down, across = np.random.default_rng(seed).choice([1, -1], 2)
    expected = TrainingExample.of(crop_of(PAIR[::down, ::across].copy()), conditions)
    counted = varied.weights > 0
    np.testing.assert_allclose(varied.wanted[counted], expected.wanted[counted], atol=1e-5)


@pytest.mark.parametrize("step", [0.4, 1, 2.5])
def test_a_crops_labels_lie_on_its_pixels(step):
    labels = cg.simulate(shape=(300, 300), seed=1).labels
    image = LabelledImage.of((labels > 0).astype(np.float32), labels)
    crop = random_crop(image, image.centres[1], 96, step, np.random.default_rng(0))
    np.testing.assert_allclose(crop.foreground, crop.planes[0], atol=1e-5)
    assert ((crop.labels > 0) != (crop.foreground > 0.5)).mean() < 0.02


def test_an_update_keeps_its_singular_vectors_and_has_values_near_one():
    matrix = np.random.default_rng(0).standard_normal((288, 32), np.float32)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalised(matrix) @ right.T
    np.testing.assert_allclose(values, np.diag(np.diag(values)), atol=1e-3)
    assert 0.6 < np.diag(values).min() < np.diag(values).max() < 1.25


def test_training_a_new_network_finds_discs_with_any_number_of_threads():
    example, models = TrainingExample.of(crop_of(PAIR), Conditions(0, 1, 0.45)), []
    for threads in (1, 2):
        rng = np.random.default_rng(0)
        optimiser = Optimiser(initial_parameters(rng))
        with worker_budget(threads):
            stream = ([example.varied(rng) for _ in range(5)] for _ in range(50))
            train(optimiser, stream, Schedule(50, 5e-3, 5))
        models.append(Model.of(optimiser.parameters))
    assert models[0] == models[1]
    noisy = np.random.default_rng(1).normal(PAIR > 0, 1e-4)
    found = cg.Recipe.create(model=models[0], diameter=24, sensitivity=0.5).run(noisy)
    assert cg.evaluate(found, PAIR).summary.jaccard > 85


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "ROUND", 4)
    monkeypatch.setattr(train_network, "ROUND", 4)
    monkeypatch.setattr(train_network, "STAGES", {"first": Schedule(8, 1e-3, 2)})
    monkeypatch.setattr(train_network, "real_groups", lambda final: [])
    groups = sources.simulated_groups(4, np.random.default_rng(0))
    monkeypatch.setattr(train_network, "simulated_groups", lambda fields, rng: groups)
    train_network.run(tmp_path / "whole", 4, seed=0)

    def stop_in_the_second_round(optimiser, *others):
        if optimiser.steps:
            raise KeyboardInterrupt
        train(optimiser, *others)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train_network, "train", stop_in_the_second_round)
        train_network.run(tmp_path / "resumed", 4, seed=0)
    halfway = (tmp_path / "resumed/first.bin").read_bytes()
    train_network.run(tmp_path / "resumed", 4, seed=0)
    whole, resumed = ((tmp_path / run / "first.bin").read_bytes() for run in ("whole", "resumed"))
    assert resumed == whole != halfway
