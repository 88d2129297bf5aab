"""Watching what a recipe does away from the drawn cells, where a partial reference is silent."""

import numpy as np
import scipy

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.study.examples import Example

#: Objects are measured on a grid with about this many points across a cell.
_POINTS_ACROSS = 12
#: An object is unlike the drawn cells if it is this many times smaller, larger or fainter than all.
_UNLIKE = 3.0
#: A recipe may differ from the default by this share of the objects, or by a few.
_SHARE, _FEW = 0.1, 2


class Guard:
    """Refuses labels that fill the image with false objects, or lose cells that the default finds.

    Parameters
    ----------
    example
        The image and its drawn cells, of which there is at least one.
    default
        The labels of the recipe from which the search starts.
    """

    def __init__(self, example: Example, default: IntArray) -> None:
        drawn = example.evaluate(default).columns
        diameter = 2 * np.sqrt(np.median(drawn["area"]) / np.pi)
        step = 1 if default.ndim > 2 else max(1, int(diameter / _POINTS_ACROSS))
        self._grid = (..., slice(None, None, step), slice(None, None, step))
        cells = np.asarray(example.reference[self._grid])
        self._default = default[self._grid]
        self._contrast = _contrast(example.image[self._grid], (cells == 0) & (self._default == 0))
        ids = np.searchsorted(np.union1d(cells[cells > 0], [0]), cells)
        areas, contrasts = self._measure(ids)
        self._sizes = areas.min(initial=cells.size) / _UNLIKE, areas.max(initial=1) * _UNLIKE
        self._faintest = contrasts.min(initial=np.inf) / _UNLIKE

        areas = self._measure(self._default)[0]
        self._kept = (self._sizes[0] <= areas) & (areas <= self._sizes[1])
        self._slack = max(_FEW, _SHARE * self._kept.sum())
        self._most_strays = self._strays(self._default) + self._slack
        # Where the default finds half of the drawn cells, twice its objects are to be expected.
        # One hit is put down to luck.
        recall = max(int(np.sum(drawn["match_error"] < 0.5)) - 1, 0) / len(drawn["area"])
        self._most_objects = (len(areas) + 2 * self._slack) / recall if recall else np.inf

    def allows(self, labels: IntArray) -> bool:
        """Say whether labels with small ids are plausible where nothing is drawn."""
        objects = labels[self._grid]
        covered = np.bincount(self._default[objects > 0], minlength=len(self._kept) + 1)[1:]
        return bool(
            objects.max() <= self._most_objects
            and self._strays(objects) <= self._most_strays
            and np.count_nonzero(self._kept & (covered == 0)) <= self._slack
        )

    def _strays(self, objects: IntArray) -> float:
        """Count the objects that are unlike any drawn cell; a flood counts by its area."""
        areas, contrasts = self._measure(objects)
        smallest, largest = self._sizes
        unlike = (areas < smallest) | (areas > largest) | (contrasts < self._faintest)
        return float(np.maximum(areas[unlike] / largest, 1).sum())

    def _measure(self, objects: IntArray) -> tuple[IntArray, FloatArray]:
        areas = np.bincount(objects.ravel())[1:]
        return areas, np.bincount(objects.ravel(), self._contrast.ravel())[1:] / areas.clip(1)


def _contrast(pixels: Array, is_background: BoolArray) -> FloatArray:
    """Return each point's height above the background around it."""
    values = np.nan_to_num(np.asarray(pixels, np.float32), posinf=0, neginf=0)
    smooth = scipy.ndimage.uniform_filter(values, 3, axes=(-2, -1))
    window = (1,) * (values.ndim - 2) + (6 * _POINTS_ACROSS,) * 2
    heights = values - scipy.ndimage.grey_opening(smooth, window)
    return heights - (np.median(heights[is_background]) if is_background.any() else 0)
