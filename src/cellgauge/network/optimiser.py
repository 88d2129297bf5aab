"""Muon (Jordan et al. 2024) for the weights, and Adam's scaling for the biases."""

import math
from dataclasses import dataclass, field

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.threads import parallel_map
from cellgauge.network.unet import LAYERS, PARAMETERS, unpack

_VARIANCE_MOMENTUM = 0.99
#: An orthogonal update is scaled to this root mean square, which is about that of Adam's.
_UPDATE_SIZE = 0.2
#: The quintic that takes singular values towards 1, and how often it is applied.
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


@dataclass
class Optimiser:
    """The parameters under training, with all the state that a run needs to resume."""

    parameters: FloatArray
    momentum: FloatArray = field(default_factory=lambda: np.zeros(PARAMETERS, np.float32))
    variance: FloatArray = field(default_factory=lambda: np.zeros(PARAMETERS, np.float32))
    steps: int = 0

    def step(self, gradient: FloatArray, rate: float, decay: float, memory: float) -> None:
        """Move the parameters down a gradient, and shrink the weights by ``rate · decay``.

        ``memory`` is the share of the momentum that is carried over from the step before.
        """
        self.steps += 1
        self.momentum *= memory
        self.momentum += gradient
        vectors = self.parameters, gradient + memory * self.momentum, self.variance
        layers, directions, variances = map(unpack, vectors)

        def update_layer(name: str) -> None:
            shape = LAYERS[name]
            layer, direction, variance = layers[name], directions[name], variances[name].bias
            update = orthogonalised(direction.weights.reshape(-1, shape.outputs))
            update *= rate * _UPDATE_SIZE * math.sqrt(max(update.shape))
            layer.weights *= 1 - rate * decay
            layer.weights -= update.reshape(shape.shape)
            variance += max(1 - _VARIANCE_MOMENTUM, 1 / self.steps) * (direction.bias**2 - variance)
            layer.bias -= rate * _UPDATE_SIZE * direction.bias / (np.sqrt(variance) + 1e-12)

        parallel_map(update_layer, LAYERS)


def orthogonalised(matrix: FloatArray) -> FloatArray:
    """Return a matrix with the same singular vectors, and singular values near 1."""
    a, b, c = _NEWTON_SCHULZ
    # The iteration runs on the small Gram matrix, so the tall one is multiplied only twice.
    gram = matrix.T @ matrix
    norm = float(np.trace(gram)) + 1e-20
    gram /= norm
    identity = np.eye(len(gram), dtype=np.float32)
    product = identity / math.sqrt(norm)
    for _ in range(_ITERATIONS):
        factor = a * identity + b * gram + c * (gram @ gram)
        product, gram = product @ factor, factor @ gram @ factor
    return matrix @ product
