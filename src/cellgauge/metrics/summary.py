"""The figures of a whole image."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, IntArray
from cellgauge.measurements.units import physical_name
from cellgauge.metrics.contours import contour_distances
from cellgauge.metrics.matching import Matching

#: The IoU cut-offs 0.50 to 0.90 in twentieths, so that whole numbers decide a tie exactly.
_CUT_OFFS = range(10, 19)


@dataclass(frozen=True)
class Summary:
    """The figures of one image. ``None`` means that a figure does not apply.

    Attributes
    ----------
    cells, objects
        How many the reference and the mask hold.
    counted, border_cells
        The cells behind the means and status counts, and the cells on the border.
    match_error, mean_d_seg, mean_tet, mean_tee, area_bias
        Means over the counted cells; match error has an entry of 1 for each counted added object.
    statuses, counted_added
        The counted cells of each status, and the added objects counted with them.
    jaccard, dice_fp, dice_fn, f1, mean_f1, added
        Published scores, from where the reference is complete. They include border cells.
    seg, missing, split, merged, hausdorff, mad
        Published scores, from every drawn cell. Distances are in pixels, and measured when read.
    identical
        The cells that the mask repeats pixel for pixel.
    snr, mean_een
        The image's signal-to-noise ratio and the counted cells' mean EEN, given an image.
    as_good_as_second
        The counted cells that score as well as a second reference does, given one.
    binary_mask, binary_reference
        Whether that side held one value for all cells.
    """

    cells: int
    objects: int
    counted: int
    border_cells: int
    match_error: float | None
    mean_d_seg: float | None
    mean_tet: float | None
    mean_tee: float | None
    area_bias: float | None
    statuses: dict[str, int]
    counted_added: int | None
    jaccard: float | None
    dice_fp: float | None
    dice_fn: float | None
    f1: float | None
    mean_f1: float | None
    seg: float | None
    added: int | None
    missing: int
    split: int
    merged: int
    identical: int
    snr: float | None
    mean_een: float | None
    as_good_as_second: int | None
    binary_mask: bool
    binary_reference: bool
    _distances: Distances = field(repr=False, compare=False)

    @property
    def hausdorff(self) -> float | None:
        """The mean, over objects, of the largest distance to the reference's contour."""
        return self._distances.in_pixels[0]

    @property
    def mad(self) -> float | None:
        """The mean, over objects, of the mean distance to the reference's contour."""
        return self._distances.in_pixels[1]

    def as_dict(self) -> dict[str, Any]:
        """Return every figure as one flat row, with distances in physical units too if known."""
        row = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        statuses = {f"{status}_cells": count for status, count in row.pop("statuses").items()}
        return row | statuses | self._distances.as_dict()


@dataclass(frozen=True, eq=False)
class Distances:
    """Hausdorff distance and MAD, which are costly, measured on first use."""

    matchings: Sequence[Matching]
    spacing: tuple[float, ...] | None
    unit: str | None

    @cached_property
    def in_pixels(self) -> tuple[float | None, ...]:
        """Both distances, counting a step along any axis as 1."""
        return self._measure(None)

    def as_dict(self) -> dict[str, float | None]:
        """Name both distances, in pixels and in physical units."""
        names, values = ["hausdorff", "mad"], self.in_pixels
        ndim = len(self.matchings[0].table.box)
        if self.spacing and len(self.spacing) >= ndim:  # A volume needs its z step too.
            names += [physical_name(name, self.unit) for name in names]
            values += self._measure(self.spacing)
        return dict(zip(names, values, strict=True))

    def _measure(self, spacing: tuple[float, ...] | None) -> tuple[float | None, ...]:
        distances = np.vstack([contour_distances(one, spacing) for one in self.matchings])
        return tuple(map(mean, distances.T))


def mean(values: Array) -> float | None:
    """Return the mean, or ``None`` of no values."""
    return float(values.sum() / len(values)) if len(values) else None


def published_scores(matchings: Sequence[Matching]) -> dict[str, Any]:
    """Pool the scores that other papers report, which use every cell, over frames or planes."""
    shared, only_cell, only_object = sum(map(_pixel_counts, matchings), np.zeros(3, int)).tolist()
    *hits, judged = sum(map(_detection_counts, matchings), np.zeros(len(_CUT_OFFS) + 1)).tolist()
    both_sizes = 2 * shared + only_cell + only_object
    found = [one.iou * (2 * one.of_cells.shared > one.cells.area) for one in matchings]
    any_complete = any(one.table.complete for one in matchings)
    return {
        "jaccard": _ratio(100 * shared, shared + only_cell + only_object),
        "dice_fp": _ratio(200 * only_object, both_sizes),
        "dice_fn": _ratio(200 * only_cell, both_sizes),
        "f1": _ratio(2 * hits[0], judged),
        "mean_f1": _ratio(2 * sum(hits), judged * len(hits)),
        "seg": mean(np.concatenate(found)),
        "added": _count([one.is_added for one in matchings]) if any_complete else None,
        "missing": _count([one.of_cells.assigned == 0 for one in matchings]),
        "split": _count([one.is_split for one in matchings]),
        "merged": _count([one.is_merger for one in matchings]),
    }


def _pixel_counts(matching: Matching) -> IntArray:
    """Count complete pixels in both sides, in the reference only, and in the mask only."""
    table = matching.table
    shared = table.pairs.complete_area @ ((table.cell > 0) & (table.object > 0))
    in_cells, in_objects = matching.cells.complete_area.sum(), matching.objects.complete_area.sum()
    return np.array([shared, in_cells - shared, in_objects - shared])


def _detection_counts(matching: Matching) -> IntArray:
    """Count the hits at each cut-off, then the cells and objects that are judged."""
    judged_cells = 2 * matching.cells.complete_area > matching.cells.area
    # The highest twentieth that each cell's IoU exceeds.
    passed = (20 * matching.of_cells.shared - 1) // matching.union
    matched = passed >= _CUT_OFFS.start
    hits = np.bincount(passed[matched & judged_cells], minlength=20)[::-1].cumsum()[::-1]
    # An object goes with the cell that it matches, so a box's edge never parts the two.
    judged_objects = matching.object_in_complete.copy()
    judged_objects[matching.of_cells.closest[matched] - 1] = judged_cells[matched]
    return np.append(hits[_CUT_OFFS], _count([judged_cells, judged_objects]))


def _count(flags: list[Array]) -> int:
    return int(sum(map(np.count_nonzero, flags)))


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
