"""Batches of inputs and answers."""

import math

import numpy as np

from cellgauge.network.inputs import Conditions, network_inputs
from cellgauge.network.unet import DIAMETER
from scripts.training.artefacts import (
    defocus,
    empty_well,
    ghosts,
    log_uniform,
    photograph,
    restain,
    shade,
    soil,
)
from scripts.training.crops import crowd, random_crop
from scripts.training.targets import depth, seams

#: Unequal sides, so that the network meets every alignment of the image's far border.
SIDES = (106, 112, 118, 124, 128, 132)
BATCH = 10
#: Making a crop takes as long as learning from it, so each is used this many times.
USES = 4
_CROPS_AT_ONCE = 50 * BATCH


def batches(groups, rng):
    """Yield (BATCH, side, side, 3) inputs and (BATCH, 4, side, side) answers, without end.

    The answers are foreground, depth, seam, and how much each pixel counts.
    """
    shares = [group.share for group in groups]
    while True:
        crops = {side: [] for side in SIDES}
        for side, made in crops.items():
            for index in rng.choice(len(groups), _CROPS_AT_ONCE, p=shares):
                made.append(example(groups[index], side, rng))
        for _ in range(USES):
            for chosen in rng.permutation(_CROPS_AT_ONCE).reshape(-1, BATCH):
                for made in crops.values():
                    yield _turned([made[index] for index in chosen], rng)


def _turned(examples, rng):
    inputs, answers = (np.stack(part) for part in zip(*examples, strict=True))
    down, across = rng.choice([-1, 1], 2)
    inputs, answers = inputs[:, ::down, ::across], answers[:, :, ::down, ::across]
    return inputs.copy(), answers.copy()


def example(group, side, rng):
    """Return one crop's inputs and answers."""
    if rng.random() < 0.03:
        pixels = empty_well(side, rng)
        if rng.random() < 0.3:
            pixels = shade(pixels / np.ptp(pixels) * log_uniform(rng, 0.003, 0.1), rng)
        answers = np.zeros((4, side, side), np.float32)
        answers[-1] = 1
        return network_inputs(pixels, Conditions.of(pixels)).values, answers

    # Some crops are far off the network's scale, as the first guess of the diameter can be.
    zoom = log_uniform(rng, 0.4, 2.2) if rng.random() < 0.18 else math.exp(rng.normal(-0.03, 0.17))
    source = group.sources[rng.integers(len(group.sources))]
    crop = random_crop(source, side, zoom, rng)
    if rng.random() < group.crowded:
        # Small nuclei beside large ones are often condensed, and so brighter.
        relative_size, power = min(rng.uniform(0.45, 1.6), 1.0), rng.uniform(0, 1.5)
        for _ in range(rng.integers(1, 4)):
            other = random_crop(source, side, zoom * relative_size, rng)
            crop = crowd(crop, other._replace(pixels=other.pixels / relative_size**power), rng)
    pixels, diameter = crop.pixels, zoom * DIAMETER
    if rng.random() < group.defocused:
        pixels = defocus(pixels, diameter, rng)
    elif rng.random() < group.changed:
        pixels = restain(crop, diameter, rng)
        if rng.random() < 0.25:
            pixels = pixels + ghosts(random_crop(source, side, zoom, rng), diameter, rng)
        pixels = photograph(soil(pixels, diameter, rng), diameter, rng)
    if rng.random() < 0.12:
        pixels = shade(pixels, rng)

    # The levels of a whole image can lie beyond those of the crop.
    dark, bright, sharpness = Conditions.of(pixels)
    if not crop.labels.any():
        sharpness = rng.uniform(0.35, 0.65)
    sharpness += rng.normal(0, 0.02)
    span = max(bright - dark, 0.6) * math.exp(rng.normal(0, 0.25))
    if rng.random() < 0.2:
        span *= log_uniform(rng, 0.2, 8)
    if rng.random() < 0.3:
        dark -= span * log_uniform(rng, 0.005, 0.4)
    answers = crop.foreground, depth(crop.labels), seams(crop.labels), crop.known
    return network_inputs(pixels, Conditions(dark, dark + span, sharpness)).values, np.stack(
        answers
    )
