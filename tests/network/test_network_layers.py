import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import cellgauge as cg
from cellgauge.imaging.threads import worker_budget
from cellgauge.network import prediction
from cellgauge.network.convolution import Arena, Convolution, Features
from cellgauge.network.inputs import Conditions
from cellgauge.network.model import DEFAULT_WEIGHTS, default_model
from cellgauge.network.unet import DIAMETER, LAYERS, forward, run_network


def features(values):
    framed = Features.empty(*values.shape, Arena(0))
    framed.values[:] = values
    return framed


def by_definition(values, weights, bias, stride, linear):
    size = weights.shape[1]
    pad = int(size > 1)
    padded = np.pad(values, [(pad, pad), (pad, pad), (0, 0)])
    windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
    sums = np.einsum("rcikl,okli->rco", windows, weights.astype(float), optimize=True) + bias
    return sums if linear else np.maximum(sums, 0)


@pytest.mark.parametrize("shape", [(2, 2), (6, 18), (10, 16), (4, 34)])
@pytest.mark.parametrize("name", ["down0", "down1", "encode2", "up1"])
def test_a_layer_matches_its_definition_and_keeps_its_frame_empty(name, shape):
    layer, rng = LAYERS[name], np.random.default_rng(0)
    values = rng.normal(size=(*shape, layer.inputs))
    weights = rng.normal(size=(layer.outputs, layer.size, layer.size, layer.inputs))
    arguments = weights, rng.normal(size=layer.outputs), layer.stride, layer.linear
    result = Convolution(*arguments)(features(values), Arena(0))
    np.testing.assert_allclose(result.values, by_definition(values, *arguments), atol=1e-3)
    assert np.count_nonzero(result.framed) == np.count_nonzero(result.values)


@pytest.mark.parametrize("shape", [(2, 2), (38, 54), (48, 32)])
def test_the_whole_network_matches_plain_numpy(shape):
    values = np.random.default_rng(1).normal(size=(*shape, 3))
    with np.load(DEFAULT_WEIGHTS, allow_pickle=False) as stored:
        arrays = dict(stored)
    layers = {
        name: lambda inputs, name=name, layer=layer: by_definition(
            inputs, arrays[name], arrays[f"{name}_bias"], layer.stride, layer.linear
        )
        for name, layer in LAYERS.items()
    }

    def join(fine, coarse):
        return fine + coarse.repeat(2, 0).repeat(2, 1)[: fine.shape[0], : fine.shape[1]]

    expected = forward(values, layers, join)
    np.testing.assert_allclose(
        run_network(features(values), default_model().layers).values, expected, atol=2e-3
    )


def test_the_weights_are_under_a_megabyte():
    assert DEFAULT_WEIGHTS.stat().st_size < 1_000_000


@pytest.fixture(scope="module")
def field():
    pixels = cg.simulate(shape=(500, 620), diameter=DIAMETER).image.astype(np.float32)
    return pixels, Conditions.of(pixels)


def test_windows_join_without_a_seam(field, monkeypatch):
    whole = prediction.run_scaled(*field, default_model())
    monkeypatch.setattr(prediction, "_WINDOW", 160)
    joined = prediction.run_scaled(*field, default_model())
    assert ((whole.foreground > 0) != (joined.foreground > 0)).mean() < 1e-3
    assert np.abs(whole.depth - joined.depth).max() < 0.1


def test_the_number_of_threads_changes_nothing(field):
    with worker_budget(1):
        alone = prediction.run_scaled(*field, default_model())
    with worker_budget(3):
        np.testing.assert_array_equal(
            prediction.run_scaled(*field, default_model()).foreground, alone.foreground
        )
