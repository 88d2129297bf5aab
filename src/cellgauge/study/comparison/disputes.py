"""Objects that one contestant finds and another does not, where the reference says nothing.

Scattered drawn cells show how well each contestant outlines and how many cells it misses. They
cannot show its false objects, so the user is asked about those.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.metrics.evaluation import Evaluation

#: What is known of an object: nothing; that it lies on a cell which the user picked to draw; or
#: that it is or is not a cell, from a complete patch or from an answer.
UNKNOWN, DRAWN, CELL, NO_CELL = range(4)

_POINTS_ACROSS_A_CELL = 8
#: Given some answers, the share of false objects among the rest lies between these quantiles.
_PLAUSIBLE = (0.1, 0.9)


class Answer(NamedTuple):
    """The user's word on whether there is a cell at a point of an image."""

    image: str
    centre: tuple[float, ...]
    is_cell: bool


class DisputedObject(NamedTuple):
    """An object of one contestant that is background to another."""

    image: str
    centre: tuple[float, ...]
    radius: float
    found_by: str
    missed_by: str


@dataclass(frozen=True, eq=False)
class Objects:
    """A mask's objects away from the border, and its foreground at every ``step``-th pixel."""

    centres: FloatArray
    radii: FloatArray
    known: IntArray
    step: int
    foreground: BoolArray

    @classmethod
    def of(cls, result: Evaluation, labels: Array) -> Self:
        """Describe the labels that an evaluation has scored."""
        centres, radii, known = [], [], []
        for part in result.parts:
            one = part.matching
            inner = ~one.object_on_border
            on_cell = np.where(one.object_in_complete, CELL, DRAWN)
            off_cell = np.where(one.object_in_complete, NO_CELL, UNKNOWN)
            known.append(np.where(one.of_objects.assigned > 0, on_cell, off_cell)[inner])
            objects = one.objects[inner]
            radii.append((objects.highest - objects.lowest + 1)[:, -2:].mean(axis=1) / 2)
            plane = [] if part.plane is None else [np.full(inner.sum(), part.plane)]
            centres.append(np.column_stack([*plane, objects.centre]))
        all_radii = np.concatenate(radii)
        step = (
            max(1, int(2 * np.median(all_radii) / _POINTS_ACROSS_A_CELL)) if len(all_radii) else 1
        )
        foreground = np.asarray(labels[..., ::step, ::step]) > 0
        made = cls(np.vstack(centres), all_radii, np.concatenate(known), step, foreground)
        foreground[made._on_grid(made.centres)] = True  # Small objects fall between the points.
        return made

    def covers(self, points: FloatArray) -> BoolArray:
        """Say which points lie on the mask's foreground."""
        return self.foreground[self._on_grid(points)]

    def answered(self, answers: Iterable[Answer]) -> IntArray:
        """Return what is known of each object, given the answers on its image."""
        known = self.known.copy()
        for answer in answers:
            is_there = np.linalg.norm(self.centres - answer.centre, axis=1) < self.radii / 2
            known[is_there & (known == UNKNOWN)] = CELL if answer.is_cell else NO_CELL
        return known

    def _on_grid(self, points: FloatArray) -> tuple[IntArray, ...]:
        shape = self.foreground.shape
        steps = [1] * (len(shape) - 2) + [self.step] * 2
        return tuple(np.minimum(np.rint(points / steps).astype(int), np.subtract(shape, 1)).T)


class Surplus:
    """The objects of one contestant that another lacks, counted over the images.

    Attributes
    ----------
    shared, extra
        For each state of knowledge, how many of its objects the other has too, and how many not.
    open
        The extra objects of which nothing is known.
    """

    def __init__(self, found_by: str, missed_by: str) -> None:
        self._names = found_by, missed_by
        self.shared, self.extra = np.zeros((2, 4), int)
        self._rejected = 0
        self.open: list[DisputedObject] = []

    def add(self, image: str, own: Objects, other: Objects, answers: Sequence[Answer]) -> None:
        """Count the objects of one image."""
        known = own.answered(answer for answer in answers if answer.image == image)
        is_extra = ~other.covers(own.centres)
        self.shared += np.bincount(known[~is_extra], minlength=4)
        self.extra += np.bincount(known[is_extra], minlength=4)
        # False objects in a patch are in the match error already.
        self._rejected += int(np.sum(is_extra & (known == NO_CELL) & (own.known == UNKNOWN)))
        is_open = is_extra & (known == UNKNOWN)
        for centre, radius in zip(own.centres[is_open].tolist(), own.radii[is_open], strict=True):
            self.open.append(DisputedObject(image, tuple(centre), float(radius), *self._names))

    @property
    def is_answered(self) -> bool:
        """Whether a patch or an answer has judged any of the extra objects."""
        return bool(self.extra[CELL] + self.extra[NO_CELL])

    @property
    def agreed_cells(self) -> int:
        """The number of objects that are taken for cells because both have them."""
        return int(self.shared.sum())

    @property
    def expected_cells(self) -> float:
        """How many of the open objects are cells, if the drawn cells are a fair sample."""
        if not self.shared[DRAWN]:
            return float(self.extra[UNKNOWN] if self.extra[DRAWN] else 0)
        expected = self.extra[DRAWN] * self.shared[UNKNOWN] / self.shared[DRAWN]
        return float(min(expected, self.extra[UNKNOWN]))

    @property
    def plausible_cells(self) -> tuple[float, float]:
        """The fewest and the most of the open objects that may be cells."""
        count, yes, no = self.extra[[UNKNOWN, CELL, NO_CELL]].tolist()
        if not self.is_answered:
            return self.expected_cells, count
        fewest, most = count * scipy.special.betaincinv(yes + 0.5, no + 0.5, _PLAUSIBLE)
        return fewest, most

    def false_objects(self, cells: float) -> float:
        """Return the false objects that the match error lacks, if so many open ones are cells."""
        return self._rejected + int(self.extra[UNKNOWN]) - cells

    def unsampled_cells(self, cells: float) -> float:
        """Return how many more cells the other contestant misses than the drawn ones suggest."""
        return max(0.0, cells + int(self.extra[CELL]) - self.expected_cells)


def corrected_error(error: float, cells: float, missed: float, false: float) -> float:
    """Return the match error of whole images, with some more missed cells and false objects."""
    total = cells + missed + false
    return (error * cells + missed + false) / total if total else error
