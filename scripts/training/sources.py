"""The images that the network is fitted to: openly licensed sets, and simulations."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from benchmarks.datasets import load
from benchmarks.held_out import is_fitted
from cellgauge.imaging.smoothing import gaussian
from cellgauge.network.crops import LabelledImage
from cellgauge.network.inputs import Conditions
from cellgauge.simulation.field import simulate
from cellgauge.simulation.stacks import simulate_stack
from scripts.training.artefacts import log_uniform

_SHAPE = (208, 208)
#: In pixels. That of the organoids is not stated, and follows from their nuclei being round.
_Z_STEPS = {"embryos": 2.2, "organoids": 5.0}


class Group(NamedTuple):
    """Images of one kind, their share of the crops, and how often a crop gets each change."""

    images: list[LabelledImage]
    share: float
    crowded: float = 0.0
    changed: float = 0.0
    defocused: float = 0.0


def real_groups(final):
    """Read the real sets. The small ones' held-out images join only in the ``final`` stage."""

    def real(*names):
        return [
            _normalised(pair.image, pair.reference, _Z_STEPS.get(name, 1.0))
            for name in names
            for index, pair in enumerate(load(name))
            if is_fitted(name, index, pair.name, final)
        ]

    kromp = real("kromp")
    return [
        Group(real("bbbc039"), 0.15, crowded=0.2, changed=0.6, defocused=0.02),
        Group(real("dsb2018", "dsb2018_more"), 0.24, crowded=0.2, changed=0.55, defocused=0.02),
        # A section holds ten times the nuclei of a cytospin.
        Group(kromp + 2 * [each for each in kromp if each.diameter < 40], 0.13, 0.15, 0.45, 0.01),
        Group(real("tissue"), 0.19, crowded=0.15, changed=0.35),
        Group(real("embryos"), 0.055, changed=0.5),
        Group(real("organoids"), 0.05, changed=0.5),
    ]


