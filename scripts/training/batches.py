"""Batches of varied and soiled crops."""

import math

import numpy as np

from cellgauge.imaging.smoothing import gaussian
from cellgauge.network.crops import Crop, random_crop
from cellgauge.network.examples import TrainingExample
from cellgauge.network.inputs import Conditions
from cellgauge.network.unet import DIAMETER, SIZE
from scripts.training import artefacts
from scripts.training.artefacts import log_uniform

SIDE, BATCH = 144, 8
#: Making a crop takes half as long as learning from it, so each is used this many times.
USES = 4
#: A run can resume after each round of this many steps.
ROUND = 400


def round_of_batches(groups, rng):
    """Yield ``ROUND`` batches."""
    shares = np.array([group.share for group in groups])
    chosen = rng.choice(len(groups), ROUND * BATCH // USES, p=shares / shares.sum())
    examples = [example(groups[index], rng) for index in chosen]
    for _ in range(USES):
        for batch in rng.permutation(len(examples)).reshape(-1, BATCH):
            yield [examples[index].varied(rng) for index in batch]


def example(group, rng):
    """Make one example from a group's images, or now and then from an empty well."""
    if rng.random() < 0.05:
        return _empty_well(rng)
    # The network must tell a nucleus's size even far from its own scale, to choose that scale.
    zoom = log_uniform(rng, 0.2, 6) if rng.random() < 0.2 else math.exp(rng.normal(0.03, 0.24))
    image = group.images[rng.integers(len(group.images))]
    crop = _crop(image, zoom, rng)
    if zoom < 0.5:
        crop.known[:] = 1  # At this size mirrored nuclei are as good as any.
    if len(crop.planes) > 1:
        if rng.random() < group.changed:
            crop = crop._replace(planes=_varied_stack(crop.planes, rng))
    else:
        crop = _varied_plane(crop, image, zoom, group, rng)
    made = TrainingExample.of(crop, _conditions(crop, rng))
    if not 0.45 < zoom < 2.2:
        made.weights[..., : SIZE.start] *= 0.3
    return made


def _crop(image, zoom, rng):
    step = image.diameter / (DIAMETER * zoom)
    centre = rng.uniform(0, image.labels.shape)
    if rng.random() < 0.75:
        spread = [0.4 * image.diameter / image.z_step, SIDE * step / 5, SIDE * step / 5]
        centre = rng.choice(image.centres) + rng.normal(0, spread)
    return random_crop(image, centre, SIDE, step, rng)


def _varied_plane(crop, image, zoom, group, rng):
    if rng.random() < group.crowded:
        # Small nuclei beside large ones are often condensed, and so brighter.
        size, power = min(rng.uniform(0.3, 1.6), 1.0), rng.uniform(0, 1)
        for _ in range(rng.integers(1, 4) if size > 0.6 else 1):
            other = _crop(image, zoom * size, rng)
            crop = artefacts.crowd(crop, other._replace(planes=other.planes / size**power), rng)
    if 0 < np.count_nonzero(inside := crop.labels[::3, ::3] > 0) < inside.size:
        # Artefacts are in proportion to the nuclei, so that faint ones are not simply erased.
        sparse = crop.planes[0, ::3, ::3]
        contrast = np.median(sparse[inside]) - np.median(sparse[~inside])
        crop = crop._replace(planes=crop.planes / np.clip(2 * contrast, 0.15, 1))
    pixels, diameter = crop.planes[0], zoom * DIAMETER
    if rng.random() < group.defocused:
        pixels = artefacts.defocus(pixels, diameter, rng)
    elif rng.random() < group.changed:
        pixels = artefacts.restain(crop, diameter, rng)
        if rng.random() < 0.2:
            pixels = pixels + artefacts.ghosts(_crop(image, zoom, rng), diameter, rng)
        pixels = artefacts.photograph(artefacts.soil(pixels, diameter, rng), diameter, rng)
    elif rng.random() < 0.08:
        pixels = artefacts.jpeg(pixels, log_uniform(rng, 30, 200), rng)
    elif rng.random() < 0.3:
        pixels = np.maximum(pixels + 0.02, 0) ** log_uniform(rng, 0.7, 1.4)
    if rng.random() < 0.07:
        debris = artefacts.large_debris(SIDE, diameter, rng)
        ceiling = max(pixels.max(), debris.max() * rng.uniform(0.5, 2))
        pixels = np.minimum(pixels + debris, ceiling)
        hidden = (debris > 0.5) & (crop.labels > 0)
        crop = crop._replace(known=crop.known * ~hidden)
    if rng.random() < 0.05:
        inside = artefacts.well_edge(SIDE, rng)
        pixels = pixels + log_uniform(rng, 0.05, 2) * (inside if rng.random() < 0.5 else 1 - inside)
    if rng.random() < 0.08:
        pixels = artefacts.shade(pixels, rng)
    return crop._replace(planes=pixels.astype(np.float32)[None])


def _varied_stack(planes, rng):
    if rng.random() < 0.4:
        sigma = rng.uniform(0.5, 1.8)
        planes = np.stack([gaussian(plane, sigma) for plane in planes])
    if rng.random() < 0.4:
        planes = planes * np.exp(rng.uniform(0, 0.6) * artefacts.texture(rng, SIDE, 60))
    if rng.random() < 0.5:
        noise = np.stack([artefacts.texture(rng, SIDE, 1) for _ in planes])
        planes = planes + log_uniform(rng, 0.01, 0.15) * noise
    planes = np.maximum(planes + 0.03, 0) ** log_uniform(rng, 0.7, 1.4)
    return planes.astype(np.float32)


def _empty_well(rng):
    pixels = artefacts.empty_well(SIDE, rng)
    spread = np.ptp(pixels) + 1e-3
    if rng.random() < 0.2:
        pixels = pixels + spread * log_uniform(rng, 0.5, 20) * artefacts.well_edge(SIDE, rng)
    elif rng.random() < 0.25:
        pixels = artefacts.shade(pixels / spread * log_uniform(rng, 0.003, 0.1), rng)
    nothing = np.zeros((SIDE, SIDE), np.float32)
    tables = np.array([DIAMETER]), np.array([np.nan])
    planes = pixels.astype(np.float32)[None]
    if rng.random() < 0.1:
        noise = np.stack([artefacts.texture(rng, SIDE, 1) for _ in range(5)])
        planes = planes + np.float32(spread / 5) * noise
    crop = Crop(planes, nothing.astype(np.int32), nothing, nothing + 1, *tables)
    return TrainingExample.of(crop, Conditions.of(planes[0]))


def _conditions(crop, rng):
    """Measure a crop, and allow for a whole image whose levels lie beyond the crop's."""
    dark, bright, sharpness = Conditions.of(crop.planes[0])
    if not crop.labels.any():
        sharpness = rng.uniform(0.35, 0.65)
    sharpness += rng.normal(0, 0.1 if rng.random() < 0.15 else 0.025)
    span = max(bright - dark, 0.6) * math.exp(rng.normal(0, 0.25))
    if rng.random() < 0.2:
        dark -= span * log_uniform(rng, 0.005, 1.5)
        span = max(span, bright - dark)
    if rng.random() < 0.2:
        span *= log_uniform(rng, 0.25, 16)
    return Conditions(dark, dark + span, sharpness)
