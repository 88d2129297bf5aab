"""Which mask objects estimate which reference cell, and how well."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.metrics.overlap import OverlapTable

STATUSES = ("good", "under", "over", "dislocated", "split", "merged", "missed")
GOOD, UNDER, OVER, DISLOCATED, SPLIT, MERGED, MISSED = range(len(STATUSES))

#: A cell is good from this TET and TEE upwards.
GOOD_FROM = 0.8
#: A cell is missed below this TET.
MISSED_BELOW = 0.1


def segmentation_distance(tet: FloatArray, tee: FloatArray) -> FloatArray:
    """Distance from the perfect score (1, 1), as defined by Dima et al. 2011."""
    return np.sqrt((1 - tet) ** 2 + (1 - tee) ** 2)


class Assignment(NamedTuple):
    """Each cell's or object's partner on the other side, as an index there; 0 is none."""

    #: The one that it overlaps most, the lowest id on a tie.
    closest: IntArray
    #: The pixels that it shares with ``closest``.
    shared: IntArray
    #: The same choice with the background competing too (Coelho et al. 2009).
    assigned: IntArray


class Matching:
    """The scores of one picture or volume. Arrays have an entry per cell or per object.

    Indexes into the table's ids count the background as 0, so cell ``i`` here is ``i + 1`` there.
    """

    def __init__(self, table: OverlapTable) -> None:
        self.table = table
        cell_count, object_count = len(table.cell_ids), len(table.object_ids)
        shared = np.ascontiguousarray(table.pairs.area)
        objects = table.pairs.pooled(table.object, object_count)
        self.cells, self.objects = table.pairs.pooled(table.cell, cell_count)[1:], objects[1:]
        self.of_cells = Assignment(*_assign(table.cell, table.object, shared, cell_count))
        self.of_objects = Assignment(*_assign(table.object, table.cell, shared, object_count))

        # The estimate E of a cell T: its closest object, and those lying mostly inside it.
        object_area = objects.area[table.object]
        is_closest = table.object == np.concatenate(([0], self.of_cells.closest))[table.cell]
        self.in_estimate = (
            (is_closest | (2 * shared > object_area)) & (table.cell > 0) & (table.object > 0)
        )
        overlap = np.bincount(table.cell, shared * self.in_estimate, cell_count)[1:]
        estimate = np.bincount(table.cell, object_area * self.in_estimate, cell_count)[1:]
        self.estimate_area = estimate.astype(np.int64)
        self.tet = overlap / self.cells.area
        self.tee = np.divide(overlap, estimate, out=np.ones(len(estimate)), where=estimate > 0)

        closest_area = np.where(self.of_cells.closest > 0, objects.area[self.of_cells.closest], 0)
        self.union = self.cells.area + closest_area - self.of_cells.shared
        self.iou = self.of_cells.shared / self.union

        self.is_split = np.bincount(self.of_objects.assigned, minlength=cell_count)[1:] > 1
        merges = np.bincount(self.of_cells.assigned, minlength=object_count) > 1
        merges[0] = False
        self.is_merger = merges[1:]
        self.status = _status(self.tet, self.tee, self.is_split, merges[self.of_cells.assigned])

        self.cell_on_border = self.cells.touches_sides(table.box)

    @cached_property
    def object_on_border(self) -> BoolArray:
        """Which objects touch the image's sides."""
        return self.objects.touches_sides(self.table.box)

    @cached_property
    def object_in_complete(self) -> BoolArray:
        """Which objects lie mostly where the reference is complete."""
        return 2 * self.objects.complete_area > self.objects.area

    @cached_property
    def is_added(self) -> BoolArray:
        """Which objects lie mostly on background that is known to be empty."""
        return (self.of_objects.assigned == 0) & self.object_in_complete


@kernel
def _assign(
    own: IntArray, other: IntArray, shared: IntArray, count: int
) -> tuple[IntArray, IntArray, IntArray]:
    closest, most = np.zeros(count, np.int64), np.zeros(count, np.int64)
    on_background, assigned = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for row in range(len(own)):
        one = own[row]
        if other[row] == 0:
            on_background[one] = shared[row]
        elif shared[row] > most[one] or (shared[row] == most[one] and other[row] < closest[one]):
            closest[one], most[one] = other[row], shared[row]
    for one in range(count):
        if most[one] > on_background[one]:
            assigned[one] = closest[one]
    return closest[1:], most[1:], assigned[1:]


@kernel
def _status(tet: FloatArray, tee: FloatArray, split: BoolArray, merged: BoolArray) -> IntArray:
    status = np.empty(len(tet), np.int64)
    for cell in range(len(tet)):
        if tet[cell] < MISSED_BELOW:
            status[cell] = MISSED
        elif merged[cell]:
            status[cell] = MERGED
        elif split[cell]:
            status[cell] = SPLIT
        elif tet[cell] < GOOD_FROM:
            status[cell] = UNDER if tee[cell] >= GOOD_FROM else DISLOCATED
        else:
            status[cell] = GOOD if tee[cell] >= GOOD_FROM else OVER
    return status
