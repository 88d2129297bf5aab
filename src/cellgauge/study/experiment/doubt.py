"""Which masks to check first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.study.experiment.conditions import Group
from cellgauge.study.experiment.mask_record import MaskRecord

#: A reason is given from this many robust standard deviations on.
_ODD = 3.0
#: A condition with fewer images is judged against the whole folder.
_FEWEST_PEERS = 5
#: Lower bounds on the spread of log count, log area and uncertainty, where images are alike.
_LEAST_SPREAD = np.array([0.25, 0.12, 0.03])
_SD_PER_MAD = 1.4826


class Doubt(NamedTuple):
    """How unusual a mask is, in robust standard deviations, and in words if it is worth a look."""

    score: float
    reason: str


def doubts(records: Sequence[MaskRecord], groups: Mapping[str, Group]) -> list[Doubt]:
    """Judge each mask by its own signs of trouble, and against the others of its condition."""
    if not records:
        return []
    features = np.array(
        [(np.log1p(r.cells), np.log1p(r.median_area), r.uncertainty) for r in records]
    )
    members = defaultdict(list)
    for index, record in enumerate(records):
        members[groups[record.image].condition].append(index)
    scores = _deviations(features)
    for indices in members.values():
        if len(indices) >= _FEWEST_PEERS:
            scores[indices] = _deviations(features[indices])
    return [_doubt(record, *row) for record, row in zip(records, scores.tolist(), strict=True)]


def _deviations(features: FloatArray) -> FloatArray:
    offsets = features - np.median(features, axis=0)
    return offsets / np.maximum(_SD_PER_MAD * np.median(np.abs(offsets), axis=0), _LEAST_SPREAD)


def _doubt(record: MaskRecord, count: float, size: float, uncertainty: float) -> Doubt:
    if record.is_corrected:
        return Doubt(-1, "")
    if not record.cells:
        return Doubt(max(abs(count), _ODD), "no cells")
    signs = {
        "cell size in doubt": 2 * _ODD * record.scale_in_doubt,
        "many cells" if count > 0 else "few cells": abs(count),
        "large cells" if size > 0 else "small cells": abs(size),
        "unsure outlines": uncertainty,
    }
    reasons = (sign for sign, score in signs.items() if score >= _ODD)
    return Doubt(max(signs.values()), ", ".join(reasons))
