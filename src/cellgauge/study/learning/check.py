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
#: A gain in match error counts if it is this large, and this unlikely to be chance (one-sided).
#: A smaller one on the drawn images does not carry over to others.
_LEAST_GAIN, _LARGEST_P = 0.02, 0.2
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
        return self.before.mean - self.after.mean > _LEAST_GAIN and self.p < _LARGEST_P


def cross_validate(
    taught: Sequence[Supervision],
    before: Sequence[MatchErrors],
    judges: Sequence[BoolArray],
    learn_from: Callable[[int, list[Supervision]], Callable[[DrawnRegion], IntArray]],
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
            others = [t.without(h) for t, h in zip(taught, held_out, strict=True)]
            segment = learn_from(done, others)
        for (region, *_), errors, sites in zip(taught, before, held_out, strict=True):
            if sites.any():
                pairs.append((errors.at(sites), region.errors(segment(region)).at(sites)))
    return Check(*map(MatchErrors.joined, zip(*pairs, strict=True)))


def cross_validate_choice(
    regions: Sequence[DrawnRegion],
    before: MatchErrors,
    judges: Sequence[BoolArray],
    candidates: Sequence[MatchErrors],
) -> tuple[int, Check]:
    """Return the best candidate's index, and how choosing one without each fold did on that fold.

    All errors cover the regions' sites, end to end.
    """
    folds = np.concatenate(assign_folds(regions, judges))

    def best_at(sites: BoolArray) -> int:
        return int(np.argmin([errors.at(sites).mean for errors in candidates]))

    held_out = [folds == fold for fold in np.setdiff1d(folds, -1)]
    pairs = [(before.at(sites), candidates[best_at(~sites)].at(sites)) for sites in held_out]
    check = Check(*map(MatchErrors.joined, zip(*pairs, strict=True)))
    return best_at(np.ones(len(folds), bool)), check


def assign_folds(regions: Sequence[DrawnRegion], judges: Sequence[BoolArray]) -> list[IntArray]:
    """Give each judging site a fold, and the others −1.

    Each region is cut into strips of equally many sites, so that every fold spans all the images,
    and yet few held-out cells lie beside one that is learnt from.
    """
    folds, earlier = [], 0
    for region, is_judge in zip(regions, judges, strict=True):
        fold, sites = np.full(len(is_judge), -1), region.sites[is_judge]
        if len(sites):
            ranks = sites[:, np.ptp(sites, axis=0).argmax()].argsort().argsort()
            fold[is_judge] = (ranks * FOLDS // len(sites) + earlier) % FOLDS
            earlier += 1
        folds.append(fold)
    return folds
