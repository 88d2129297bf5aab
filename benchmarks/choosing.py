"""How often a few drawn cells lead to a recipe within 10% of the best method on the other images.

A trial draws a patch of ten cells on each of three images. The leader is the method with the lowest
error on those cells, the advice is what Compare says, and the tuned recipe is what Tune returns.
With --scattered, a trial draws fifteen cells of one image instead, and disputed objects are
answered from the set's own reference.
"""

import argparse
from functools import cache

import numpy as np
import scipy

import cellgauge as cg
from benchmarks.datasets import load
from benchmarks.labs import some_cells
from cellgauge.study.comparison import Comparison
from cellgauge.study.lineup import describe, method_names

SETS = ("tissue", "neuroblastoma", "nih3t3", "u2os", "bbbc039", "kromp")
TOLERANCE = 1.1
METHODS = [name for name in method_names() if not cg.Recipe.create(name).keeps_labels]


def patch(reference: np.ndarray, rng: np.random.Generator, count: int = 10) -> cg.Reference:
    """Grow a square at a random place until it holds so many cells, and keep all that touch it."""
    ids, shape = np.unique(reference[reference > 0]), np.array(reference.shape)
    centres = np.array(scipy.ndimage.center_of_mass(reference > 0, reference, ids))
    middle = rng.uniform(0, shape)
    for side in np.geomspace(16, shape.max(), 80):
        low = np.clip(middle - side / 2, 0, np.maximum(shape - side, 0)).astype(int)
        high = np.minimum(low + round(side), shape)
        if ((low <= centres) & (centres < high)).all(axis=1).sum() >= count:
            break
    box = tuple(map(slice, low.tolist(), high.tolist()))
    return cg.Reference(reference * np.isin(reference, reference[box]), complete=(box,))


def answered(result: Comparison, reference: np.ndarray) -> Comparison:
    """Answer one disputed object after another, until there is advice."""
    while disputed := result.advice.disputed:
        result = result.answered([reference[tuple(map(round, disputed[0].centre))] > 0])
    return result


def run_set(name: str, options: argparse.Namespace) -> str:
    """Return a table row's figures for one set."""
    pairs = [pair for pair in load(name, options.every) if pair.reference.any()]
    rng = np.random.default_rng(options.seed)

    @cache
    def sums(recipe: cg.Recipe) -> np.ndarray:
        scored = (cg.evaluate(recipe.run(one.image), one.reference).match_errors for one in pairs)
        return np.array([(errors.sum(), len(errors)) for errors in scored])

    def error(recipe: cg.Recipe, drawn_on: np.ndarray) -> float:
        return np.divide(*np.delete(sums(recipe), drawn_on, axis=0).sum(axis=0))

    ratios, answers = [], []
    while len(ratios) < options.trials:
        drawn_on = rng.choice(len(pairs), 1 if options.scattered else 3, replace=False)
        _, images, truths = zip(*(pairs[index] for index in drawn_on), strict=True)
        cells = [
            some_cells(one, rng, 15) if options.scattered else patch(one, rng) for one in truths
        ]
        result = answered(cg.compare(images, cells, partial=True, methods=METHODS), truths[0])
        if result.recipe is None:
            continue
        recipes = [cg.Recipe.create(result.standings.ranked[0].name), result.recipe]
        if options.tune:
            recipes.append(
                cg.tune(images, cells, partial=True, start=result.recipe, methods=METHODS)
            )
        best = min(error(cg.Recipe.create(method), drawn_on) for method in METHODS)
        ratios.append([error(recipe, drawn_on) / best for recipe in recipes])
        answers.append(len(result.answers))
        if options.verbose:
            print(" ", np.round(ratios[-1], 2), answers[-1], describe(recipes[-1]), flush=True)
    counts = [
        f"{np.sum(one <= TOLERANCE)} of {len(one)}, mean {one.mean():.2f}"
        for one in np.transpose(ratios)
    ]
    asked = [count for count in answers if count]
    questions = f"{len(asked)}, median {np.median(asked):.0f}" if asked else "0"
    return " | ".join([*counts, *[""] * (3 - len(counts)), questions])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth image")
    parser.add_argument("--scattered", action="store_true")
    parser.add_argument("--tune", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each trial")
    options = parser.parse_args()
    print("| Set | Leader | Advice | Tuned | Trials with questions |\n|---|---|---|---|---|")
    for name in options.sets:
        print(f"| `{name}` | {run_set(name, options)} |", flush=True)


if __name__ == "__main__":
    main()
