"""What a drawn region teaches: its pixels, its labels, and how far each label can be trusted."""

from typing import NamedTuple, Self

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.calibration import normalise
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.plane import Plane
from cellgauge.network.crops import LabelledImage
from cellgauge.network.inputs import Conditions
from cellgauge.network.prediction import conditions_of
from cellgauge.study.learning.regions import DrawnRegion

#: Around a drawn cell, this many diameters are background unless another object lies there.
_RING = 0.25
#: How much it counts that the starting recipe finds nothing in a place that nobody has checked.
_UNCHECKED_BACKGROUND = 0.3
#: An object of the starting recipe stands for a drawn cell if that covers this share of it.
_SAME_CELL = 0.3


class Supervision(NamedTuple):
    """A region as training takes it.

    Attributes
    ----------
    conditions
        Those of the whole image, as the network will meet them.
    centres
        The (plane, row, column) around which crops are taken: cells, and objects that are none.
    """

    region: DrawnRegion
    image: LabelledImage
    conditions: Conditions
    centres: FloatArray

    @classmethod
    def of(cls, region: DrawnRegion, sample: Plane, z_step: float, found: IntArray) -> Self:
        """Prepare a region, given its image's calibration and the starting recipe's labels."""
        shape = (-1, *found.shape[-2:])
        raw = np.asarray(region.example.image[(..., *region.box)]).reshape(shape)
        pixels = np.stack([normalise(plane, sample.scale) for plane in raw])
        complete = np.zeros(found.shape, bool)
        for box in region.complete_boxes:
            complete[box] = True
        complete = complete.reshape(shape)
        drawn, found = region.reference.data.reshape(shape), found.reshape(shape)
        if region.planes:
            # Objects are judged by their sections in the drawn planes.
            is_drawn = np.isin(np.arange(len(found)), region.planes)[:, None, None]
            found = found * is_drawn
        is_false = _share(found, complete & (drawn == 0)) > 0.5
        is_undrawn = ~is_false & (_share(found, drawn > 0) < _SAME_CELL)
        is_false[0] = is_undrawn[0] = False
        known = _known(drawn, found, complete, is_undrawn[found], sample.diameter)
        if region.planes:
            known *= is_drawn
        elif len(drawn) > 1:
            # Above and below a cell drawn in depth, what the recipe took for it is its glow.
            known[(found > 0) & ~is_undrawn[found]] = 1
        image = LabelledImage.of(pixels, drawn, known, z_step)._replace(diameter=sample.diameter)
        if region.planes:
            image.z_ranges[:] = np.nan
        boxes = scipy.ndimage.find_objects(found * is_false[found])
        false = [[(side.start + side.stop) / 2 for side in box] for box in boxes if box]
        centres = np.vstack([image.centres[1:], np.reshape(false, (-1, 3))])
        return cls(region, image, sample.derive(conditions_of), centres)

    def without(self, is_held_out: BoolArray) -> Self:
        """Return a copy that teaches nothing about these sites, nor what lies nearest them."""
        if not is_held_out.any():
            return self
        labels, step = self.image.labels, max(int(self.image.diameter / 6), 1)
        places = np.moveaxis(np.mgrid[tuple(slice(0, n, step) for n in labels.shape[1:])], 0, -1)
        nearest = self.region.nearest_site(places + step / 2).repeat(step, 0).repeat(step, 1)
        hidden = is_held_out[nearest[: labels.shape[1], : labels.shape[2]]]
        is_cell_hidden = is_held_out[self.region.nearest_site(self.image.centres[:, 1:])]
        known = self.image.known * ~np.where(labels > 0, is_cell_hidden[labels], hidden)
        centres = self.centres[~is_held_out[self.region.nearest_site(self.centres[:, 1:])]]
        return self._replace(image=self.image._replace(known=known), centres=centres)


def _known(
    drawn: IntArray, found: IntArray, complete: BoolArray, undrawn: BoolArray, diameter: float
) -> FloatArray:
    """Weigh each pixel's label, so that an undrawn cell is never taught as background."""

    def near(marked: BoolArray) -> BoolArray:
        grown = [move_outlines(plane.astype(np.int32), _RING * diameter) for plane in marked]
        return np.stack(grown) > 0

    # Cells alone say nothing about background; without a complete box the recipe's own view holds.
    known = np.full(drawn.shape, 0 if complete.any() else _UNCHECKED_BACKGROUND, np.float32)
    known[near(found > 0)] = 0
    known[near(drawn > 0) | complete] = 1
    known[near(undrawn)] = 0
    known[drawn > 0] = 1
    return known


def _share(objects: IntArray, marked: BoolArray) -> FloatArray:
    """Return the share of each object's pixels that are marked."""
    areas = np.bincount(objects.ravel())
    return np.bincount(objects[marked], minlength=len(areas)) / np.maximum(areas, 1)
