"""The images that are timed: fresh simulated fields, and real ones where they are at hand."""

from typing import NamedTuple

import numpy as np

import cellgauge as cg
from benchmarks.datasets import true_diameter


class Field(NamedTuple):
    name: str
    image: np.ndarray
    truth: np.ndarray
    diameter: float


def simulated_fields(seed: int) -> list[Field]:
    """Return a small, a usual and two large fields."""
    fields = []
    for size, shape, count, diameter in (
        ("256×256", (256, 256), 20, 28),
        ("1.4 Mpx", (1024, 1344), 40, 90),
        ("14 Mpx", (3750, 3750), 300, 90),
        ("14 Mpx", (3750, 3750), 20_000, 14),
    ):
        image, truth = cg.simulate(shape=shape, count=count, diameter=diameter, seed=seed)
        fields.append(Field(f"{size}, {count:,} cells", image, truth, true_diameter(truth)))
    return fields
