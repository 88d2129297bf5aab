"""Whether learning helps, judged only on cells that it did not see."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.progress import span
from cellgauge.study.learning.regions import DrawnRegion
from cellgauge.study.learning.supervision import Supervision
from cellgauge.study.match_errors import MatchErrors

FOLDS = 3
#: A gain counts if it is this share of the error, and this unlikely to be chance (one-sided).
_LEAST_GAIN, _LARGEST_P = 0.05, 0.1
#: Fewer sites than this cannot show a gain.
_LEAST_SITES = 4


class Check(NamedTuple):
    """The errors at the same held-out sites, before and after learning from the others."""

    before: MatchErrors
    after: MatchErrors

    @property
    def p(self) -> float:
        """The one-sided p-value of the gain, from a paired t-test."""
        gains = self.before.samples - self.after.samples
        spread = gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-12
        return float(scipy.special.stdtr(len(gains) - 1, -gains.mean() / spread))

    @property
    def shows_gain(self) -> bool:
        """Whether the learned recipe should replace the starting one."""
        return self.after.mean < (1 - _LEAST_GAIN) * self.before.mean and self.p < _LARGEST_P


def cross_validate(
    taught: Sequence[Supervision],
    before: Sequence[MatchErrors],
    judges: Sequence[BoolArray],
    learn_from: Callable[[list[Supervision]], Callable[[DrawnRegion], IntArray]],
) -> Check | None:
    """Learn without each fold in turn, and score it; ``None`` if too few sites can judge.

    ``judges`` marks each region's sites that the starting recipe has not learnt from itself.
    """
    folds = assign_folds([each.region for each in taught], judges)
    used = np.setdiff1d(np.concatenate(folds), -1)
    if sum(map(np.count_nonzero, judges)) < _LEAST_SITES:
        return None
    pairs = []
    for done, fold in enumerate(used):
        held_out = [each == fold for each in folds]
        with span(done / len(used), (done + 1) / len(used)):
            segment = learn_from([t.without(h) for t, h in zip(taught, held_out, strict=True)])
        for (region, *_), errors, sites in zip(taught, before, held_out, strict=True):
            if sites.any():
                pairs.append((errors.at(sites), region.errors(segment(region)).at(sites)))
    return Check(*map(MatchErrors.joined, zip(*pairs, strict=True)))


def assign_folds(regions: Sequence[DrawnRegion], judges: Sequence[BoolArray]) -> list[IntArray]:
    """Give each judging site a fold, and the others −1.

    Sites are lined up by image, and within an image along its longer spread, and the line is cut
    in equal parts. With enough images a cut falls only between two, so whole images are held out.
    """
    names = [region.example.fingerprint for region in regions]
    counts = [len(region.sites) for region in regions]
    images = np.repeat([names.index(name) for name in names], counts)
    places = np.vstack([region.sites + region.corner for region in regions])
    chosen = np.flatnonzero(np.concatenate(judges))
    folds = np.full(len(images), -1)
    if len(chosen):
        along = places[:, np.ptp(places[chosen], axis=0).argmax()]
        order = chosen[np.lexsort((along[chosen], images[chosen]))]
        ranks = np.arange(len(order), dtype=float)
        _, image, sizes = np.unique(images[order], return_inverse=True, return_counts=True)
        if len(sizes) >= FOLDS and sizes.max() <= len(order) / 2:
            ranks = (np.cumsum(sizes) - sizes / 2)[image]
        folds[order] = ranks * FOLDS // len(order)
    return np.split(folds, np.cumsum(counts)[:-1])
