"""Mean TET and TEE as a global threshold sweeps an image, with the automatic rules marked."""

from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.core.errors import InputError
from cellgauge.core.progress import Cancel, Progress, monitored, steps, unreported
from cellgauge.methods.registry import METHODS
from cellgauge.methods.thresholds.kmeans import KMeansSettings, kmeans_level
from cellgauge.methods.thresholds.rules import RULES, rule_level
from cellgauge.recipe.cache import Memo, StageCache
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import Example

#: Levels at these quantiles of the drawn cells move TET evenly, and those of the rest move TEE.
_OF_CELLS = np.concatenate([[0, 0.002, 0.005, 0.01], np.linspace(0.02, 1, 30)])
_OF_THE_REST = np.linspace(0.1, 0.95, 14)
_CLUSTERS = (2, 3, 4, 5)
#: A rule keeps the pixels at its level, and a manual threshold only those above.
_JUST_BELOW = 1 - 1e-5


@dataclass(frozen=True, eq=False)
class ThresholdPath:
    """The scores of the ``threshold`` method at rising levels.

    Attributes
    ----------
    levels
        In raw counts.
    tet, tee, match_error
        The means at each level.
    marks
        For Otsu, IsoData, MaxEntropy and each k of k-means, the index of its level.
    """

    levels: FloatArray
    tet: FloatArray
    tee: FloatArray
    match_error: FloatArray
    marks: dict[str, int]

    def recipe(self, index: int) -> Recipe:
        """Return the recipe of one point on the path."""
        return Recipe.create("threshold", level=self.levels[index])


def threshold_path(
    example: Example,
    *,
    cache: StageCache | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> ThresholdPath:
    """Score about fifty thresholds. Running their recipes with the same ``cache`` is then quick."""
    cache = cache or StageCache()
    with monitored(progress, cancel):
        if not example.evaluate(example.reference).counted.any():
            raise InputError("The threshold path needs a reference cell away from the border.")
        marked = _marked_levels(example)
        levels = np.unique([*_sweep(example), *marked.values()])
        scores = []
        for level in steps(levels):
            with unreported():
                labels = Recipe.create("threshold", level=level).run(example.image, cache=cache)
                summary = example.evaluate(labels).summary
            scores.append((summary.mean_tet, summary.mean_tee, summary.match_error))
    tet, tee, match_error = np.array(scores, float).T
    marks = {name: int(np.searchsorted(levels, level)) for name, level in marked.items()}
    return ThresholdPath(levels, tet, tee, match_error, marks)


def _sweep(example: Example) -> list[float]:
    pixels, drawn = np.asarray(example.image), np.asarray(example.reference) > 0
    levels: list[float] = []
    for values, quantiles in ((pixels[drawn], _OF_CELLS), (pixels[~drawn], _OF_THE_REST)):
        sample = values[:: 1 + values.size // 100_000].astype(float)
        if np.isfinite(sample).any():
            levels += np.quantile(sample[np.isfinite(sample)], quantiles, method="lower").tolist()
    return levels


def _marked_levels(example: Example) -> dict[str, float]:
    stages = Recipe.create("threshold", diameter=30)  # No level depends on the diameter.
    plane = Frame.calibrate(example.image.data, stages, Memo(StageCache(0), None)).sample
    levels = {
        METHODS[name].title: _JUST_BELOW * rule_level(plane, rule) for name, rule in RULES.items()
    }
    levels |= {f"k = {k}": kmeans_level(plane, KMeansSettings(k)) for k in _CLUSTERS}
    dark, bright = plane.scale.dark, plane.scale.bright
    counts = dark + np.array(list(levels.values())) * (bright - dark)
    if example.image.dtype.kind != "f":
        counts = np.floor(counts)
    return dict(zip(levels, counts.tolist(), strict=True))
