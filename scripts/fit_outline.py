"""Fit the weights with which Outline ranks its rings: ``python -m scripts.fit_outline``.

It leaves out every fourth image of each set, which ``benchmarks.editing`` reports separately.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from benchmarks.datasets import load, true_diameter
from benchmarks.editing import inner_cells, iou, is_held_out, random_point
from cellgauge.editing.edit import enclosed
from cellgauge.editing.outline import read_surroundings
from cellgauge.editing.outline_ranker import WEIGHTS_FILE, measure
from cellgauge.editing.proposals import propose

CLICKS = {"u2os": 2000, "nih3t3": 1300, "bbbc039": 7500, "dsb2018": 1200, "neuroblastoma": 100}
HIDDEN_UNITS = 16
WEIGHT_DECAY = 4e-5


def examples(name: str, count: int, random: np.random.Generator) -> list[tuple[np.ndarray, list]]:
    """Return the measures and the IoU of every ring, for random clicks in a set's cells."""
    cells = []
    for number, (_, image, reference) in enumerate(load(name)):
        if reference.any() and not is_held_out(number):
            is_drawn = random.random(reference.max() + 1) < 0.4
            layers = np.zeros_like(reference), reference * is_drawn[reference]
            diameter = true_diameter(reference)
            cells += [(image, layers, diameter, cell) for cell in inner_cells(reference)]
    found = []
    for index in np.resize(random.permutation(len(cells)), count):
        image, (empty, partly_drawn), diameter, cell = cells[index]
        point = random_point(cell, random)
        labels = empty if partly_drawn[point] or random.random() < 0.5 else partly_drawn
        window, surroundings = read_surroundings(
            image, labels, point, diameter * random.lognormal(0.02, 0.13)
        )
        rings = propose(surroundings)
        scores = [iou(cell, enclosed(ring, image.shape)) for ring in window.to_image(rings)]
        found.append((measure(surroundings, rings), scores))
    return found


def fit(measures: np.ndarray, scores: np.ndarray, random: np.random.Generator) -> dict:
    """Maximise the expected worth of the ring that a softmax over the merits would pick."""
    mean, spread = measures.mean(axis=(0, 1)), measures.std(axis=(0, 1))
    inputs = ((measures - mean) / spread).reshape(-1, len(mean)).astype(np.float32)
    worth = (scores + expit((scores - 0.79) / 0.03)).astype(np.float32)
    ideal = softmax(5 * worth, axis=1)
    sizes = np.cumsum([len(mean), len(mean) * HIDDEN_UNITS, HIDDEN_UNITS, HIDDEN_UNITS])

    def unpack(flat: np.ndarray) -> tuple[np.ndarray, ...]:
        direct, hidden, bias, output = np.split(flat.astype(np.float32), sizes[:-1])
        return direct, hidden.reshape(len(mean), -1), bias, output

    def loss(flat: np.ndarray, guidance: float) -> tuple[float, np.ndarray]:
        direct, hidden, bias, output = unpack(flat)
        units = np.tanh(inputs @ hidden + bias)
        log_chance = log_softmax((inputs @ direct + units @ output).reshape(worth.shape), axis=1)
        chance = np.exp(log_chance)
        expected = (chance * worth).sum(axis=1, keepdims=True)
        value = -expected.mean() - guidance * (ideal * log_chance).sum(axis=1).mean()
        by_merit = (chance * (expected - worth) + guidance * (chance - ideal)).ravel() / len(worth)
        by_unit = by_merit[:, None] * output * (1 - units**2)
        slopes = by_merit @ inputs, (inputs.T @ by_unit).ravel(), by_unit.sum(0), by_merit @ units
        return value + WEIGHT_DECAY * flat @ flat, np.concatenate(slopes) + 2 * WEIGHT_DECAY * flat

    flat = random.normal(0, 0.1, sizes[-1])
    # The expected worth has poor local optima, so cross-entropy leads the way at first.
    for guidance in (0.3, 0.02):
        options = {"maxiter": 150}
        flat = minimize(loss, flat, (guidance,), "L-BFGS-B", jac=True, options=options).x
    names = "direct", "hidden", "bias", "output"
    return {"mean": mean, "spread": spread, **dict(zip(names, unpack(flat), strict=True))}


def main() -> None:
    random = np.random.default_rng(0)
    found = [one for name, count in CLICKS.items() for one in examples(name, count, random)]
    measures, scores = map(np.array, zip(*found, strict=True))
    np.savez(WEIGHTS_FILE, **fit(measures, scores, random))


if __name__ == "__main__":
    main()
