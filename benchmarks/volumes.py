"""The default on z stacks: ``python -m benchmarks.volumes [--first FILE] [--learn]``.

With ``--first``, training's first weights are scored on the embryos and organoids that they did not
see. With ``--learn``, each stack is scored after learning from five cells of the next in its set.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import cellgauge as cg
from benchmarks.accuracy import unseen
from benchmarks.datasets import Pair, load
from cellgauge.network.model import Model
from cellgauge.simulation.stacks import simulate_stack


def stack_sets(is_first: bool) -> dict[str, tuple[list[Pair], float | None]]:
    """Return each set's stacks, with the z step in pixels where that is known."""
    if is_first:
        steps = {"embryos": 2.2, "organoids": None}
        return {name: (unseen(name, final=False), step) for name, step in steps.items()}
    embryo, nuclei = load("volumes")
    simulated = {
        title: ([Pair(title, *simulate_stack(widefield=light, seed=s)) for s in (11, 12, 13)], 3.0)
        for title, light in {"confocal": 0.0, "widefield": 0.6}.items()
    }
    return {"embryo": ([embryo], 2.2), "simulated_nuclei": ([nuclei], None), **simulated}


def median_volume(labels: np.ndarray) -> float:
    return float(np.median(np.unique_counts(labels[labels > 0]).counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=Path, help="the first.bin that training wrote")
    parser.add_argument("--learn", action="store_true")
    options = parser.parse_args()
    start = cg.Recipe.create(model=options.first and Model.from_bytes(options.first.read_bytes()))
    table = {}
    for name, (pairs, step) in stack_sets(bool(options.first)).items():
        geometry, rows = {"axes": "ZYX", "spacing": step and (step, 1, 1)}, []
        if options.learn and len(pairs) == 1:
            continue
        for (_, image, reference), other in zip(pairs, [*pairs[1:], pairs[0]], strict=True):
            recipe = start
            if options.learn:
                ids = np.unique(other.reference[other.reference > 0])
                five = np.isin(other.reference, np.random.default_rng(0).permutation(ids)[:5])
                drawn = other.reference * five
                recipe = cg.learn(other.image, drawn, partial=True, start=start, **geometry)
            labels = recipe.run(image, **geometry)
            found = cg.evaluate(labels, reference).summary
            rows.append((found.f1, found.seg, median_volume(labels) / median_volume(reference) - 1))
        table[name, len(pairs)] = np.mean(rows, axis=0)
    print(pd.DataFrame(table, ["F1", "SEG", "median volume"]).T.round(2).to_string())


if __name__ == "__main__":
    main()
