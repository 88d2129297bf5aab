import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import cellgauge as cg
from cellgauge.imaging.calibration import calibrate
from cellgauge.imaging.threads import worker_budget
from cellgauge.network import prediction
from cellgauge.network.convolution import Convolution
from cellgauge.network.examples import TrainingExample
from cellgauge.network.features import Arena, Features
from cellgauge.network.model import DEFAULT_WEIGHTS, default_model
from cellgauge.network.training import initial_parameters, loss_gradient
from cellgauge.network.unet import ANSWERS, DIAMETER, LAYERS, forward, run_network, unpack


def by_definition(values, layer):
    """A convolution in plain float64 NumPy."""
    size = len(layer.weights)
    pad = int(size > 2)
    padded = np.pad(values, [(pad, pad), (pad, pad), (0, 0)])
    windows = sliding_window_view(padded, (size, size), (0, 1))[:: layer.stride, :: layer.stride]
    sums = np.tensordot(windows, layer.weights.astype(float), ([3, 4, 2], [0, 1, 2])) + layer.bias
    return sums if layer.linear else np.maximum(sums, 0)


def network_by_definition(values, layers):
    return forward(
        values,
        lambda name, source: by_definition(source, layers[name]),
        lambda fine, coarse: fine + coarse.repeat(2, 0).repeat(2, 1),
    )


@pytest.mark.parametrize("shape", [(2, 2), (6, 18), (10, 16), (4, 34)])
@pytest.mark.parametrize("name", ["down0", "down2", "encode2a", "up1"])
def test_a_layer_matches_its_definition_and_keeps_its_frame_empty(name, shape):
    kind, rng = LAYERS[name], np.random.default_rng(0)
    values = rng.normal(size=(*shape, kind.inputs))
    weights, bias = (rng.standard_normal(size, np.float32) for size in (kind.shape, kind.outputs))
    layer = Convolution(weights, bias, kind.linear)
    result = layer(Features.of(values, Arena()), Arena())
    np.testing.assert_allclose(result.values, by_definition(values, layer), atol=1e-3)
    assert np.count_nonzero(result.framed) == np.count_nonzero(result.values)


@pytest.mark.parametrize("shape", [(16, 16), (32, 80), (112, 48)])
def test_the_whole_network_matches_plain_numpy(shape):
    values, layers = np.random.default_rng(1).normal(size=(*shape, 7)), default_model().layers
    found = run_network(Features.of(values, Arena()), layers).values
    np.testing.assert_allclose(found, network_by_definition(values, layers), atol=5e-3)


@pytest.mark.parametrize("name", LAYERS)
def test_gradients_match_finite_differences_of_plain_numpy(name):
    rng = np.random.default_rng(2)
    parameters = initial_parameters(rng)
    answers = rng.random((2, 16, 24, ANSWERS), np.float32)
    example = TrainingExample(rng.standard_normal((32, 48, 7), np.float32), *answers)

    def loss(parameters):
        odds = network_by_definition(example.inputs, unpack(parameters))[..., :ANSWERS]
        return ((np.logaddexp(0, odds) - odds * example.wanted) * example.weights).sum(2).mean()

    gradient = loss_gradient(parameters, [example])
    for part in ("weights", "bias"):
        direction = np.zeros(len(parameters))
        changed = getattr(unpack(direction)[name], part)
        changed[:] = 1e-8 * rng.normal(size=changed.shape)
        expected = (loss(parameters + direction) - loss(parameters - direction)) / 2
        assert gradient @ direction == pytest.approx(expected, rel=2e-3, abs=1e-13)


@pytest.mark.skipif("NUMBA_CPU_NAME" in os.environ, reason="already on a chosen processor")
def test_the_layers_are_right_without_vector_extensions():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "definition or numpy"]
    run = subprocess.run(
        command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, capture_output=True
    )
    assert run.returncode == 0, run.stdout.decode()


def test_the_weights_are_under_three_megabytes():
    assert DEFAULT_WEIGHTS.stat().st_size < 3_000_000


@pytest.fixture(scope="module")
def plane():
    return calibrate(cg.simulate(shape=(500, 620), diameter=DIAMETER).image, DIAMETER)


def test_windows_join_without_a_seam(plane, monkeypatch):
    whole = prediction.predict(plane, default_model())
    monkeypatch.setattr(prediction, "_WINDOW", 160)
    joined = prediction.predict(plane, default_model())
    assert ((whole.foreground > 0) != (joined.foreground > 0)).mean() < 1e-3
    assert np.abs(whole.relief - joined.relief).max() < 0.1


def test_the_number_of_threads_changes_nothing(plane):
    with worker_budget(1):
        alone = prediction.predict(plane, default_model())
    with worker_budget(3):
        shared = prediction.predict(plane, default_model())
    np.testing.assert_array_equal(shared.foreground, alone.foreground)
