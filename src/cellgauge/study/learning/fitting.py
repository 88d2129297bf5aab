"""Going on with a model's training, on crops of drawn regions."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched

import numpy as np

from cellgauge.core.progress import checkpoint
from cellgauge.imaging.threads import parallel_map
from cellgauge.methods.auto.scale import measure_diameter
from cellgauge.network.crops import random_crop
from cellgauge.network.examples import TrainingExample
from cellgauge.network.grid import network_step
from cellgauge.network.inputs import Conditions
from cellgauge.network.model import Model
from cellgauge.network.optimiser import Optimiser
from cellgauge.network.training import Schedule, train
from cellgauge.network.unet import SIZE
from cellgauge.study.learning.supervision import Supervision

#: In a second or two, many small steps with little momentum teach far more than a few large ones,
#: above all that something which looks like a nucleus is none.
_SIDE, _BATCH, _MOMENTUM = 64, 4, 0.6
_WARM_UP, _BATCHES_AT_ONCE = 3, 8
#: The share of crops far from the network's scale, which teach it to tell these cells' size.
_OFF_SCALE = 0.12
_SIZE_WEIGHT = 3
_REGIONS_MEASURED, _LARGEST_FACTOR = 5, 1.4


def fit(
    model: Model, taught: Sequence[Supervision], steps: int, rate: float, rng: np.random.Generator
) -> Model:
    """Return a model after this many more steps of training, at this peak learning rate."""
    taught = [each for each in taught if len(each.centres)]
    if not taught:
        return model
    diameter = float(np.median([each.image.diameter for each in taught]))
    optimiser = Optimiser(model.parameters())
    schedule = Schedule(steps, rate, _WARM_UP, momentum=_MOMENTUM)
    train(optimiser, _batches(taught, diameter, steps, rng), schedule)
    factor = _size_factor(Model.of(optimiser.parameters, diameter), taught)
    return Model.of(optimiser.parameters, diameter, factor)


def _size_factor(model: Model, taught: Sequence[Supervision]) -> float:
    """Compare the drawn diameters with those that a model measures in the same regions.

    A model that has learnt to reject small objects, say, takes the rest for larger than they are.
    """
    ratios = []
    for image in (each.image for each in taught[:_REGIONS_MEASURED]):
        plane = np.count_nonzero(image.labels, axis=(1, 2)).argmax()
        ratios.append(image.diameter / measure_diameter(image.pixels[plane], 0, model))
    return float(np.clip(np.median(ratios), 1 / _LARGEST_FACTOR, _LARGEST_FACTOR))


def _batches(
    taught: Sequence[Supervision], diameter: float, steps: int, rng: np.random.Generator
) -> Iterator[Sequence[TrainingExample]]:
    for done in range(0, steps, _BATCHES_AT_ONCE):
        checkpoint(done / steps)
        seeds = rng.spawn(min(_BATCHES_AT_ONCE, steps - done) * _BATCH)
        examples = parallel_map(partial(_example, taught, diameter), seeds)
        yield from batched(examples, _BATCH, strict=True)


def _example(
    taught: Sequence[Supervision], diameter: float, rng: np.random.Generator
) -> TrainingExample:
    counts = np.array([len(each.centres) for each in taught])
    region, image, conditions, centres = taught[rng.choice(len(taught), p=counts / counts.sum())]
    is_off_scale = rng.random() < _OFF_SCALE
    octaves = rng.uniform(-1.8, 1.5) if is_off_scale else rng.normal(0, 0.25)
    # An image will be run at a scale between that of its few drawn cells and that of all.
    step = network_step(diameter * (image.diameter / diameter) ** rng.random()) / 2**octaves
    depth = 0 if region.planes else 0.5 * image.diameter / image.z_step
    centre = rng.choice(centres) + rng.normal(0, [depth, _SIDE * step / 5, _SIDE * step / 5])
    crop = random_crop(image, centre, _SIDE, step, rng)

    # The user's other images differ in exposure, contrast and focus.
    dark, bright, sharpness = conditions
    levels = np.maximum((crop.planes - dark) / (bright - dark) + 0.02, 0)
    planes = levels ** math.exp(rng.normal(0, 0.15)) - 0.02
    varied = Conditions(0, math.exp(rng.normal(0, 0.3)), sharpness + rng.normal(0, 0.025))
    example = TrainingExample.of(crop._replace(planes=planes.astype(np.float32)), varied)
    # Size is taught inside cells alone, or false objects of one size would bias it to the others.
    example.weights[..., SIZE] *= _SIZE_WEIGHT * example.wanted[..., SIZE].sum(-1, keepdims=True)
    if is_off_scale:
        example.weights[..., : SIZE.start] *= 0.3
    return example.varied(rng)
