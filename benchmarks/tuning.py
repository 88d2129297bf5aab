"""Tune on ten cells of one image, and score the recipe on the set's other images.

Each figure is the tuned recipe's match error over the default's. "Tighter" and "looser" labs draw
every outline 5% of the diameter further in or out than the set's own annotators. "Best edge" is
what the best single `edge` reaches when it is chosen on the whole set.
"""

import argparse
from time import process_time

import numpy as np
import skimage as ski

import cellgauge as cg
from benchmarks.datasets import Pair, load
from benchmarks.labs import redrawn, some_cells
from cellgauge.recipe.cache import StageCache
from cellgauge.study.lineup import describe

SETS = ("u2os", "nih3t3", "bbbc039", "dsb2018", "neuroblastoma")
LABS = {"unchanged": 0.0, "tighter": -0.05, "looser": 0.05}
#: At most this many of a set's images take part, which keeps the run to a few minutes.
IMAGES = 16


def match_errors(recipe: cg.Recipe, pairs: list[Pair], cache: StageCache) -> list[np.ndarray]:
    masks = (recipe.run(pair.image, cache=cache) for pair in pairs)
    return [
        cg.evaluate(m, pair.reference).match_errors for m, pair in zip(masks, pairs, strict=True)
    ]


def mean_without(errors: list[np.ndarray], left_out: int) -> float:
    return float(np.concatenate(errors[:left_out] + errors[left_out + 1 :]).mean())


def run_lab(pairs: list[Pair], share: float, trials: int, seed: int, verbose: bool) -> str:
    """Return a table row's figures for one set as one lab would draw it."""
    pairs = [pair._replace(reference=redrawn(pair.reference, share)) for pair in pairs]
    rng, cache = np.random.default_rng(seed), StageCache()
    default = match_errors(cg.Recipe.create(), pairs, cache)
    drawn = {int(i): some_cells(pairs[i].reference, rng) for i in rng.permutation(len(pairs))}
    before, after, changed = [], [], 0
    for index in [i for i, cells in drawn.items() if cells.any()][:trials]:
        recipe = cg.tune(pairs[index].image, drawn[index], partial=True)
        before.append(mean_without(default, index))
        after.append(mean_without(match_errors(recipe, pairs, cache), index))
        changed += recipe.report.improved
        if verbose:
            print(f"  {after[-1] / before[-1]:.2f}: {describe(recipe)}. {recipe.report}")
    ratios = np.divide(after, before)
    edges = (cg.Recipe.create(edge=factor * share) for factor in (0.5, 0.75, 1, 1.25) if share)
    bounds = [np.concatenate(match_errors(recipe, pairs, cache)).mean() for recipe in edges]
    bound = f"{min(bounds) / np.concatenate(default).mean():.2f}" if bounds else ""
    return (
        f"{np.mean(before):.3f} | {np.mean(after):.3f} | {ratios.mean():.2f} | {ratios.max():.2f} "
        f"| {changed} of {len(ratios)} | {bound}"
    )


def time_against_chan_vese() -> None:
    """Time both jobs on a 1.4 Mpx image with ten drawn cells, in processor seconds."""
    print("\n| Set | Try all / chan_vese | Tune / chan_vese |\n|---|---|---|")
    for name in ("u2os", "nih3t3"):
        pair = load(name, every=1000)[0]
        cells = some_cells(redrawn(pair.reference, LABS["tighter"]), np.random.default_rng(0))
        seconds = []
        for job in (cg.compare, cg.tune):
            job(pair.image, cells, partial=True)  # This run loads the kernels.
            started = process_time()
            job(pair.image, cells, partial=True)
            seconds.append(process_time() - started)
        started = process_time()
        ski.segmentation.chan_vese(pair.image)
        try_all, tune = np.divide(seconds, process_time() - started)
        print(f"| {name} | {try_all:.2f} | {tune:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--labs", nargs="+", choices=LABS, default=list(LABS))
    parser.add_argument("--trials", type=int, default=5, help="images tuned on, per set and lab")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each tuned recipe")
    options = parser.parse_args()
    print("| Set | Lab | Default | Tuned | Mean ratio | Worst ratio | Changed | Best edge |")
    print("|---|---|---|---|---|---|---|---|")
    for name in options.sets:
        pairs = load(name)
        pairs = pairs[:: -(-len(pairs) // IMAGES)]
        for lab in options.labs:
            figures = run_lab(pairs, LABS[lab], options.trials, options.seed, options.verbose)
            print(f"| {name} | {lab} | {figures} |", flush=True)
    if options.sets == SETS:
        time_against_chan_vese()


if __name__ == "__main__":
    main()
