"""A crop as the training loop takes it: inputs, wanted answers and their weights."""

from typing import NamedTuple, Self

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.network.crops import Crop
from cellgauge.network.inputs import Conditions, network_inputs
from cellgauge.network.targets import targets
from cellgauge.network.unet import ANSWERS, FOREGROUND, POSITION, STRIDE


class TrainingExample(NamedTuple):
    """``inputs`` is (side, side, channels), and the others are (side / 2, side / 2, ANSWERS)."""

    inputs: FloatArray
    wanted: FloatArray
    weights: FloatArray

    @classmethod
    def of(cls, crop: Crop, conditions: Conditions) -> Self:
        """Prepare a crop whose side is a multiple of ``STRIDE``."""
        return cls(network_inputs(crop.planes, conditions).values, *targets(crop))

    def varied(self, rng: np.random.Generator) -> TrainingExample:
        """Return a copy that may be mirrored, and may end early as a padded image does."""
        down, across = rng.choice([1, -1], 2)
        inputs, wanted, weights = (part[::down, ::across] for part in self)
        channels = np.arange(ANSWERS)
        channels[FOREGROUND] = channels[FOREGROUND].reshape(2, 2)[::down, ::across].ravel()
        inputs, wanted, weights = inputs.copy(), wanted[..., channels], weights.copy()
        for channel, direction in enumerate((down, across), POSITION.start + 1):
            if direction < 0:
                wanted[..., channel] = 1 - wanted[..., channel]
        if rng.random() < 0.3:
            rows, columns = len(weights) - rng.integers(STRIDE // 2, size=2)
            inputs[2 * rows :] = inputs[:, 2 * columns :] = 0
            weights[rows:] = weights[:, columns:] = 0
        return TrainingExample(inputs, wanted, weights)
