"""How often the 95% intervals from a few random patches cover a real image's true bias.

Patches are drawn as the Reference dock offers them. Only images with room
for twice as many patches as are drawn count, or the patches would be the image. A trial
gives no interval if fewer than two of its patches hold both cells and objects.
"""

import argparse
import math

import numpy as np

import cellgauge as cg
from benchmarks.datasets import load
from cellgauge.editing.patches import next_patch

SETS = ("bbbc039", "tissue", "kromp", "dsb2018", "cells")


def true_bias(mask: np.ndarray, reference: np.ndarray, image: np.ndarray) -> np.ndarray:
    tables = (cg.measure(labels, image) for labels in (mask, reference))
    ours, theirs = ([len(t), t.area.mean(), t.mean_intensity.mean()] for t in tables)
    return np.divide(ours, theirs) - 1


def trials(name: str, method: str, options: argparse.Namespace) -> np.ndarray:
    """Return, by trial and quantity, whether the interval held the truth, and its width."""
    random, results = np.random.default_rng(0), []
    for _, image, reference in load(name)[options.first :: 2]:
        cells = np.unique(reference).size - 1
        if cells < options.patches * options.cells * 2:
            continue
        mask = cg.segment(image, method, **({"channel": 1, "nuclei": 0} if image.ndim > 2 else {}))
        pixels = image[1] if image.ndim > 2 else image
        truth = true_bias(mask, reference, pixels)
        side = round(math.sqrt(options.cells * reference.size / cells))
        for _ in range(options.trials):
            boxes: list = []
            for _ in range(options.patches):
                boxes.append(next_patch(reference.shape, side, boxes, random))
            drawn = reference * np.isin(
                reference, np.concatenate([reference[b].flat for b in boxes])
            )
            bias = cg.evaluate(mask, cg.Reference(drawn, tuple(boxes)), image=pixels).bias
            results.append([(bias.low <= truth) & (truth <= bias.high), bias.high - bias.low])
    return np.array(results, float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["auto", "otsu"])
    parser.add_argument("--patches", type=int, default=8)
    parser.add_argument("--cells", type=int, default=5, help="the mean number in a patch")
    parser.add_argument("--trials", type=int, default=20, help="per image")
    parser.add_argument("--first", type=int, default=1, help="0 for the images that guided design")
    options = parser.parse_args()
    print("| Set | Method | Trials | No interval | Count | Area | Intensity |\n" + "|---" * 7 + "|")
    for name in SETS:
        for method in options.methods:
            if len(results := trials(name, method, options)):
                given = results[np.isfinite(results[:, 1]).all(axis=1)]
                covered, widths = given[:, 0].mean(axis=0), np.median(given[:, 1], axis=0)
                cells = [f"`{name}`", f"`{method}`", len(results), len(results) - len(given)]
                cells += [f"{c:.0%} (±{w / 2:.0%})" for c, w in zip(covered, widths, strict=True)]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