def simulated_groups(fields, rng):
    """Simulate about ``fields`` images of each common kind."""

    def simulated(draw, count):
        return [_normalised(*draw(rng)) for _ in range(count)]

    return [
        Group(simulated(_culture, fields), 0.045, crowded=0.1, changed=0.6, defocused=0.03),
        Group(simulated(_tissue, fields), 0.06, crowded=0.1, changed=0.5, defocused=0.02),
        Group(simulated(_spread, fields // 2), 0.045, changed=0.2),
        Group(simulated(_silhouettes, fields // 3), 0.025, changed=0.4, defocused=0.35),
        Group(simulated(_stack, fields // 4), 0.045, changed=0.3),
    ]


def _normalised(image, reference, z_step=1.0):
    """Put the image's dark and bright levels at 0 and 1."""
    pixels = image.astype(np.float32)
    dark, bright, _ = Conditions.of(pixels.reshape(-1, pixels.shape[-1]))
    return LabelledImage.of((pixels - dark) / (bright - dark), reference, z_step=z_step)


def _stack(rng):
    z_step, diameter = log_uniform(rng, 1, 7), rng.uniform(14, 26)
    flattening = log_uniform(rng, 1, 2) if rng.random() < 0.5 else 1.0
    depth = rng.uniform(1.6, 3.5) * diameter / flattening
    side = 16 * round(diameter * 6 / 16)
    image, labels = simulate_stack(
        (max(int(depth / z_step), 5), side, side),
        z_step=z_step,
        diameter=diameter,
        count=int(log_uniform(rng, 8, 70)),
        flattening=flattening,
        crowding=rng.random(),
        brightness_spread=rng.uniform(0.1, 0.6),
        texture=rng.uniform(0, 0.4),
        blur=rng.uniform(0.5, 1.5),
        axial_blur=log_uniform(rng, 1, 4.5),
        widefield=log_uniform(rng, 0.02, 1) if rng.random() < 0.6 else 0.0,
        snr=log_uniform(rng, 2.5, 60),
        seed=int(rng.integers(10**6, 10**9)),
    )
    return image, labels, z_step


def _as_drawn(field):
    """Widen the truth by about half a pixel, since people outline a nucleus outside its blur."""
    around = ndi.grey_dilation(field.labels, 3)
    near = ndi.uniform_filter((field.labels > 0).astype(np.float32), 3) > 0.3
    light = gaussian(field.image, 0.7)
    lit = light - ndi.minimum_filter(light, 5) > 0.2 * ndi.morphological_gradient(light, 5)
    return field.image, np.where((field.labels == 0) & near & lit, around, field.labels)


def _nuclei(rng):
    return {
        "shape": _SHAPE,
        "seed": int(rng.integers(10**6, 10**9)),
        "diameter": rng.uniform(24, 32),
        "size_spread": rng.uniform(0.08, 0.35),
        "elongation": log_uniform(rng, 1.1, 2.3),
        "irregularity": rng.uniform(0.05, 0.55),
        "lobed": rng.uniform(0, 0.5),
        "overlap": rng.uniform(0.03, 0.25),
        "brightness_spread": rng.uniform(0.1, 0.5),
        "taper": rng.uniform(0.1, 0.85),
        "texture": rng.uniform(0.03, 0.3),
        "speckles": log_uniform(rng, 0.1, 2),
        "nucleoli": rng.uniform(0, 0.8),
        "rim": log_uniform(rng, 0.03, 1.5),
        "seam": rng.uniform(0, 0.7),
        "transparency": rng.choice([0, rng.random()]),
        "halo": rng.uniform(0, 0.6),
        "blur": rng.uniform(0.3, 1.3),
        "snr": log_uniform(rng, 6, 150),
    }


def _culture(rng):
    settings = {
        "coverage": rng.uniform(0.05, 0.4),
        "clustering": rng.uniform(0, 0.7),
        "haze": log_uniform(rng, 0.005, 0.2),
        "debris": rng.choice([0, rng.uniform(0, 1)]),
    }
    return _as_drawn(simulate("nuclei", **_nuclei(rng) | settings))


def _tissue(rng):
    settings = {
        "coverage": rng.uniform(0.3, 0.9),
        "clustering": rng.uniform(0.4, 1),
        "haze": log_uniform(rng, 0.03, 0.45),
        "blobs": rng.uniform(0, 0.1),
        "defocus": rng.uniform(0, 1.5),
        "taper": rng.uniform(0, 0.6),
        "seam": rng.uniform(0.1, 0.8),
    }
    return _as_drawn(simulate("tissue", **_nuclei(rng) | settings))


def _spread(rng):
    field = simulate(
        "spread",
        shape=(320, 320),
        seed=int(rng.integers(10**6, 10**9)),
        diameter=48,
        coverage=rng.uniform(0.05, 0.25),
        size_spread=rng.uniform(0.2, 0.45),
        protrusions=rng.uniform(0.2, 1),
        irregularity=rng.uniform(0.5, 1),
        body=log_uniform(rng, 0.7, 10),
        rim=log_uniform(rng, 0.2, 2.5),
        texture=rng.uniform(0.1, 0.45),
        feather=rng.uniform(0, 2),
        blur=rng.uniform(0.4, 1),
        halo=rng.uniform(0, 0.1),
        snr=log_uniform(rng, 40, 600),
    )
    return _as_drawn(field)


def _silhouettes(rng):
    """Draw flat shapes, as in a mask or a saturated image."""
    settings = {"coverage": rng.uniform(0.03, 0.45), "clustering": rng.uniform(0, 0.9), "lobed": 0}
    settings |= {"elongation": log_uniform(rng, 1, 2), "irregularity": log_uniform(rng, 0.01, 0.6)}
    settings |= {"overlap": rng.uniform(0.05, 0.3)}
    labels = simulate("nuclei", **_nuclei(rng) | settings).labels
    return labels > 0, labels
