"""The accuracy of ``auto``: ``python -m benchmarks.accuracy [sets|stages|invariance]``.

On the two sets that its network was fitted to, only the held-out images are ever scored.
"""

import argparse
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import pandas as pd
import skimage as ski

import cellgauge as cg
from benchmarks.datasets import Pair, load, true_diameter
from benchmarks.held_out import TRAINING_SETS, held_out
from benchmarks.peers import skimage_recipe
from cellgauge.imaging.calibration import calibrate
from cellgauge.methods.auto import edges as auto_edges
from cellgauge.methods.auto import method as auto

NUCLEI = ("u2os", "nih3t3", "bbbc039", "dsb2018")
SCORES = ["jaccard", "f1", "mean_f1", "seg", "mean_d_seg"]

Segmenter = Callable[[Pair], np.ndarray]


def unseen(name: str) -> list[Pair]:
    """Return a set's images that hold cells and that the network was not fitted to."""
    pairs = held_out(load(name)) if name in TRAINING_SETS else load(name)
    return [pair for pair in pairs if pair.reference.any()]


def scores(pairs: list[Pair], segment: Segmenter) -> pd.Series:
    """Return the mean of each score over the images."""
    summaries = [cg.evaluate(segment(pair), pair.reference).summary for pair in pairs]
    rows = [[getattr(summary, score) for score in SCORES] for summary in summaries]
    return pd.DataFrame(rows, columns=SCORES, dtype=float).mean()


def default(pair: Pair) -> np.ndarray:
    return cg.segment(pair.image)


def peer(pair: Pair) -> np.ndarray:
    return skimage_recipe(pair.image, true_diameter(pair.reference))


def sets() -> pd.DataFrame:
    """Score the default beside a peer on every set."""
    rows = {}
    for name in NUCLEI:
        pairs = unseen(name)
        for title, segment in {"auto": default, "scikit-image": peer}.items():
            rows[name, len(pairs), title] = scores(pairs, segment)
    pairs = unseen("bbbc005")
    rows["bbbc005", len(pairs), "auto"] = scores(pairs, default)[["jaccard"]]
    pairs = unseen("neuroblastoma")
    for title, segment in {
        "auto": default,
        "kmeans": lambda pair: cg.segment(pair.image, "kmeans", k=5),
        "auto, unsplit": lambda pair: cg.segment(pair.image, split="none"),
        "kmeans, unsplit": lambda pair: cg.segment(pair.image, "kmeans", split="none", k=5),
    }.items():
        rows["neuroblastoma", len(pairs), title] = scores(pairs, segment)
    return pd.DataFrame(rows).T[SCORES]


def stages() -> pd.DataFrame:
    """Score the default with one stage left out at a time."""

    def patched(module: object, **constants: float) -> Segmenter:
        return patch.multiple(module, **constants)(default)

    variants: dict[str, Segmenter] = {
        "all stages": default,
        "quick diameter only": lambda pair: cg.segment(
            pair.image, diameter=calibrate(pair.image).diameter
        ),
        "doubtful objects kept": patched(auto, _SURE_ODDS=-np.inf, _SURE_DEPTH=-np.inf),
        "no margins": patched(auto_edges, _SMALL=1e9, _LARGE=2e9),
        "no splitting": lambda pair: cg.segment(pair.image, split="none"),
        "watershed splitting": lambda pair: cg.segment(pair.image, split="watershed"),
    }
    tables = {}
    for name in NUCLEI:
        pairs = unseen(name)
        results = {title: scores(pairs, segment) for title, segment in variants.items()}
        tables[name] = pd.DataFrame(results).T[["f1", "mean_f1"]]
    return pd.concat(tables, axis=1)


def invariance() -> pd.DataFrame:
    """Return how far F1 moves when the images are changed."""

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
        pairs = unseen(name)
        before = scores(pairs, default)["f1"]
        columns[name] = {
            title: scores([change(pair) for pair in pairs], default)["f1"] - before
            for title, change in changes.items()
        }
    return pd.DataFrame(columns)


def main() -> None:
    tables = {table.__name__: table for table in (sets, stages, invariance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=tables, default="sets")
    print(tables[parser.parse_args().table]().round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
