"""Dima's Table 2, and the per-cell scores behind Figures 4 to 9."""

from itertools import product

import numpy as np
import pandas as pd
import skimage as ski
from scipy import ndimage as ndi

import cellgauge as cg
from benchmarks.datasets import Pair, load
from benchmarks.papers import published
from benchmarks.papers.dima_figures import CONDITIONS, REAL, figures
from benchmarks.papers.page import Results, beside, table
from cellgauge.recipe.cache import StageCache

_METHODS = {
    "IsoData": ("isodata", {}),
    "Otsu": ("otsu", {}),
    "MaxEntropy": ("max_entropy", {}),
    **{f"k = {k}": ("kmeans", {"k": k}) for k in range(2, 6)},
    "Canny": ("canny", {}),
    "Threshold": ("threshold", {}),
}
#: Large, smooth cells stand in for the paper's A10 line, and small, pointed ones for NIH 3T3.
_LINES = {
    "large": {"diameter": 90, "protrusions": 0.45, "count": 6},
    "small": {"diameter": 45, "protrusions": 0.9, "count": 7},
}
_MIN_AREA = {"large": 201, "small": 51, REAL: 201}
#: The standard deviation, in pixels, by which the stand-in for a second person strays.
_WOBBLE = 1.5
_COLUMNS = ["tet", "tee", "d_seg", "border"]


def rebuild(every: int) -> Results:
    sets = {(REAL, 0): load(REAL, every)} | {
        (line, condition): _fields(line, condition, every)
        for line, condition in product(_LINES, CONDITIONS)
    }
    cells = pd.concat(
        _score(pairs, _MIN_AREA[line]).assign(line=line, condition=condition)
        for (line, condition), pairs in sets.items()
    )
    second = pd.concat(
        cg.evaluate(_redrawn(reference, seed), reference).cells[_COLUMNS].assign(line=line)
        for line in _LINES
        for seed, (_, _, reference) in enumerate(sets[line, 3])
    )
    cells, second = cells[~cells.border], second[~second.border]
    return {
        "dima data": _data_table(sets, cells),
        "dima table 2": _distance_table(cells[~cells.log], with_published=True),
        "dima table 2, log": _distance_table(cells[cells.log], with_published=False),
        "dima een": _een_table(cells[~cells.log]),
        **figures(cells, second),
    }


def _fields(line: str, condition: int, every: int) -> list[Pair]:
    settings = {"condition": condition, "shape": (520, 696), **_LINES[line]}
    seeds = range(0, 8, every)
    return [Pair(str(seed), *cg.simulate("spread", seed=seed, **settings)) for seed in seeds]


def _score(pairs: list[Pair], min_area: int) -> pd.DataFrame:
    """Return a row per reference cell, method and choice of ``log``."""
    cache = StageCache()
    level = _best_level(pairs, min_area, cache)
    tables = []
    for _, image, reference in pairs:
        een = cg.evaluate(reference, reference, image=image).cells.een
        for (title, (method, settings)), log in product(_METHODS.items(), (False, True)):
            chosen = {"level": level} if method == "threshold" else settings
            recipe = cg.Recipe.create(method, "none", min_area=min_area, log=log, **chosen)
            scores = cg.evaluate(recipe.run(image, cache=cache), reference).cells
            tables.append(scores[_COLUMNS].assign(een=een, method=title, log=log))
    return pd.concat(tables)


def _best_level(pairs: list[Pair], min_area: int, cache: StageCache) -> float:
    """Stand in for the person who picks one threshold for a set, by trying a ladder of them."""

    def mean_d_seg(level: float) -> float:
        recipe = cg.Recipe.create("threshold", "none", min_area=min_area, level=level)
        results = [cg.evaluate(recipe.run(p.image, cache=cache), p.reference) for p in pairs]
        return np.concatenate([one.columns["d_seg"][one.counted] for one in results]).mean()

    background = np.median([np.median(pair.image) for pair in pairs])
    cell = np.median([pair.image[pair.reference > 0].mean() for pair in pairs])
    return min(background + (cell - background) * np.geomspace(0.01, 0.6, 10), key=mean_d_seg)


def _redrawn(reference: np.ndarray, seed: int) -> np.ndarray:
    """Move every outline in and out by smooth noise. This is no person's work."""
    noise = ndi.gaussian_filter(np.random.default_rng(seed).normal(size=reference.shape), 10)
    inside = reference > 0
    depth = np.where(inside, 1, -1) * (
        sum(map(ndi.distance_transform_edt, (inside, ~inside))) - 0.5
    )
    return ski.segmentation.expand_labels(reference, 10) * (depth > _WOBBLE * noise / noise.std())


def _data_table(sets: dict[tuple[str, int], list[Pair]], cells: pd.DataFrame) -> str:
    rows = []
    one_run = cells[~cells.log & (cells.method == "Otsu")]
    for condition, snr in zip((0, *CONDITIONS), (None, *published.SNR), strict=True):
        pairs = [pair for key, pairs in sets.items() if key[1] == condition for pair in pairs]
        snrs = [
            (image[truth > 0].mean() - image[truth == 0].mean()) / image[truth == 0].std()
            for _, image, truth in pairs
        ]
        title = f"Simulated, condition {condition}" if condition else f"`{REAL}`"
        count = (one_run.condition == condition).sum()
        rows.append((title, len(pairs), count, beside(np.mean(snrs), snr, 0)))
    return table(("Set", "Images", "Cells off the border", "SNR"), rows)


def _distance_table(cells: pd.DataFrame, with_published: bool) -> str:
    rows = []
    for method in _METHODS:
        ours = cells[cells.method == method]
        means = ours.groupby("condition").d_seg.mean()
        simulated = [*means[list(CONDITIONS)], ours[ours.line != REAL].d_seg.mean()]
        theirs = published.D_SEG[method] if with_published else [None] * len(simulated)
        pairs = zip([means[0], *simulated], [None, *theirs], strict=True)
        rows.append((method, *(beside(*pair, digits=2) for pair in pairs)))
    return table(("Method", f"`{REAL}`", *(f"Condition {c}" for c in CONDITIONS), "All five"), rows)


def _een_table(cells: pd.DataFrame) -> str:
    def correlation(method: str, line: str) -> str:
        chosen = cells[(cells.method == method) & (cells.line == line)]
        return beside(chosen.een.corr(chosen.d_seg, method="spearman"), None, 2)

    rows = [(name, *(correlation(name, line) for line in (*_LINES, REAL))) for name in _METHODS]
    return table(("Method", "Large cells", "Small cells", f"`{REAL}`"), rows)
