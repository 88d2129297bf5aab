"""The images that the network is fitted to: two CC0 sets, less a held-out part, and simulations."""

from typing import NamedTuple

import numpy as np
import tifffile
from scipy import ndimage as ndi

from benchmarks.held_out import fitted
from cellgauge.imaging.smoothing import gaussian
from cellgauge.simulation.field import simulate
from scripts.training.artefacts import log_uniform
from scripts.training.crops import Source

_SHAPE = (208, 208)


class Group(NamedTuple):
    """Images of one kind, their share of the crops, and how often a crop gets each change."""

    sources: list[Source]
    share: float
    crowded: float
    changed: float
    defocused: float = 0.03


def training_groups(folder, fields, rng):
    """Read the real sets, and simulate about ``fields`` images of each common kind."""

    def real(name):
        images = fitted(sorted((folder / name / "images").glob("*.tif")))
        pairs = [(path, folder / name / "references" / path.name) for path in images]
        return [Source.of(*map(tifffile.imread, pair)) for pair in pairs]

    def simulated(draw, count):
        return [Source.of(*draw(rng)) for _ in range(count)]

    return [
        Group(real("bbbc039"), 0.31, crowded=0.25, changed=0.7),
        Group(real("dsb2018"), 0.325, crowded=0.25, changed=0.7),
        Group(simulated(_culture, fields), 0.11, crowded=0.1, changed=0.6),
        Group(simulated(_tissue, fields), 0.15, crowded=0.1, changed=0.4),
        Group(simulated(_spread, fields // 2), 0.065, crowded=0, changed=0.2, defocused=0),
        Group(simulated(_silhouettes, fields // 3), 0.04, crowded=0, changed=0.4, defocused=0.35),
    ]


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
