"""What three patches of ten cells teach: ``python -m benchmarks.learning [SET...]``.

Each trial draws on three images, and scores up to ten others of the set. The figure is the learned
recipe's match error over the default's.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks.accuracy import unseen
from benchmarks.datasets import Pair
from cellgauge.imaging.outlines import move_outlines
from cellgauge.network.model import Model

CELLS = 10
SETS = {
    "actin": lambda: [pair._replace(image=pair.image[1]) for pair in unseen("cells")],
    "nih3t3_tight": lambda: [
        pair._replace(reference=move_outlines(pair.reference.astype(np.int32), -4))
        for pair in unseen("nih3t3")
    ],
    "bbbc039": lambda: unseen("bbbc039"),
    "u2os": lambda: unseen("u2os"),
    "tissue": lambda: unseen("tissue", final=False),
}


def random_patch(labels: np.ndarray, rng: np.random.Generator) -> cg.Reference:
    """Return a reference that is complete in a square of about ten cells around a random one."""
    ids = np.unique(labels[labels > 0])
    centres = np.array(ndi.center_of_mass(labels > 0, labels, ids))
    middle = rng.choice(centres)
    reach = np.sort(np.abs(centres - middle).max(axis=1))[:CELLS][-1] + 2
    box = tuple(
        slice(int(max(at - reach, 0)), int(min(at + reach + 1, size)))
        for at, size in zip(middle, labels.shape, strict=True)
    )
    inside = np.bincount(labels[box].ravel(), minlength=ids[-1] + 1)
    is_drawn = 3 * inside > np.bincount(labels.ravel())
    return cg.Reference(labels * is_drawn[labels], complete=(box,))


def scattered_cells(labels: np.ndarray, rng: np.random.Generator) -> cg.Reference:
    chosen = rng.permutation(np.unique(labels[labels > 0]))[:CELLS]
    return cg.Reference(labels * np.isin(labels, chosen), complete=False)


def trial(pairs: list[Pair], draw, start: cg.Recipe, seed: int) -> float:
    rng = np.random.default_rng(seed)
    shuffled = [pairs[index] for index in rng.permutation(len(pairs))]
    taught, scored = shuffled[:3], shuffled[3:13]
    references = [draw(pair.reference, rng) for pair in taught]
    learned = cg.learn([pair.image for pair in taught], references, start=start, seed=seed)
    after, before = (
        np.mean([cg.evaluate(each.run(p.image), p.reference).summary.match_error for p in scored])
        for each in (learned, start)
    )
    return float(after / before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", choices=SETS)
    parser.add_argument("--first", type=Path, help="training's first.bin, which tissue needs")
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12])
    parser.add_argument("--scattered", action="store_true", help="draw no complete patch")
    options = parser.parse_args()
    draw = scattered_cells if options.scattered else random_patch
    start = cg.Recipe.create(model=options.first and Model.from_bytes(options.first.read_bytes()))
    for name in options.sets or [name for name in SETS if name != "tissue"]:
        ratios = [trial(SETS[name](), draw, start, seed) for seed in options.seeds]
        print(f"{name}: {np.mean(ratios):.2f}", np.round(ratios, 2), flush=True)


if __name__ == "__main__":
    main()
