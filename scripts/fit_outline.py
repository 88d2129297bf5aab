"""Fit the network of the Outline tool: ``python -m scripts.fit_outline START``.

START is the ``first.bin`` of ``scripts.train_network``. Like that, this run leaves out the images
that ``benchmarks.held_out`` names, on which ``benchmarks.editing`` scores it.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from benchmarks.datasets import load, true_diameter
from benchmarks.editing import random_point
from benchmarks.held_out import is_fitted
from cellgauge.editing.click_network import (
    CLICK_CHANNEL,
    SIDE,
    WEIGHTS_FILE,
    View,
    click_inputs,
    read_view,
)
from cellgauge.editing.edit import Region, corner
from cellgauge.network.examples import TrainingExample
from cellgauge.network.model import Model
from cellgauge.network.optimiser import Optimiser
from cellgauge.network.training import Schedule, train
from cellgauge.network.unet import ANSWERS, FOREGROUND, unpack
from cellgauge.simulation.field import simulate

#: Each set's share of the clicks. All may be fitted to under their licences.
SHARES = {"dsb2018": 0.2, "dsb2018_more": 0.24, "tissue": 0.24, "bbbc039": 0.13, "kromp": 0.11}
SIMULATED_FIELDS, BATCH = 60, 16


class Cell(NamedTuple):
    """A cell to click on; ``layers`` are an empty reference, and one with some cells drawn."""

    image: np.ndarray
    layers: tuple[np.ndarray, np.ndarray]
    typical_diameter: float
    region: Region


def cells_of(pairs: list, share: float, rng: np.random.Generator) -> list[tuple[Cell, float]]:
    """List the cells of some images, each with its chance; crowded images weigh somewhat more."""
    cells, weights = [], []
    for image, reference in (pair for pair in pairs if pair[1].any()):
        is_drawn = (rng.random(reference.max() + 1) < 0.5)[reference] & (reference > 0)
        layers, diameter = (np.zeros_like(is_drawn), is_drawn), true_diameter(reference)
        boxes = [(i, box) for i, box in enumerate(ndi.find_objects(reference), 1) if box]
        cells += [Cell(image, layers, diameter, Region(b, reference[b] == i)) for i, b in boxes]
        weights += [len(boxes) ** -0.3] * len(boxes)
    return list(zip(cells, share * np.divide(weights, sum(weights)), strict=True))


def simulated_pair(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Make nuclei, whole cells, or flat shapes as in a saturated image."""
    kind = rng.choice(["nuclei", "spread", "flat"])
    seed = int(rng.integers(10**6, 10**9))
    image, labels = simulate(
        "spread" if kind == "spread" else "nuclei", shape=(320, 320), seed=seed
    )
    if kind == "flat":
        image = ndi.gaussian_filter((labels > 0).astype(np.float32), rng.uniform(0, 1.2))
        image += rng.normal(0, rng.uniform(0, 0.05), image.shape)
    return image, labels


def example(cell: Cell, rng: np.random.Generator) -> TrainingExample:
    """Click a cell, and view it either as the tool first does, or roughly centred and to scale."""
    click, (box, mask) = random_point(cell.region, rng), cell.region
    if rng.random() < 0.4:
        centre, diameter = click, cell.typical_diameter * rng.lognormal(0, 0.3)
    else:
        diameter = 2 * math.sqrt(mask.sum() / math.pi) * rng.lognormal(0, 0.25)
        centre = np.argwhere(mask).mean(axis=0) + corner(box) + rng.normal(0, 0.18 * diameter, 2)
    angle = rng.uniform(0, 2 * math.pi) if rng.random() < 0.5 else rng.integers(4) * math.pi / 2
    view, stretch = View.of(centre, diameter, angle), rng.lognormal(0, 0.07)
    view = view._replace(matrix=view.matrix @ np.diag([stretch, rng.choice([-1, 1]) / stretch]))
    pixels = read_view(cell.image, view)
    if rng.random() < 0.5:
        pixels = (pixels + 0.02) ** rng.lognormal(0, 0.25)
    if rng.random() < 0.15:
        pixels = ndi.gaussian_filter(pixels, rng.uniform(0.4, 1.2))
    if rng.random() < 0.2:
        pixels += rng.normal(0, rng.uniform(0, 0.25) * pixels.std(), pixels.shape)
    empty, partly_drawn = cell.layers
    labels = empty if partly_drawn[click] or rng.random() < 0.4 else partly_drawn
    inputs = click_inputs(pixels.astype(np.float32), labels, view, click)
    inside = view.sample(mask, corner(box), beyond="grid-constant")
    wanted, weights = np.zeros((2, SIDE // 2, SIDE // 2, ANSWERS), np.float32)
    blocks = inside.reshape(SIDE // 2, 2, SIDE // 2, 2).swapaxes(1, 2)
    wanted[..., FOREGROUND], weights[..., FOREGROUND] = blocks.reshape(*wanted.shape[:2], 4), 1
    return TrainingExample(inputs, wanted, weights)


def batches(steps: int, rng: np.random.Generator) -> Iterator[list[TrainingExample]]:
    simulated = [simulated_pair(rng) for _ in range(SIMULATED_FIELDS)]
    found = cells_of(simulated, 1 - sum(SHARES.values()), rng)
    for name, share in SHARES.items():
        pairs = enumerate(load(name))
        fitted = [pair[1:] for i, pair in pairs if is_fitted(name, i, pair.name, final=False)]
        found += cells_of(fitted, share, rng)
    cells, chances = zip(*found, strict=True)
    for chosen in rng.choice(len(cells), (steps, BATCH), p=chances):
        yield [example(cells[index], rng) for index in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("start", type=Path, help="the weights to start from")
    parser.add_argument("--steps", type=int, default=8000)
    options = parser.parse_args()
    parameters = Model.from_bytes(options.start.read_bytes()).parameters()
    first_layer = next(iter(unpack(parameters).values()))
    first_layer.weights[:, :, CLICK_CHANNEL:] *= 0.3  # Those channels held other planes.
    schedule = Schedule(options.steps, rate=2.5e-3, warm_up=50, weight_decay=0.03)
    train(Optimiser(parameters), batches(options.steps, np.random.default_rng(0)), schedule)
    WEIGHTS_FILE.write_bytes(Model.of(parameters).to_bytes())


if __name__ == "__main__":
    main()
