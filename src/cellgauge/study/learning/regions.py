"""The parts of an image in which something is drawn. All later work is confined to them."""

from collections.abc import Sequence

import numpy as np
import scipy

from cellgauge.core.arrays import Box, FloatArray, IntArray, box_within, grow_box
from cellgauge.core.progress import unreported
from cellgauge.core.reference import Reference
from cellgauge.metrics.evaluation import Evaluation, evaluate
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import Example
from cellgauge.study.match_errors import MatchErrors, centres

#: In diameters: the context that a region has, and the gap under which two are better one.
_MARGIN, _GAP = 2.5, 6.0


class DrawnRegion:
    """A box of an example, through all its planes, with its part of the reference.

    Attributes
    ----------
    box
        Its rows and columns in the image.
    reference
        The labels inside it, numbered from 1, and where they are complete.
    diameter
        The width of the example's median drawn cell, or 0 if it has none.
    planes
        The drawn planes of a stack that was drawn in single planes; else empty.
    sites
        The (row, column) of each cell that is scored, then of each complete box without a cell.
        Errors are counted by site, and sites are what a check holds out.
    """

    def __init__(self, example: Example, box: Box, diameter: float, planes: list[int]) -> None:
        self.example, self.box, self.diameter, self.planes = example, box, diameter, planes
        drawn = np.asarray(example.reference[(..., *box)])
        labels = np.searchsorted(np.union1d(drawn, drawn.dtype.type(0)), drawn).astype(np.int32)
        complete = example.reference.complete
        if not isinstance(complete, bool):
            inside = [each for each in complete if _overlap(each[-2:], box)]
            complete = tuple((*each[:-2], *box_within(each[-2:], box)) for each in inside) or False
        self.reference = Reference(labels, complete, axes=example.reference.axes)
        itself = self._evaluate(labels)
        self.cells = int(itself.counted.sum())
        empty = [each[-2:] for each in self.complete_boxes if not labels[each].any()]
        middles = [[(side.start + side.stop) / 2 for side in each] for each in empty]
        self.sites = np.vstack(
            [centres(itself.columns)[itself.counted], np.reshape(middles, (-1, 2))]
        )

    @property
    def complete_boxes(self) -> tuple[Box, ...]:
        """Where every cell is drawn, in the region's own pixels."""
        if isinstance(self.reference.complete, bool):
            whole = tuple(slice(0, size) for size in self.reference.shape)
            return (whole,) * self.reference.complete
        return self.reference.complete

    @property
    def corner(self) -> IntArray:
        """The image's row and column of its first pixel."""
        return np.array([side.start for side in self.box])

    def segment(self, recipe: Recipe, cache: StageCache) -> Segmentation:
        """Return what a recipe gives here when it runs on the whole image."""
        reads_others = recipe.channel is not None or recipe.nuclei is not None
        image = self.example.channels if reads_others else self.example.image
        with unreported():
            return recipe.apply(image, region=self.box, cache=cache)

    def errors(self, labels: IntArray) -> MatchErrors:
        """Return each site's match error; an added object counts against the nearest site."""
        result = self._evaluate(labels)
        added = centres(result.added_columns)[result.counted_added]
        extra = np.bincount(self.nearest_site(added), minlength=len(self.sites)).astype(float)
        total, number = extra.copy(), extra
        if result.counted.sum() == self.cells:
            total[: self.cells] += result.columns["match_error"][result.counted]
            number[: self.cells] += 1
        return MatchErrors(total, number)

    def nearest_site(self, places: FloatArray) -> IntArray:
        """Return the index of the site nearest to each (row, column)."""
        if not len(self.sites):
            return np.zeros(0, int)
        return np.asarray(scipy.spatial.KDTree(self.sites).query(places)[1])

    def drawn_boxes(self) -> list[tuple[int, int, int, int]]:
        """Return the image's top, left, bottom and right of each complete box and lone cell."""
        cells = scipy.ndimage.find_objects(self.reference.data)
        lone = [cell for cell in cells if not any(_holds(box, cell) for box in self.complete_boxes)]
        top, left = self.corner.tolist()
        return [
            (top + rows.start, left + columns.start, top + rows.stop, left + columns.stop)
            for *_, rows, columns in (*self.complete_boxes, *lone)
        ]

    def _evaluate(self, labels: IntArray) -> Evaluation:
        with unreported():
            return evaluate(labels, self.reference, include_border=self.example.include_border)


def drawn_regions(example: Example) -> list[DrawnRegion]:
    """Return disjoint regions that hold all of an example's cells and complete boxes."""
    reference, shape = example.reference, example.reference.shape[-2:]
    with unreported():
        parts = example.evaluate(reference).parts
    boxes: list[Box] = []
    widths = []
    for cells in (part.matching.cells for part in parts):
        lowest, beyond = cells.lowest[:, -2:], cells.highest[:, -2:] + 1
        boxes += [
            tuple(map(slice, *ends)) for ends in zip(lowest.tolist(), beyond.tolist(), strict=True)
        ]
        is_deep = cells.lowest.shape[1] == 3 and parts[0].plane is None
        widths += list(
            (beyond - lowest).mean(axis=1) if is_deep else 2 * np.sqrt(cells.area / np.pi)
        )
    diameter = float(np.median(widths)) if widths else 0.0
    if reference.complete is True:
        boxes = [tuple(slice(0, size) for size in shape)]
    elif reference.complete:
        boxes += [box[-2:] for box in reference.complete]
    unit = diameter or max((side.stop - side.start for box in boxes for side in box), default=0)
    planes = [part.plane for part in parts if part.plane is not None]
    return [
        DrawnRegion(example, grow_box(box, round(_MARGIN * unit), shape), diameter, planes)
        for box in _merged(boxes, round(_GAP * unit), shape)
    ]


def _merged(boxes: Sequence[Box], gap: int, shape: tuple[int, ...]) -> list[Box]:
    """Replace boxes that lie within a gap of each other by the box around them."""
    merged: list[Box] = []
    for box in boxes:
        while near := [each for each in merged if _overlap(each, grow_box(box, gap, shape))]:
            merged = [each for each in merged if each not in near]
            box = tuple(
                slice(min(side.start for side in sides), max(side.stop for side in sides))
                for sides in zip(box, *near, strict=True)
            )
        merged.append(box)
    return merged


def _overlap(first: Box, second: Box) -> bool:
    return all(a.start < b.stop and b.start < a.stop for a, b in zip(first, second, strict=True))


def _holds(outer: Box, inner: Box) -> bool:
    return all(a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, inner, strict=True))
