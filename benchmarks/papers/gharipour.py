"""Gharipour & Liew's Tables 1 to 6."""

from dataclasses import replace
from functools import cache

import pandas as pd

import cellgauge as cg
from benchmarks.datasets import Pair, load
from benchmarks.papers import published
from benchmarks.papers.page import Results, beside, table
from cellgauge.imaging.components import label_pieces
from cellgauge.methods.level_sets.initial_contour import from_start
from cellgauge.methods.method import Method
from cellgauge.methods.registry import METHODS
from cellgauge.study.ranking import rank

_SCORES = {
    "jaccard": "Jaccard",
    "mad": "MAD",
    "hausdorff": "Hausdorff",
    "dice_fp": "Dice FP",
    "dice_fn": "Dice FN",
}
_COUNTS = ("added", "missing", "split", "merged")
_REAL = ("u2os", "nih3t3")
#: Coelho et al. drop objects under this many pixels from their results on the two real sets.
_COELHO_AREA = 2500
#: Near SIMCEP's defaults: textured nuclei of radius 10, in clusters, unevenly lit and focused.
_SIMCEP = {
    "diameter": 20, "count": 100, "elongation": 1.15, "lobed": 0, "clustering": 0.4, "seam": 0,
    "texture": 0.3, "background": 0.4, "uneven_light": 0.6, "haze": 0.05, "defocus": 2, "snr": 20,
}  # fmt: skip
#: The first contour of the level sets, with no evolution.
_START = Method("start", "", "", from_start(lambda start, *_: start.grid.mask(start.inside - 0.5)))


def accuracy(method: str, split: str, every: int) -> Results:
    """Set one recipe beside the paper's own results, which are the targets."""
    rows = []
    for index, name in enumerate(_REAL):
        scores = _scores(name, method, split, every)
        mean = scores.mean()
        jaccard, mad, hausdorff, *_ = published.SEGMENTATION[name]["llbwip"]
        errors = sum(published.DETECTION["llbwip", "geodesic"][index])
        rows.append(
            (
                f"`{name}`",
                len(scores),
                beside(mean.jaccard, jaccard),
                beside(mean.hausdorff, hausdorff),
                beside(mean.mad, mad),
                beside(mean.added + mean.missing, errors),
            )
        )
    header = "Set", "Images", "Jaccard", "Hausdorff", "MAD", "Added + missing per image"
    return {"accuracy": table(header, rows)}


def rebuild(every: int) -> Results:
    results: Results = {
        f"gharipour table {number}": _segmentation_table(name, every)
        for number, name in enumerate(published.SEGMENTATION, 1)
    }
    return results | {
        "gains": _gains_table(every),
        "gharipour table 5": _detection_table(every),
        "gharipour table 6": _ranking_table(every),
    }


@cache
def _pairs(name: str, every: int) -> list[Pair]:
    if name != "simulated":
        return load(name, every)
    return [
        Pair(str(seed), *cg.simulate(shape=(400, 400), seed=seed, **_SIMCEP))
        for seed in range(0, 20, every)
    ]


@cache
def _scores(name: str, method: str, split: str, every: int, **settings: object) -> pd.DataFrame:
    """Return a row of scores per image."""
    if method == _START.name:
        recipe = replace(cg.Recipe.create("otsu", split), unregistered=_START)
    else:
        recipe = cg.Recipe.create(method, split, **settings)
    rows = []
    for _, image, reference in _pairs(name, every):
        mask = recipe.run(image)
        summary = cg.evaluate(mask, reference).summary
        row = {score: getattr(summary, score) for score in (*_SCORES, *_COUNTS)}
        if name in _REAL:
            large = cg.evaluate(label_pieces(mask, _COELHO_AREA), reference).summary
            row |= {"added_large": large.added, "missing_large": large.missing}
        rows.append(row)
    return pd.DataFrame(rows, dtype=float)


def _as_published(name: str, method: str, every: int) -> pd.DataFrame:
    """Score a method as the paper runs it: only its own is followed by a splitter."""
    return _scores(name, method, "geodesic" if method == "llbwip" else "none", every)


def _segmentation_table(name: str, every: int) -> str:
    rows = [
        (
            f"{published.SHORT_NAMES[method]}, `{method}`",
            *map(
                beside,
                _as_published(name, method, every).mean()[list(_SCORES)],
                figures,
                strict=False,
            ),
        )
        for method, figures in published.SEGMENTATION[name].items()
    ]
    start = _scores(name, _START.name, "none", every).mean()[list(_SCORES)]
    rows.append(("The level sets' start alone", *(beside(score, None) for score in start)))
    return table(("Method", *_SCORES.values()), rows)


def _gains_table(every: int) -> str:
    """Set each method's Jaccard on the real sets with and without its background side by side."""

    def jaccard(name: str, method: str, background: str) -> str:
        is_default = METHODS[method].subtracts("auto") == (background == "subtract")
        if is_default:
            return beside(_as_published(name, method, every).jaccard.mean(), None)
        return beside(
            _scores(name, method, "none", every, background=background).jaccard.mean(), None
        )

    methods = [one for one in published.SHORT_NAMES if METHODS[one].subtracts_background]
    columns = [(name, background) for name in _REAL for background in ("keep", "subtract")]
    rows = [
        (f"`{method}`", *(jaccard(name, method, background) for name, background in columns))
        for method in (*methods, "otsu")
    ]
    return table(("Method", *(f"`{name}`, {background}" for name, background in columns)), rows)


def _detection_table(every: int) -> str:
    rows = []
    for index, name in enumerate(published.SEGMENTATION):
        for (method, split), figures in published.DETECTION.items():
            mean = _scores(name, method, split, every).mean()
            recipe = f"`{method}`" if split == "none" else f"`{method}` + `{split}`"
            counts = map(beside, (mean.added, mean.missing), figures[index], strict=False)
            large = f"{mean.added_large:.1f} / {mean.missing_large:.1f}" if name in _REAL else ""
            cuts = "" if name == "bbbc005" else f"{mean.split:.1f} / {mean.merged:.1f}"
            rows.append((f"`{name}`", recipe, *counts, large, cuts))
    large = f"FP / FN, from {_COELHO_AREA:,} px"
    return table(("Set", "Recipe", "FP", "FN", large, "Split / merged"), rows)


def _ranking_table(every: int) -> str:
    rows = []
    for name, rankings in published.RANKINGS.items():
        for score, theirs in zip(_SCORES, rankings, strict=False):
            columns = {
                short: _as_published(name, method, every)[score]
                for method, short in published.SHORT_NAMES.items()
            }
            ours = rank(columns, higher_is_better=score == "jaccard")
            rows += [(f"`{name}`", _SCORES[score], ours), ("", "(published)", f"({theirs})")]
    return table(("Set", "Score", "Ranking"), rows)
