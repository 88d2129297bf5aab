"""The sparse overlap table, from which every score derives.

Both arrays are cut into bands of rows, and each band into runs on which neither changes. The
table keeps its bands, so an edit recounts only those that it touches, and the pixels can be
painted back as they were, whatever happens to the arrays later.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, Box, IntArray, box_within, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.limits import check_size
from cellgauge.core.progress import steps
from cellgauge.core.reference import as_ids
from cellgauge.imaging.kernels import kernel
from cellgauge.metrics.footprints import Footprints

#: Where every cell is drawn: everywhere, nowhere, or in these boxes.
Complete = bool | tuple[Box, ...]

#: Small enough to stay in the processor's cache and to recount within a millisecond.
_BAND_PIXELS = 2**17
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class _Band:
    box: Box
    run_lengths: IntArray
    run_pairs: IntArray
    cell_ids: IntArray
    object_ids: IntArray
    pairs: Footprints

    def equals(self, other: _Band) -> bool:
        return self is other or all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("run_lengths", "run_pairs", "cell_ids", "object_ids")
        )


class OverlapTable:
    """A row for each reference cell and mask object that share pixels, background included.

    Attributes
    ----------
    box
        The part of the arrays that was counted.
    cell_ids, object_ids
        The ids of the reference and of the mask, ascending. Both start with 0, the background.
    cell, object
        For each row, an index into ``cell_ids`` and one into ``object_ids``.
    pairs
        For each row, the shared pixels; ``pairs.area`` counts them.
    """

    def __init__(self, bands: Sequence[_Band], complete: Complete) -> None:
        self._bands, self.complete = bands, complete
        self.box: Box = tuple(
            slice(first.start, last.stop)
            for first, last in zip(bands[0].box, bands[-1].box, strict=True)
        )
        cell_ids = np.concatenate([band.cell_ids for band in bands])
        object_ids = np.concatenate([band.object_ids for band in bands])
        self._band_rows, firsts = _number_pairs(cell_ids, object_ids)
        pieces = Footprints(np.concatenate([band.pairs.rows for band in bands]))
        self.pairs = pieces.pooled(self._band_rows, len(firsts))
        self.cell_ids, self.cell = _index_ids(cell_ids[firsts])
        self.object_ids, self.object = _index_ids(object_ids[firsts])

    @property
    def has_reference(self) -> bool:
        """Whether a cell is drawn here, or a box is marked complete."""
        return len(self.cell_ids) > 1 or not isinstance(self.complete, bool)

    def updated(self, mask: Array, reference: Array, changed: Box) -> OverlapTable:
        """Return the table of arrays that differ from this table's only inside ``changed``.

        If they do not differ at all, that is this very table.
        """
        bands = [
            _count(mask[band.box], reference[band.box], band.box, self.complete)
            if _shared(band.box, changed)
            else band
            for band in self._bands
        ]
        return (
            self
            if all(map(_Band.equals, bands, self._bands))
            else OverlapTable(bands, self.complete)
        )

    def plane(self, index: int) -> OverlapTable:
        """Return the table of one plane of a volume."""
        bands = [band for band in self._bands if band.box[0].start == index]
        return OverlapTable(bands, self.complete)

    def drawn_planes(self) -> set[int]:
        """Return the planes of a volume on which the reference has a cell."""
        return {band.box[0].start for band in self._bands if band.cell_ids.any()}

    def paint(self, values: Array, box: Box | None = None) -> Array:
        """Return the pixels of ``box``, each holding the entry of ``values`` for its row."""
        box = box or self.box
        canvas = np.zeros(_shape(box), values.dtype)
        offset = 0
        for band in self._bands:
            if shared := _shared(band.box, box):
                run_values = values[self._band_rows[offset + band.run_pairs]]
                target = canvas[box_within(shared, box)]
                if shared == band.box and target.flags.c_contiguous:
                    _fill_runs(run_values, band.run_lengths, target.reshape(-1))
                else:
                    pixels = np.zeros(_shape(band.box), values.dtype)
                    _fill_runs(run_values, band.run_lengths, pixels.reshape(-1))
                    target[...] = pixels[box_within(shared, band.box)]
            offset += len(band.cell_ids)
        return canvas

    def recounted(self, mask: Array, reference: Array) -> OverlapTable:
        """Return the table of two other arrays, which cover exactly this table's box."""
        bands = []
        for band in self._bands:
            where = box_within(band.box, self.box)
            bands.append(_count(mask[where], reference[where], band.box, self.complete))
        return OverlapTable(bands, self.complete)


def overlap_table(mask: Any, reference: Any, complete: Complete = True) -> OverlapTable:
    """Count the pixels that each reference cell shares with each mask object.

    Parameters
    ----------
    mask, reference
        Arrays of one shape, with two or more axes, holding booleans or whole numbers of any dtype.
        Time and memory do not depend on how large the ids are.
    complete
        Where the reference has every cell drawn.
    """
    check_same_shape(np.shape(mask), np.shape(reference))
    mask, reference = np.asarray(mask), np.asarray(reference)
    boxes = list(_band_boxes(mask.shape))
    bands = [_count(mask[box], reference[box], box, complete) for box in steps(boxes)]
    return OverlapTable(bands, complete)


