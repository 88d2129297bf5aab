"""How often ten cells of one image pick a method within 10% of the best on the whole set.

"Drawn" cells are the set's own. "Outlined" ones come from a click of the Outline tool on a random
pixel of the same cells, with no correction. The whole set is always judged by its own references.
The leader is the first row; the advice stays with the default while a lead is small and unproven.
"""

import argparse
from contextlib import suppress

import numpy as np

import cellgauge as cg
from benchmarks.datasets import load
from benchmarks.labs import some_cells
from cellgauge.editing.outline import outline
from cellgauge.editing.survey import survey
from cellgauge.study.lineup import method_names

SETS = ("u2os", "nih3t3", "bbbc039", "dsb2018", "neuroblastoma")
TOLERANCE = 1.1
#: At most this many of a set's images are drawn on.
TRIALS = 25


def outlined(image: np.ndarray, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    labels, diameter = np.zeros(cells.shape, np.int32), survey(image).diameter
    for label in np.unique(cells[cells > 0]).tolist():
        point = tuple(rng.choice(np.argwhere(cells == label)))
        with suppress(cg.InputError):
            box, patch = outline(image, labels, point, diameter, label)
            labels[box] = patch
    return labels


def run_set(name: str, seed: int) -> str:
    """Return a table row's figures for one set."""
    pairs, rng = load(name), np.random.default_rng(seed)
    with_cells = [i for i, pair in enumerate(pairs) if some_cells(pair.reference, rng).any()]
    drawn_on = set(rng.permutation(with_cells)[:TRIALS].tolist())
    entries = {method: [] for method in method_names()}
    picks = {"drawn": [], "outlined": []}
    for index, (_, image, reference) in enumerate(pairs):
        masks = {method: cg.segment(image, method) for method in entries}
        for method, mask in masks.items():
            entries[method].append(cg.evaluate(mask, reference).match_errors)
        if index in drawn_on:
            cells = some_cells(reference, rng)
            for kind, labels in zip(picks, (cells, outlined(image, cells, rng)), strict=True):
                ranking = cg.compare(image, labels, partial=True, methods=[], masks=masks)
                picks[kind].append((ranking.best, ranking.standings.advised[0].name))
    errors = {method: np.concatenate(parts).mean() for method, parts in entries.items()}
    best = min(errors, key=errors.get)
    good = [method for method, error in errors.items() if error <= TOLERANCE * errors[best]]
    counts = [f"{n} of {len(made)}" for made in picks.values() for n in np.isin(made, good).sum(0)]
    return " | ".join([f"{best}, {errors[best]:.3f}", str(len(good)), *counts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    picks = "Drawn: leader | Drawn: advice | Outlined: leader | Outlined: advice"
    print(f"| Set | Best method, match error | Methods within 10% | {picks} |")
    print("|---|---|---|---|---|---|---|")
    for name in options.sets:
        print(f"| {name} | {run_set(name, options.seed)} |", flush=True)


if __name__ == "__main__":
    main()
