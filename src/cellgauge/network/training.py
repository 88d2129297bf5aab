"""The one training loop, for the default's weights and for learning from a user's cells."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.threads import parallel_map
from cellgauge.network.examples import TrainingExample
from cellgauge.network.features import Arena, Features, aligned_empty
from cellgauge.network.optimiser import Optimiser
from cellgauge.network.unet import ANSWERS, PARAMETERS, Layers, backpropagate, logistic, unpack

#: A batch is summed in halves, or parts of this size, so that threads cannot change the rounding.
_PART = 4
#: Gradients are clipped to this norm, so that one odd batch cannot take over the momentum.
_MAX_NORM = 2.0


class Schedule(NamedTuple):
    """A learning rate that rises for ``warm_up`` steps, and falls to 0 over a share of the run."""

    steps: int
    rate: float
    warm_up: int
    falling_share: float = 0.8
    weight_decay: float = 0.0
    momentum: float = 0.9

    def rate_at(self, step: int) -> float:
        """Return the rate of a step, counted from 0."""
        falling = (1 - step / self.steps) / self.falling_share
        return self.rate * min((step + 1) / self.warm_up, 1, falling)


def initial_parameters(rng: np.random.Generator) -> FloatArray:
    """Draw weights for a new network; layers start near the identity, so that depth is no harm."""
    parameters = aligned_empty(PARAMETERS)
    for layer in unpack(parameters).values():
        size, _, inputs, outputs = layer.weights.shape
        gain = 0.5 if layer.linear or size == 3 else 1.2
        layer.weights[:] = rng.normal(0, gain / size / math.sqrt(inputs), layer.weights.shape)
        layer.bias[:] = 0
        if size == 3:
            layer.weights[1, 1] += 0.7 * np.eye(inputs, outputs)
    return parameters


def train(
    optimiser: Optimiser, batches: Iterable[Sequence[TrainingExample]], schedule: Schedule
) -> None:
    """Take a step for each batch, going on from wherever the optimiser is in the schedule."""
    # The matrices are small, and idle BLAS threads spin on the cores that our own threads need.
    with threadpool_limits(1, "blas"):
        for batch in batches:
            gradient = loss_gradient(optimiser.parameters, batch)
            gradient *= _MAX_NORM / max(float(np.linalg.norm(gradient)), _MAX_NORM)
            rate = schedule.rate_at(optimiser.steps)
            optimiser.step(gradient, rate, schedule.weight_decay, schedule.momentum)


def loss_gradient(parameters: FloatArray, batch: Sequence[TrainingExample]) -> FloatArray:
    """Return the gradient of the weighted cross-entropy, as a mean over pixels and examples."""
    layers = unpack(parameters)
    parts = batched(batch, min(_PART, math.ceil(len(batch) / 2)), strict=False)
    gradient = np.zeros(PARAMETERS, np.float32)
    for sums in parallel_map(partial(_summed_gradients, layers), parts):
        for name, total in unpack(gradient).items():
            size, _, inputs, outputs = total.weights.shape
            by_line = total.weights.reshape(size, size * inputs, outputs)
            by_line += sums[name][0][:, : size * inputs]
            total.bias += sums[name][1]
    gradient /= sum(example.wanted[..., 0].size for example in batch)
    return gradient


def _summed_gradients(
    layers: Layers, examples: Sequence[TrainingExample]
) -> dict[str, tuple[FloatArray, FloatArray]]:
    sums = {name: layer.empty_gradients() for name, layer in layers.items()}
    for example in examples:
        inputs = Features.of(example.inputs, Arena())
        backpropagate(inputs, layers, partial(_cross_entropy_slope, example), sums)
    return sums


def _cross_entropy_slope(example: TrainingExample, outputs: Features) -> FloatArray:
    return (logistic(outputs.values[..., :ANSWERS]) - example.wanted) * example.weights
