"""Model-based merging of a watershed's fragments."""

import heapq
import math
from dataclasses import dataclass

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.components import label, label_pieces
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.binned_plane import BinnedPlane
from cellgauge.methods.method import Method
from cellgauge.methods.tile_statistics import Shared, with_shared_statistics
from cellgauge.methods.watersheds.flooding import above_mean, basins
from cellgauge.methods.watersheds.shape_model import ShapeModel, hull_features, measure_regions

#: Coelho's lengths, for nuclei 100 pixels across, in diameters.
_RELIEF_BLUR = 0.03
_RELIEF_STEP = 0.01
#: Keeps the ratio of two gradients defined on a flat image.
_FLAT = 1e-4


@dataclass(frozen=True)
class MergingSettings(Settings):
    """Settings of model-based merging."""

    merge_score: float = setting(
        3.0,
        "Neighbours join while their score is above this. More leaves more pieces.",
        label="Keep pieces apart",
        limits=(0.01, 100),
        tune=(1.2, 3.0, 10.0, 30.0),
    )
    blur: float = setting(
        0.04,
        "Smooths the image before it is cut at its mean.",
        label="Smoothing",
        limits=(0, 0.5),
        unit="diameters",
        rare=True,
    )


def merging(plane: Plane, settings: MergingSettings, shared: Shared) -> IntArray:
    """Shatter the foreground by a watershed, and join fragments that make a likelier nucleus.

    Parameters
    ----------
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : MergingSettings
        The score from which neighbours join, and the blur before thresholding.
    shared : Shared
        Makes the tiles of one image use the same statistics.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        An id for each object, and 0 for background.

    Notes
    -----
    The method [1]_ follows its description in [2]_. The shape model is fitted to the image's own
    isolated objects, so it needs no training data.

    References
    ----------
    .. [1] Lin et al., Cytometry A 56:23, 2003.
    .. [2] Coelho, Shariff & Murphy, IEEE ISBI, p. 518, 2009.
    """
    grid = BinnedPlane.of(plane)
    smooth = gaussian(grid.pixels, settings.blur * grid.diameter)
    mean = shared(float(grid.pixels.mean()))
    inside = smooth > mean
    gradient = scipy.ndimage.morphological_gradient(grid.pixels, 3) + np.float32(_FLAT)
    fragments = _fragments(inside, gradient / shared(gradient.max()), grid.diameter)
    checkpoint(0.5)
    model = shared(ShapeModel.fit(_isolated_objects(inside, grid.diameter)))
    regions = FragmentGraph(fragments, gradient, model, grid.diameter)
    return above_mean(grid, regions.merge(settings.merge_score)[fragments], smooth, mean)


def _fragments(inside: BoolArray, gradient: FloatArray, diameter: float) -> IntArray:
    """Flood the distance from the background, weighted down where the gradient is steep."""
    weighted = scipy.ndimage.distance_transform_edt(inside) * np.exp(1 - gradient)
    heights = np.rint(gaussian(weighted, _RELIEF_BLUR * diameter) / (_RELIEF_STEP * diameter))
    return label_pieces(basins(-heights, heights, inside))


def _isolated_objects(inside: BoolArray, diameter: float) -> FloatArray:
    """Return the features of the objects that the border does not cut."""
    objects = label(inside, fill_holes=True)
    cut = np.r_[objects[0], objects[-1], objects[:, 0], objects[:, -1]]
    return np.delete(hull_features(*measure_regions(objects, diameter)), cut[cut > 0] - 1, axis=0)


