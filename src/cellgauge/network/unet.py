"""The U-Net's shape, which training and inference share, and its stored weights."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from cellgauge.network.convolution import Arena, Convolution, Features

#: The network reads images in which the typical nucleus is this many pixels across.
DIAMETER = 24.0
#: The side, in input pixels, of one pixel of the deepest layer.
STRIDE = 16
#: Values per input pixel that hold all layers but the last.
_ARENA_PER_PIXEL = 21

#: Output channels. The output has half the input's resolution, so the foreground's log odds
#: take four channels, for a 2×2 block of input pixels.
FOREGROUND, DEPTH, SEAM = slice(0, 4), 4, 5


class Layer(NamedTuple):
    """One convolution's shape."""

    inputs: int
    outputs: int
    size: int = 3
    stride: int = 1
    linear: bool = False


LAYERS = {
    "down0": Layer(3, 16, size=4, stride=2),
    "down1": Layer(16, 32, stride=2),
    "encode1": Layer(32, 32),
    "down2": Layer(32, 48, stride=2),
    "encode2": Layer(48, 48),
    "down3": Layer(48, 64, stride=2),
    "encode3": Layer(64, 64),
    "decode3": Layer(64, 64),
    "up2": Layer(64, 48, size=1, linear=True),
    "decode2": Layer(48, 48),
    "up1": Layer(48, 32, size=1, linear=True),
    "decode1": Layer(32, 32),
    "up0": Layer(32, 16, size=1, linear=True),
    "decode0": Layer(16, 16),
    "output": Layer(16, 16, size=1, linear=True),
}


def forward[T](inputs: T, layers: Mapping[str, Callable[[T], T]], join: Callable[[T, T], T]) -> T:
    """Pass inputs through the layers; ``join(fine, coarse)`` adds two resolutions."""
    level0 = layers["down0"](inputs)
    level1 = layers["encode1"](layers["down1"](level0))
    level2 = layers["encode2"](layers["down2"](level1))
    level3 = layers["decode3"](layers["encode3"](layers["down3"](level2)))
    level2 = layers["decode2"](join(level2, layers["up2"](level3)))
    level1 = layers["decode1"](join(level1, layers["up1"](level2)))
    level0 = layers["decode0"](join(level0, layers["up0"](level1)))
    return layers["output"](level0)


def run_network(inputs: Features, fitted: Mapping[str, Convolution]) -> Features:
    """Apply the fitted network."""
    arena = Arena(inputs.rows * inputs.columns * _ARENA_PER_PIXEL)
    layers = {name: partial(layer, arena=arena) for name, layer in fitted.items()}
    return forward(inputs, layers, Features.add_enlarged)