def check_same_shape(mask: tuple[int, ...], reference: tuple[int, ...]) -> None:
    """Refuse two shapes that cannot be compared pixel by pixel."""
    for name, shape in (("The mask", mask), ("The reference", reference)):
        if len(shape) < 2:
            raise InputError(f"{name} must be an array of whole numbers with at least two axes.")
        check_size(shape, name)
    if mask != reference:
        raise InputError(
            f"The mask is {format_shape(mask)} but the reference is {format_shape(reference)}; "
            "they must have the same shape."
        )


def _band_boxes(shape: tuple[int, ...]) -> Iterator[Box]:
    *leading, height, width = shape
    step = max(1, _BAND_PIXELS // width)
    for *plane, top in product(*map(range, leading), range(0, height, step)):
        rows = slice(top, min(top + step, height))
        yield (*(slice(index, index + 1) for index in plane), rows, slice(0, width))


def _count(mask: Array, reference: Array, box: Box, complete: Complete) -> _Band:
    # NumPy finds the runs, so that no kernel is compiled for each pair of dtypes.
    mask, reference = mask.ravel(), reference.ravel()
    begins = np.empty(mask.size, bool)
    np.not_equal(mask[1:], mask[:-1], out=begins[1:])
    begins[1:] |= reference[1:] != reference[:-1]
    begins[:: box[-1].stop - box[-1].start] = True
    if isinstance(complete, bool):
        starts = begins.nonzero()[0]
        run_complete = np.full(len(starts), complete)
    else:
        covered = _covered(box, complete).ravel()
        begins[1:] |= covered[1:] != covered[:-1]
        starts = begins.nonzero()[0]
        run_complete = covered[starts]
    cell_ids = as_ids(reference[starts][None], "The reference")[0].astype(np.uint64)
    object_ids = as_ids(mask[starts][None])[0].astype(np.uint64)
    run_pairs, firsts = _number_pairs(cell_ids, object_ids)
    runs = Footprints.of_runs(starts, run_complete, box)
    return _Band(
        box,
        runs.area.astype(np.uint32),
        run_pairs.astype(np.int32),
        cell_ids[firsts],
        object_ids[firsts],
        runs.pooled(run_pairs, len(firsts)),
    )


def _covered(band: Box, boxes: tuple[Box, ...]) -> BoolArray:
    covered = np.zeros(_shape(band), bool)
    for box in boxes:
        if shared := _shared(box, band):
            covered[box_within(shared, band)] = True
    return covered


def _index_ids(ids: IntArray) -> tuple[IntArray, IntArray]:
    """Return the distinct ids, ascending from 0, and the index of each given id among them."""
    top = int(ids.max())
    if top > 8 * len(ids) + 1000:
        distinct, index = np.unique(np.append(ids, np.uint64(0)), return_inverse=True)
        return distinct.view(np.int64) if top < 2**63 else distinct, index[:-1]
    # Small ids, the usual case, need no sorting.
    index, signed = np.zeros(top + 1, np.int64), ids.view(np.int64)
    index[0] = index[signed] = 1
    distinct = index.nonzero()[0]
    index[distinct] = np.arange(len(distinct))
    return distinct, index[signed]


@kernel
def _number_pairs(first: IntArray, second: IntArray) -> tuple[IntArray, IntArray]:
    """Give equal pairs one number. Return each item's number, and each number's first item."""
    bits = 1
    while 1 << bits < 2 * len(first):
        bits += 1
    slots = np.zeros(1 << bits, np.int32)  # A hash table of numbers, each plus one.
    numbers, firsts = np.empty(len(first), np.int64), np.empty(len(first), np.int64)
    count = 0
    for item in range(len(first)):
        mixed = (first[item] * _GOLDEN_RATIO + second[item]) * _GOLDEN_RATIO
        slot = np.int64(mixed >> np.uint64(64 - bits))
        while slots[slot]:
            other = firsts[slots[slot] - 1]
            if first[other] == first[item] and second[other] == second[item]:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            firsts[count] = item
            count += 1
            slots[slot] = count
        numbers[item] = slots[slot] - 1
    return numbers, firsts[:count]


@kernel
def _fill_runs(values: Array, lengths: IntArray, zeros: Array) -> None:
    """Do what ``np.repeat`` does, but in place and free of the GIL."""
    start = 0
    for run in range(len(values)):
        pixels, value = zeros[start : start + lengths[run]], values[run]
        for index in range(len(pixels) if value else 0):
            pixels[index] = value
        start += len(pixels)


def _shape(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)


def _shared(first: Box, second: Box) -> Box | None:
    shared = []
    for one, other in zip(first, second, strict=True):
        if one.start >= other.stop or other.start >= one.stop:
            return None
        shared.append(slice(max(one.start, other.start), min(one.stop, other.stop)))
    return tuple(shared)
