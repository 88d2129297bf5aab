"""The error that a segmentation puts into a count or a mean, with its 95% interval."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray
from cellgauge.metrics.patch_totals import MASK, NUMBER, QUANTITIES, REFERENCE, SUM

if TYPE_CHECKING:
    import pandas as pd

#: Gross errors are rare, so a few patches often show none. The variance is raised by that of one
#: more, which moves each quantity's total by about this many cells' worth.
_UNSEEN_ERROR = np.array([1.0, 1.0, 0.3, 0.3])
_WORDS = {
    "count": ("the count is", "high", "low"),
    "area": ("areas are", "large", "small"),
    "mean_intensity": ("intensities{} are", "high", "low"),
    "nucleus_cytoplasm_ratio": ("ratios are", "high", "low"),
}


class _Estimate(NamedTuple):
    """By quantity, the logarithm of the mask's figure over the reference's, and its margin."""

    log_ratio: FloatArray
    margin: FloatArray


def bias_table(totals: FloatArray) -> pd.DataFrame:
    """Return a row per quantity with its ``bias`` and the interval's ``low`` and ``high``.

    ``totals`` is ``Evaluation.patch_totals``, or those of several images stacked. 0.1 means that
    the mask's figure is 10% above the reference's. An interval needs two patches.

    Notes
    -----
    Neighbouring cells fail together, so patches are the samples. The interval is Student's, on the
    logarithm of the ratio, with the jackknife's variance.
    """
    return _table(_estimate(totals), totals)


def bias_difference(first: FloatArray, second: FloatArray) -> pd.DataFrame:
    """Return by how much segmentation errors alone raise one condition's figures over another's."""
    a, b = _estimate(first), _estimate(second)
    with np.errstate(invalid="ignore"):
        difference = _Estimate(a.log_ratio - b.log_ratio, np.hypot(a.margin, b.margin))
    return _table(difference, np.vstack([first, second]))


def bias_sentence(table: pd.DataFrame, channel: str = "") -> str:
    """Put a table of biases into words, naming the channel if given; nothing if none is known."""
    clauses = [
        _clause(str(name), channel and f" in {channel}", *row)
        for name, row in zip(table.index, table.to_numpy().tolist(), strict=True)
        if not math.isnan(row[0])
    ]
    sentence = "; ".join(clauses)
    return sentence and f"{sentence[0].upper()}{sentence[1:]}."


@np.errstate(divide="ignore", invalid="ignore")
def _estimate(totals: FloatArray) -> _Estimate:
    # Empty patches say nothing on any ratio, so they must not pass for samples.
    totals = totals[totals[:, 0, :, SUM].sum(axis=1) > 0]
    patches, pooled = len(totals), np.nansum(totals, axis=0)
    log_ratio = _log_ratio(pooled)
    if patches < 2:
        return _Estimate(log_ratio, np.full(len(QUANTITIES), np.nan))
    variance = (patches - 1) * _log_ratio(pooled - np.nan_to_num(totals)).var(axis=0)
    variance += (_UNSEEN_ERROR / pooled[0, REFERENCE, SUM]) ** 2
    return _Estimate(log_ratio, scipy.special.stdtrit(patches - 1, 0.975) * np.sqrt(variance))


def _log_ratio(totals: FloatArray) -> FloatArray:
    means = totals[..., SUM] / totals[..., NUMBER]
    return np.log(means[..., MASK] / np.where(means[..., REFERENCE], means[..., REFERENCE], np.nan))


def _table(estimate: _Estimate, totals: FloatArray) -> pd.DataFrame:
    import pandas as pd

    values = np.expm1(estimate.log_ratio[:, None] + np.outer(estimate.margin, [1, -1, 1]))
    values[:, 0] = np.expm1(estimate.log_ratio)
    rows = len(QUANTITIES) - int(np.isnan(totals[:, -1]).all())  # The last needs nuclei.
    return pd.DataFrame(values[:rows], list(QUANTITIES[:rows]), ["bias", "low", "high"])


def _clause(name: str, where: str, bias: float, low: float, high: float) -> str:
    subject, above, below = _WORDS[name]
    subject = subject.format(where)
    if low <= 0 <= high:
        return f"{subject} within {_percent(low)} to +{_percent(high)}%"
    claim = f"{subject} {_percent(abs(bias))}% too {above if bias > 0 else below}"
    if math.isnan(low):
        return claim if bias else f"{subject} right"
    return claim + " ({} to {}%)".format(*map(_percent, sorted((abs(low), abs(high)))))


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.{int(abs(fraction) < 0.0095)}f}".replace("-", "−")
