"""How far a mean over some cells may lie from the mean over all of them."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    """A mean and its confidence interval."""

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """Half the interval's width."""
        return (self.high - self.low) / 2


def mean_interval(
    values: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    level: float = 0.95,
    bounds: tuple[float, float] = (0.0, np.inf),
) -> Interval | None:
    """Return the mean of ``values`` with Student's interval.

    Parameters
    ----------
    values
        A score per cell.
    groups
        The patch or image of each value. Neighbours fail together, so groups then count as the
        independent samples (the cluster-robust error of a ratio). The mean stays that over cells.
    level
        The confidence level.
    bounds
        The range that the score can take; the interval is cut to it.

    Returns
    -------
    Interval or None
        ``None`` with fewer than two cells or groups, which show no spread.
    """
    scores = np.asarray(values, float)
    if len(scores) < 2:
        return None
    mean = float(scores.mean())
    residuals = scores - mean
    if groups is not None:
        residuals = np.bincount(np.unique(np.asarray(groups), return_inverse=True)[1], residuals)
    samples = len(residuals)
    if samples < 2:
        return None
    error = np.sqrt(samples / (samples - 1) * (residuals**2).sum()) / len(scores)
    margin = float(scipy.special.stdtrit(samples - 1, (1 + level) / 2) * error)
    return Interval(mean, max(mean - margin, bounds[0]), min(mean + margin, bounds[1]))
