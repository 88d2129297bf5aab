"""Rule-based clump splitting."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.splitter import Splitter
from cellgauge.methods.splitters.clumps import smallest_setting
from cellgauge.methods.splitters.concavities import pocket_concavities
from cellgauge.methods.splitters.contours import straight_line
from cellgauge.methods.splitters.cutting import Piece, depth_setting, split_by_cuts
from cellgauge.methods.splitters.pockets import distance

_OPPOSITION = math.radians(105)
_LINE_ALIGNMENT = math.radians(90)
_CONCAVITY_ANGLE = math.radians(90)
_CONCAVITY_RATIO = 6
#: Kumar's c₁, and his c₂ of −4.72 px in diameters, taking his cells as 30 px wide.
_SPLIT_SLOPE, _SPLIT_OFFSET = 1.73, -4.72 / 30


@dataclass(frozen=True)
class RuleBasedSettings(Settings):
    """Settings of Kumar's rules."""

    depth: float = depth_setting(0.1)
    split_measure: float = setting(
        0.3,
        "How deep two dents must be for the distance between them; lower cuts more.",
        label="Caution in cutting",
        limits=(0, 1),
        tune=(0.15, 0.3, 0.4, 0.5, 0.6),
    )
    saliency: float = setting(
        0.12,
        "How deep the shallower of two dents must be for the distance between them.",
        label="Least second dent",
        limits=(0, 1),
        rare=True,
    )
    smallest: float = smallest_setting()


def rule_based(objects: IntArray, plane: Plane, settings: RuleBasedSettings) -> IntArray:
    """Cut straight between concavities that are deep, close and aligned.

    Parameters
    ----------
    objects : ndarray of int32, shape (rows, columns)
        Connected objects, which may be clumps; 0 is background.
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : RuleBasedSettings
        The thresholds on depth, saliency and the measure of split.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        The same foreground, with an id for each cell.

    Notes
    -----
    The measure of split must exceed 0.3 by default, where the paper asks for 0.5. A concavity that
    faces the image's border or an earlier cut is given a partner there.

    References
    ----------
    .. [1] Kumar et al., Pattern Recognit. 39:1088, 2006.
    """

    def choose(piece: Piece) -> Iterator[IntArray]:
        for first, second in _candidates(piece, settings):
            if piece.can_cut(first, second, settings.smallest):
                yield straight_line(piece.contour, first, second)

    return split_by_cuts(objects, plane, settings.depth, choose)


def _candidates(piece: Piece, settings: RuleBasedSettings) -> Iterator[tuple[int, int]]:
    """Yield the pairs that pass the rules by falling measure of split, then a lone concavity."""
    found = pocket_concavities(piece.contour, piece.pockets, piece.depths)
    diameter = piece.clump.diameter
    i, j = np.triu_indices(len(found.indices), 1)
    line = found.points[j] - found.points[i]
    length = np.hypot(*line.T).clip(1)
    along = line / length[:, None]
    measure = _measure_of_split(found.depths[i], found.depths[j], length, diameter, settings)
    passes = (
        (measure > settings.split_measure)
        & (_angle(found.inward[i], -found.inward[j]) < _OPPOSITION)
        & (_angle(found.inward[i], along) < _LINE_ALIGNMENT)
        & (_angle(found.inward[j], -along) < _LINE_ALIGNMENT)
    )
    order = np.flatnonzero(passes)[np.argsort(-measure[passes], kind="stable")]
    yield from zip(found.indices[i[order]], found.indices[j[order]], strict=True)

    deepest = int(found.depths.argmax())
    first, second = found.indices[deepest], piece.opposite(found, deepest)
    depth, across = found.depths[deepest], distance(piece.contour, first, second)
    # Ours: where the border or a cut hides the far side, a twin concavity is assumed there.
    with_twin = _measure_of_split(depth, depth, across, diameter, settings)
    has_twin = piece.is_hidden(second) and with_twin > settings.split_measure
    if has_twin or _stands_alone(piece, deepest):
        yield first, second


def _measure_of_split(
    first: FloatArray,
    second: FloatArray,
    length: FloatArray | float,
    diameter: float,
    settings: RuleBasedSettings,
) -> FloatArray:
    """Return χ for concavities of these depths, ``length`` apart; 0 where they are not salient."""
    shallower = np.minimum(first, second)
    strength = np.maximum(_SPLIT_SLOPE * (first + second) + _SPLIT_OFFSET * diameter, 1e-9)
    return (shallower / (shallower + length) > settings.saliency) * strength / (strength + length)


def _stands_alone(piece: Piece, pocket: int) -> bool:
    """Say whether a concavity is sharp, and far deeper than any other."""
    first, deepest, last = piece.contour[piece.pockets[pocket]]
    sides = np.array([first - deepest, last - deepest], float)
    sides /= np.hypot(*sides.T)[:, None]
    runner_up = np.delete(piece.depths, pocket).max(initial=0)
    is_sharp = _angle(sides[0], sides[1]) < _CONCAVITY_ANGLE
    return bool(is_sharp and piece.depths[pocket] > _CONCAVITY_RATIO * runner_up)


def _angle(first: FloatArray, second: FloatArray) -> FloatArray:
    return np.arccos((first * second).sum(-1).clip(-1, 1))


RULE_BASED = Splitter(
    "rule_based",
    "Rule-based (Kumar)",
    "Round cells meet at deep dents, and a false cut costs more than a missed one.",
    rule_based,
    RuleBasedSettings,
    description="rule-based cuts between the concavities of each clump",
    citation="Kumar et al., Pattern Recognit. 39:1088, 2006",
)
