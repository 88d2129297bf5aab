"""Each splitter by itself: it is given the true foreground of the crowded bbbc039 nuclei."""

import numpy as np

import cellgauge as cg
from benchmarks.datasets import load
from benchmarks.papers.page import Results, table
from cellgauge.imaging.components import label

#: ``auto`` was fitted to part of this set, so benchmarks.accuracy scores it on the rest.
_SPLITTERS = ("geodesic", "farhan", "rule_based", "watershed")
_CUTS = {
    "`geodesic`, darkness 0": {"darkness": 0},
    "`geodesic`, straight cuts": {"darkness": 0, "contrast": 0},
    "`geodesic`, no test of evidence": {"evidence": -5},
    "`geodesic` as published": {"evidence": -5, "darkness": 0, "chord_ratio": 1},
}


def rebuild(every: int) -> Results:
    pairs = [pair for pair in load("bbbc039", every) if pair.reference.any()]

    def errors(splitter: str, **settings: float) -> np.ndarray:
        summaries = [
            cg.evaluate(cg.split(label(truth > 0), image, splitter, **settings), truth).summary
            for _, image, truth in pairs
        ]
        return np.sum([(s.merged, s.split, s.f1 / len(pairs)) for s in summaries], axis=0)

    results = {f"`{name}`": errors(name) for name in ("none", *_SPLITTERS)}
    results |= {title: errors("geodesic", **settings) for title, settings in _CUTS.items()}
    before = results["`none`"][0]
    rows = [
        (title, int(left), f"{before - left:.0f} ({1 - left / before:.0%})", int(cut), f"{f1:.3f}")
        for title, (left, cut, f1) in results.items()
    ]
    return {"splitters": table(("Splitter", "Merges left", "Cured", "False cuts", "F1"), rows)}
