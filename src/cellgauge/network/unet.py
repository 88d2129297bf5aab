"""The U-Net: its layers, what it answers, and the passes through it."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.network.convolution import Convolution
from cellgauge.network.features import Arena, Features

#: The network sees best where the typical nucleus is about this many pixels across.
DIAMETER = 24.0
#: The side, in input pixels, of one pixel of the deepest layer. Inputs are a multiple of it.
STRIDE = 16

#: Output channels, all log odds, at half the input's resolution. The foreground takes four, for a
#: 2×2 block of input pixels. ``network.targets`` defines them. The position within a nucleus
#: is only trained on, to make the network attend to whole nuclei.
FOREGROUND, DEPTH, SEAM, POSITION, SIZE = slice(0, 4), 4, 5, slice(6, 9), slice(9, 14)
ANSWERS = SIZE.stop
#: The diameter that each channel of ``SIZE`` stands for, in octaves from ``DIAMETER``.
SIZE_OCTAVES = np.arange(-2, 3)

#: The values per input pixel that a pass holds, without and with gradients.
_RUNNING_VALUES, _TRAINING_VALUES = 28, 150


class Layer(NamedTuple):
    """One convolution's shape. An even size halves the resolution."""

    inputs: int
    outputs: int
    size: int = 3
    linear: bool = False

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """The shape of the weights."""
        return self.size, self.size, self.inputs, self.outputs


#: In the order of the forward pass. The digit is the level, at 1 / 2^(level + 1) of the resolution.
LAYERS = {
    "down0": Layer(7, 32, size=4),
    "down1": Layer(32, 32, size=2),
    "encode1a": Layer(32, 32),
    "encode1b": Layer(32, 32),
    "down2": Layer(32, 64, size=2),
    "encode2a": Layer(64, 64),
    "encode2b": Layer(64, 64),
    "down3": Layer(64, 96, size=2),
    "encode3a": Layer(96, 96),
    "encode3b": Layer(96, 96),
    "encode3c": Layer(96, 96),
    "up2": Layer(96, 64, size=1, linear=True),
    "decode2a": Layer(64, 64),
    "decode2b": Layer(64, 64),
    "up1": Layer(64, 32, size=1, linear=True),
    "decode1a": Layer(32, 32),
    "decode1b": Layer(32, 32),
    "up0": Layer(32, 32, size=1, linear=True),
    "decode0": Layer(32, 32),
    "output": Layer(32, 32, size=1, linear=True),
}
#: All weights and biases lie in one vector, layer after layer.
PARAMETERS = sum(math.prod(layer.shape) + layer.outputs for layer in LAYERS.values())

type Layers = Mapping[str, Convolution]


def unpack(parameters: FloatArray) -> dict[str, Convolution]:
    """Return the layers, whose weights and biases are views of a vector of all parameters."""
    layers, start = {}, 0
    for name, layer in LAYERS.items():
        middle = start + math.prod(layer.shape)
        weights, start = parameters[start:middle].reshape(layer.shape), middle + layer.outputs
        layers[name] = Convolution(weights, parameters[middle:start], layer.linear)
    return layers


def logistic(log_odds: FloatArray) -> FloatArray:
    """Return probabilities; NumPy's tanh is vectorised, which SciPy's ``expit`` is not."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def forward[T](inputs: T, apply: Callable[[str, T], T], join: Callable[[T, T], T]) -> T:
    """Pass inputs through the layers by name; ``join(fine, coarse)`` adds two resolutions."""
    features, skipped = inputs, []
    for name in LAYERS:
        if name.startswith("down"):
            skipped.append(features)
        features = apply(name, features)
        if name.startswith("up"):
            features = join(skipped.pop(), features)
    return features


def run_network(inputs: Features, layers: Layers) -> Features:
    """Return the network's outputs."""
    arena = Arena(inputs.framed[..., 0].size * _RUNNING_VALUES)

    def apply(name: str, source: Features) -> Features:
        output = layers[name](source, arena)
        if not name.startswith("down"):
            arena.release(source.framed)
        return output

    return forward(inputs, apply, lambda fine, coarse: fine.plus_enlarged(coarse, fine))


def backpropagate(
    inputs: Features,
    layers: Layers,
    loss_slope: Callable[[Features], FloatArray],
    gradients: Mapping[str, tuple[FloatArray, FloatArray]],
) -> None:
    """Run the network, and add a loss's gradient by each layer's parameters to ``gradients``.

    ``loss_slope(outputs)`` returns the loss's gradient by the first ``ANSWERS`` outputs.
    """
    arena = Arena(inputs.framed[..., 0].size * _TRAINING_VALUES)
    slopes: dict[int, Features] = {}
    backward_steps: list[Callable[[], None]] = []

    def apply(name: str, source: Features) -> Features:
        output = layers[name](source, arena)
        backward_steps.append(partial(back_through_layer, name, source, output))
        return output

    def back_through_layer(name: str, source: Features, output: Features) -> None:
        layer, slope = layers[name], slopes[id(output)]
        layer.add_gradients(source, output, slope, gradients[name])
        if source is not inputs:
            slopes[id(source)] = layer.source_gradient(slope, slopes.get(id(source)), arena)

    def join(fine: Features, coarse: Features) -> Features:
        total = Features.empty(fine.rows, fine.columns, fine.channels, arena)
        backward_steps.append(partial(back_through_join, fine, coarse, total))
        return fine.plus_enlarged(coarse, total)

    def back_through_join(fine: Features, coarse: Features, total: Features) -> None:
        slope = slopes[id(total)]
        slopes[id(fine)], slopes[id(coarse)] = slope, slope.block_sums(arena)

    outputs = forward(inputs, apply, join)
    slope = Features.empty(outputs.rows, outputs.columns, outputs.channels, arena)
    slopes[id(outputs)] = slope
    slope.framed[:] = 0
    slope.values[..., :ANSWERS] = loss_slope(outputs)
    for step in reversed(backward_steps):
        step()
