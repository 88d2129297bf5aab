"""The one decision that the verdict, the table, the report, Use this and Tune share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from zlib import crc32

from cellgauge.study.comparison.disputes import Answer, DisputedObject, Surplus, corrected_error
from cellgauge.study.comparison.standings import Standings
from cellgauge.study.expected_error import OFFSET, expected_error

#: Errors are as good as each other within this share of the lower, or within this much.
_TOLERATED_SHARE, _TOLERATED = 0.1, 0.01
#: A rival within this factor of the leader is asked whether it has found cells that nobody drew.
_CLOSE = 1.25


@dataclass(frozen=True)
class Advice:
    """Which contestant to use, and how sure that is.

    Attributes
    ----------
    order
        The ranked contestants: first the one with the lowest expected error, then the others by
        their measured error.
    equals
        Those that the confidence interval shows to be as good as the first.
    rivals
        Those that may yet turn out better than the first, by more than a tenth of its error.
    is_proven
        Whether the tests put the first ahead of all but its ``equals``.
    disputed
        If the choice rests on undrawn objects: those that the leaders disagree on.
    """

    order: tuple[str, ...] = ()
    equals: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    is_proven: bool = False
    disputed: tuple[DisputedObject, ...] = ()

    @property
    def best(self) -> str | None:
        """The contestant to use, or ``None`` while objects are disputed or nothing is ranked."""
        return None if self.disputed else next(iter(self.order), None)


def advise(
    standings: Standings, handicaps: Mapping[str, float], answers: Sequence[Answer] = ()
) -> Advice:
    """Choose the contestant with the lowest expected error on other images like these."""
    if not standings.ranked:
        return Advice()
    first = lowest_expected(standings, handicaps)
    disputed: tuple[DisputedObject, ...] = ()
    if standings.is_blind:
        first, disputed = _allowing_for_undrawn_objects(standings, first, answers)
    ranking = standings.rankings["match_error"]
    others = [row.name for row in standings.ranked if row.name != first]
    tolerance = _tolerance(standings.errors[first])
    equals, rivals, is_proven = [], [], True
    for name in others:
        low, high = ranking.interval(first, name)
        if -tolerance <= low and high <= tolerance:
            equals.append(name)
        elif not ranking.differ(first, name):
            is_proven = False
            if not high <= tolerance:  # A single image or cell gives NaN.
                rivals.append(name)
    return Advice((first, *others), tuple(equals), tuple(rivals), is_proven, disputed)


def lowest_expected(standings: Standings, handicaps: Mapping[str, float]) -> str:
    """Name the best prospect among those that the tests do not put behind the measured leader."""
    ranking, leader = standings.rankings["match_error"], standings.ranked[0].name
    expected = {
        name: expected_error(error, standings.typical_errors[name], handicaps[name])
        for name, error in standings.errors.items()
        if name == leader or not ranking.differ(leader, name)
    }
    return min(expected, key=expected.__getitem__)


def _tolerance(error: float) -> float:
    return max(_TOLERATED_SHARE * error, _TOLERATED)


def _allowing_for_undrawn_objects(
    standings: Standings, favourite: str, answers: Sequence[Answer]
) -> tuple[str, tuple[DisputedObject, ...]]:
    """Find a contestant that is good whatever the undrawn objects are, or else what to ask."""
    errors = standings.errors
    errors = {favourite: min(errors.values())} | {n: e for n, e in errors.items() if n != favourite}

    @cache
    def surplus(found_by: str, missed_by: str) -> Surplus:
        counts = Surplus(found_by, missed_by)
        for scored in standings.scores:
            own, other = scored.scores[found_by].objects, scored.scores[missed_by].objects
            if own and other:
                counts.add(scored.image, own, other, answers)
        return counts

    def regret(chosen: str, rival: str, doubt: float) -> float:
        """Return the loss beyond the tolerated; at a ``doubt`` of 1, all goes the rival's way."""
        own, theirs = surplus(chosen, rival), surplus(rival, chosen)
        cells = []
        for name, counts, luck in ((chosen, own, 1 - doubt), (rival, theirs, doubt)):
            fewest, most = counts.plausible_cells
            is_far_behind = errors[name] + OFFSET > _CLOSE * (errors[favourite] + OFFSET)
            is_credited = counts.is_answered or not is_far_behind
            cells.append(fewest + luck * is_credited * (most - fewest))
        count = own.agreed_cells + own.expected_cells + theirs.expected_cells
        mine = corrected_error(
            errors[chosen], count, theirs.unsampled_cells(cells[1]), own.false_objects(cells[0])
        )
        other = corrected_error(
            errors[rival], count, own.unsampled_cells(cells[0]), theirs.false_objects(cells[1])
        )
        return mine - other - _tolerance(other)

    def worst_rival(chosen: str, doubt: float) -> tuple[float, str]:
        others = (name for name in errors if name != chosen)
        return max(((regret(chosen, name, doubt), name) for name in others), default=(0, chosen))

    for name in errors:
        if worst_rival(name, 1)[0] <= 0:
            return name, ()
    leader = min(errors, key=lambda name: worst_rival(name, 0.5)[0])
    rival = worst_rival(leader, 1)[1]
    disputed = [*surplus(leader, rival).open, *surplus(rival, leader).open]
    # In an order that is random but stays the same, the first few are a fair sample.
    return leader, tuple(sorted(disputed, key=lambda one: crc32(repr(one.centre).encode())))