class FragmentGraph:
    """The fragments' adjacency graph, by index from 0, with what scoring a pair needs."""

    def __init__(
        self, fragments: IntArray, gradient: FloatArray, model: ShapeModel, diameter: float
    ) -> None:
        self._model = model
        self._areas, self._supports = measure_regions(fragments, diameter)
        self._distances = model.distances(self._areas, self._supports)
        self._gradient_sums = np.bincount(fragments.ravel(), gradient.ravel())[1:] / diameter**2
        #: For each neighbour, the length of the shared border and the sum of the gradient on it.
        self._borders: list[dict[int, FloatArray]] = [{} for _ in self._areas]
        for (first, second), border in _shared_borders(fragments, gradient):
            self._borders[first][second] = self._borders[second][first] = border

    def merge(self, least_score: float) -> IntArray:
        """Join the best pair until none scores enough, and return each fragment id's new id."""
        owners = np.arange(len(self._areas))
        pairs = [(a, b) for a, near in enumerate(self._borders) for b in near if a < b]
        scores = self._log_scores(pairs)
        queue = sorted((-score, pair) for pair, score in scores.items())
        joins = []
        while queue and -queue[0][0] >= math.log(least_score):
            checkpoint()
            cost, (kept, gone) = heapq.heappop(queue)
            if gone not in self._borders[kept] or scores[kept, gone] != -cost:
                continue
            self._join(kept, gone)
            joins.append((kept, gone))
            around = [(min(kept, other), max(kept, other)) for other in self._borders[kept]]
            for pair, score in self._log_scores(around).items():
                scores[pair] = score
                heapq.heappush(queue, (-score, pair))
        for kept, gone in reversed(joins):
            owners[gone] = owners[kept]
        return np.r_[0, owners + 1].astype(np.int32)

    def _log_scores(self, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], float]:
        """Return ln(R_shape·R_grad) for each pair."""
        if not pairs:
            return {}
        both = np.transpose(pairs)
        union = self._model.distances(self._areas[both].sum(0), self._supports[both].max(0))
        shape = np.clip(math.log(2) + (self._distances[both].sum(0) - union) / 2, -100, 100)
        length, on_border = np.transpose([self._borders[a][b] for a, b in pairs])
        within = (self._gradient_sums[both] / self._areas[both]).mean(0)
        return dict(zip(pairs, (shape + np.log(within * length / on_border)).tolist(), strict=True))

    def _join(self, kept: int, gone: int) -> None:
        self._areas[kept] += self._areas[gone]
        self._gradient_sums[kept] += self._gradient_sums[gone]
        self._supports[kept] = self._supports[[kept, gone]].max(0)
        self._distances[[kept]] = self._model.distances(self._areas[[kept]], self._supports[[kept]])
        for other, border in self._borders[gone].items():
            del self._borders[other][gone]
            if other != kept:
                joint = border + self._borders[kept].get(other, 0)
                self._borders[kept][other] = self._borders[other][kept] = joint
        self._borders[gone] = {}


def _shared_borders(
    fragments: IntArray, gradient: FloatArray
) -> list[tuple[list[int], FloatArray]]:
    """Return each touching pair of indices, with its border's length and sum of gradient."""
    ends, steepness = [], []
    for ids, values in ((fragments, gradient), (fragments.T, gradient.T)):
        meet = (ids[:-1] != ids[1:]) & (ids[:-1] > 0) & (ids[1:] > 0)
        ends.append(np.sort([ids[:-1][meet], ids[1:][meet]], axis=0) - 1)
        steepness.append((values[:-1][meet] + values[1:][meet]) / 2)
    pairs, which, lengths = np.unique(
        np.hstack(ends), axis=1, return_inverse=True, return_counts=True
    )
    borders = np.column_stack([lengths, np.bincount(which, np.concatenate(steepness))])
    return list(zip(pairs.T.tolist(), borders, strict=True))


MERGING = Method(
    "merging",
    "Model-based merging (MA)",
    "Nuclei are alike in shape and size, and enough of them stand apart to learn from.",
    with_shared_statistics(merging),
    MergingSettings,
    group="baseline",
    cost=12,
    reach=2,
    description="a watershed with model-based merging of its fragments",
    citation="Lin et al., Cytometry A 56:23, 2003",
)
