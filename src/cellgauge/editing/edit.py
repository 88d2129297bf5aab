"""An edit as a box and a patch, and finding the cell under a click without reading far from it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage as ndi

from cellgauge.core.arrays import Array, BoolArray, Box, FloatArray, IntArray, grow_box
from cellgauge.core.errors import InputError
from cellgauge.imaging.polygons import fill_rings

#: A pixel's row and column, after its plane in a stack.
Point = tuple[int, ...]

EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


class Edit(NamedTuple):
    """A change to a plane or a stack of labels: ``labels[box] = patch``.

    The patch is int64, whatever the labels are, so that a new id cannot wrap inside it.
    """

    box: Box
    patch: IntArray


class Region(NamedTuple):
    """Some pixels: those of ``box`` where ``mask`` is set."""

    box: Box
    mask: BoolArray

    def holds(self, point: Point) -> bool:
        """Tell whether a pixel is one of these."""
        inside = all(side.start <= at < side.stop for side, at in zip(self.box, point, strict=True))
        return inside and bool(self.mask[tuple(point - corner(self.box))])

    def within(self, box: Box) -> BoolArray:
        """Return the mask as seen in another box, which holds this one."""
        mask = np.zeros([side.stop - side.start for side in box], bool)
        mask[shift_box(self.box, -corner(box))] = self.mask
        return mask


def corner(box: Box) -> IntArray:
    """Return the first pixel of a box."""
    return np.array([side.start for side in box])


def shift_box(box: Box, offset: Iterable[int]) -> Box:
    """Move a box."""
    return tuple(
        slice(int(side.start + step), int(side.stop + step))
        for side, step in zip(box, offset, strict=True)
    )


def box_around(points: Any, margin: float, shape: tuple[int, ...]) -> Box:
    """Return the box that holds one or more points and a margin, as far as ``shape`` allows."""
    points = np.clip(np.atleast_2d(points), 0, np.subtract(shape, 1))
    low, high = np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))
    box = tuple(slice(int(first), int(last) + 1) for first, last in zip(low, high, strict=True))
    return grow_box(box, int(np.ceil(margin)), shape)


def joint_box(*boxes: Box) -> Box:
    """Return the smallest box that holds all of these."""
    return tuple(
        slice(min(side.start for side in sides), max(side.stop for side in sides))
        for sides in zip(*boxes, strict=True)
    )


def check_inside(point: Point, shape: tuple[int, ...]) -> None:
    """Refuse a click beside the image, which would otherwise index from its far side."""
    if not all(0 <= index < size for index, size in zip(point, shape, strict=True)):
        raise InputError("That click is outside the image.")


def cell_at(labels: Array, point: Point) -> Region:
    """Return the connected piece of the id under a click, in a plane or through a stack."""
    check_inside(point, labels.shape)
    cell_id = labels[point]
    if cell_id == 0:
        raise InputError("There is no cell here.")
    reach = 64
    while True:
        window = box_around(point, reach, labels.shape)
        pieces, _ = ndi.label(np.asarray(labels[window]) == cell_id, np.ones([3] * len(point)))
        piece = pieces[tuple(point - corner(window))]
        tight = ndi.find_objects(pieces, piece)[-1]
        box = shift_box(tight, corner(window))
        if joint_box(window, grow_box(box, 1, labels.shape)) == window:
            return Region(box, pieces[tight] == piece)
        reach *= 3


def enclosed(contour: FloatArray, shape: tuple[int, ...]) -> Region:
    """Return the pixels whose centres lie inside a closed line of (row, column) points."""
    top, left, mask = fill_rings([contour + 0.5], shape)
    return Region((slice(top, top + mask.shape[0]), slice(left, left + mask.shape[1])), mask)


def largest_piece(mask: BoolArray) -> BoolArray:
    """Return the largest connected piece of a mask that is not empty."""
    pieces, _ = ndi.label(mask, EIGHT_NEIGHBOURS)
    return pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()


def paint(labels: Array, region: Region, value: int) -> Edit:
    """Return the edit that gives a region one id."""
    patch = np.array(labels[region.box], dtype=np.int64)
    patch[region.mask] = value
    return Edit(region.box, patch)


def add_cell(labels: Array, region: Region, new_id: int) -> Edit:
    """Return the edit that makes a cell of a region, less the cells already drawn."""
    free = region.mask & (np.asarray(labels[region.box]) == 0)
    if not free.any():
        raise InputError("A cell is already drawn here.")
    return paint(labels, Region(region.box, largest_piece(free)), new_id)
