"""The accuracy of ``auto``: ``python -m benchmarks.accuracy [sets|invariance] [--first FILE]``.

Only images that the weights were not fitted to are scored. With ``--first``, the weights are those
of training's first stage, which also leaves out a part of ``tissue`` and ``kromp``.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import skimage as ski

import cellgauge as cg
from benchmarks.datasets import Pair, load, true_diameter
from benchmarks.held_out import is_fitted
from benchmarks.peers import skimage_recipe
from cellgauge.network.model import Model

NUCLEI = ("u2os", "nih3t3", "bbbc039", "dsb2018")
SCORES = ["jaccard", "f1", "mean_f1", "seg", "mean_d_seg"]

type Segmenter = Callable[[Pair], np.ndarray]


def unseen(name: str, final: bool = True) -> list[Pair]:
    """Return a set's images that hold cells and that the weights were not fitted to."""
    return [
        pair
        for index, pair in enumerate(load(name))
        if pair.reference.any() and not is_fitted(name, index, pair.name, final)
    ]


def segmentation_accuracy(labels: np.ndarray, reference: np.ndarray) -> float:
    """Return mSA: the mean of TP / (TP + FP + FN) over IoU 0.50, 0.55 … 0.95."""
    shared = ski.metrics.contingency_table(reference, labels).toarray()
    cells, objects = shared.sum(axis=1)[1:, None], shared.sum(axis=0)[1:]
    iou = shared[1:, 1:] / np.maximum(cells + objects - shared[1:, 1:], 1)
    matches = np.array([(iou > cutoff).sum() for cutoff in np.linspace(0.5, 0.95, 10)])
    return float(np.mean(matches / (np.count_nonzero(cells) + np.count_nonzero(objects) - matches)))


def scores(pairs: list[Pair], segment: Segmenter) -> pd.Series:
    """Return the mean of each score over the images."""
    rows = []
    for pair in pairs:
        summary = cg.evaluate(labels := segment(pair), pair.reference).summary
        rows.append([getattr(summary, score) for score in SCORES])
        rows[-1].append(segmentation_accuracy(labels, pair.reference))
    return pd.DataFrame(rows, columns=[*SCORES, "msa"], dtype=float).mean()


def default(pair: Pair) -> np.ndarray:
    return cg.segment(pair.image)


def peer(pair: Pair) -> np.ndarray:
    return skimage_recipe(pair.image, true_diameter(pair.reference))


def sets(first: Model | None) -> pd.DataFrame:
    """Score the default beside a peer on every set."""
    recipe, rows = cg.Recipe.create(model=first), {}
    for name in ("tissue", "kromp") if first else (*NUCLEI, "neuroblastoma"):
        pairs = unseen(name, final=not first)
        rows[name, len(pairs), "auto"] = scores(pairs, lambda pair: recipe.run(pair.image))
        rows[name, len(pairs), "scikit-image"] = scores(pairs, peer)
    return pd.DataFrame(rows).T


def invariance(first: Model | None) -> pd.DataFrame:
    """Return how far F1 moves when the images are changed."""
    recipe = cg.Recipe.create(model=first)

    def f1(pairs: list[Pair]) -> float:
        return scores(pairs, lambda pair: recipe.run(pair.image))["f1"]

    def rescaled(factor: float) -> Callable[[Pair], Pair]:
        def change(pair: Pair) -> Pair:
            image = ski.transform.rescale(pair.image.astype(np.float32), factor)
            return Pair(pair.name, image, ski.transform.resize(pair.reference, image.shape, 0))

        return change

    changes: dict[str, Callable[[Pair], Pair]] = {
        "flipped": lambda pair: Pair(pair.name, pair.image[::-1, ::-1], pair.reference[::-1, ::-1]),
        "halved": rescaled(0.5),
        "doubled": rescaled(2),
        "gain and offset": lambda pair: pair._replace(image=pair.image * 3.7 + 500),
    }
    columns = {}
    for name in NUCLEI:
        before = f1(pairs := unseen(name))
        columns[name] = {
            title: f1([change(pair) for pair in pairs]) - before
            for title, change in changes.items()
        }
    return pd.DataFrame(columns)


def main() -> None:
    tables = {table.__name__: table for table in (sets, invariance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=tables, default="sets")
    parser.add_argument("--first", type=Path, help="the first.bin that training wrote")
    arguments = parser.parse_args()
    first = arguments.first and Model.from_bytes(arguments.first.read_bytes())
    print(tables[arguments.table](first).round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
