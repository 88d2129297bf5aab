"""How far debris, vignetting, a well's edge and JPEG move F1: ``python -m benchmarks.untidy``.

Each change is made to real fields, and F1 is taken away from what the change covers.
"""

import imagecodecs
import numpy as np
import pandas as pd
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks.accuracy import unseen
from benchmarks.datasets import Pair, true_diameter


def speck(image, diameter, rows, columns, span):
    covered = np.hypot(rows - len(image) * 0.4, columns - len(image) * 0.4) < min(
        4 * diameter, len(image) / 5
    )
    return image + 8 * span * ndi.gaussian_filter(covered * 1.0, diameter / 3), covered


def fibre(image, diameter, rows, columns, span):
    covered = np.abs(rows - 0.5 * columns - 0.1 * len(image) * np.sin(columns / 90)) < diameter / 3
    return image + 4 * span * ndi.gaussian_filter(covered * 1.0, diameter / 10), covered


def vignetting(image, diameter, rows, columns, span):
    radius = np.hypot(rows / image.shape[0] - 0.5, columns / image.shape[1] - 0.5)
    return (image + span) * np.exp(-2.8 * radius**2), np.zeros(image.shape, bool)


def well_edge(image, diameter, rows, columns, span):
    covered = np.hypot(rows / image.shape[0] - 0.5, columns / image.shape[1] - 0.5) > 0.48
    noise = np.random.default_rng(0).normal(0, 0.01 * span, image.shape)
    return (image + span / 2) * ndi.gaussian_filter(~covered * 1.0, 4) + noise, covered


def jpeg(image, diameter, rows, columns, span):
    grey = np.round(image / image.max() * 255).astype(np.uint8)
    lossy = imagecodecs.jpeg8_decode(imagecodecs.jpeg8_encode(grey, level=75))
    return lossy, np.zeros(image.shape, bool)


def f1_change(pair: Pair, change) -> float:
    """Return how much F1 differs after a change, where the field stays in view."""
    image, diameter = pair.image.astype(float), true_diameter(pair.reference)
    span = np.quantile(image[pair.reference > 0], 0.75) - np.median(image[pair.reference == 0])
    changed, covered = change(image, diameter, *np.indices(image.shape), span)
    near = ndi.maximum_filter(covered, round(diameter))

    def in_view(labels: np.ndarray) -> np.ndarray:
        return labels * ~np.isin(labels, labels[near])

    before, after = (
        cg.evaluate(in_view(cg.segment(each)), in_view(pair.reference)).summary.f1 or 0
        for each in (image, changed)
    )
    return after - before


def main() -> None:
    changes = (speck, fibre, vignetting, well_edge, jpeg)
    table = {
        name: {
            c.__name__: np.mean([f1_change(p, c) for p in unseen(name)[::every]]) for c in changes
        }
        for name, every in {"u2os": 4, "nih3t3": 4, "bbbc039": 2, "dsb2018": 2}.items()
    }
    print(pd.DataFrame(table).round(3).to_string())


if __name__ == "__main__":
    main()
