"""Edits to cells that exist: accept, cut, split, merge, delete and fill.

Each works on the connected piece under the click, so a binary mask is edited cell by cell too.
"""

import numpy as np
import skimage as ski
from scipy import ndimage as ndi

from cellgauge.core.arrays import Array, BoolArray, Box, IntArray, grow_box
from cellgauge.core.errors import InputError
from cellgauge.editing.edit import (
    EIGHT_NEIGHBOURS,
    Edit,
    Point,
    Region,
    box_around,
    cell_at,
    check_inside,
    corner,
    joint_box,
    paint,
)
from cellgauge.editing.window import read_window
from cellgauge.imaging.components import label
from cellgauge.imaging.plane import Plane
from cellgauge.methods.auto.splitter import AUTO_SPLITTER, AutoSplitSettings
from cellgauge.methods.splitters.geodesic_path import geodesic_path
from cellgauge.network.model import default_model

#: A cut leaves no piece under this share of its cell.
_SMALLEST_SHARE = 0.02
#: Merging closes a gap up to twice this wide, such as a watershed line.
_GAP_RADIUS = 1


def accept(labels: Array, mask: Array, point: Point, new_id: int) -> Edit:
    """Copy in the cell of another mask that lies under a click, less the cells already drawn."""
    box, cell = cell_at(mask, point)
    if labels[point]:
        raise InputError("A cell is already drawn here; delete it first.")
    return paint(labels, Region(box, cell & (np.asarray(labels[box]) == 0)), new_id)


def delete(labels: Array, point: Point) -> Edit:
    """Remove the cell under a click."""
    return paint(labels, cell_at(labels, point), 0)


def merge(labels: Array, first: Point, second: Point) -> Edit:
    """Give the second cell the id of the first, and close a thin gap between them."""
    cells = cell_at(labels, first), cell_at(labels, second)
    box = joint_box(*(cell.box for cell in cells))
    kept, joined = (cell.within(box) for cell in cells)
    if (kept & joined).any():
        raise InputError("Click another cell to merge with this one.")
    near_kept, near_joined = (_dilate(cell, 2 * _GAP_RADIUS) for cell in (kept, joined))
    closed = ~_dilate(~_dilate(kept | joined, _GAP_RADIUS), _GAP_RADIUS)
    gap = closed & near_kept & near_joined & (np.asarray(labels[box]) == 0)
    return paint(labels, Region(box, joined | gap), int(labels[first]))


def fill(labels: Array, point: Point) -> Edit:
    """Fill a painted outline, from a click on it or within it. Other cells inside it stay."""
    check_inside(point, labels.shape)
    row, column = point
    # An outline around the click crosses its row, somewhere to the left.
    line = np.asarray(labels[row, : column + 1])
    crossings = np.flatnonzero((line != 0) & (line != np.append(line[1:], 0)))
    for crossing in crossings[::-1].tolist():
        box, ring = cell_at(labels, (row, crossing))
        if column >= box[1].stop:
            continue
        whole = ndi.binary_fill_holes(ring)
        if whole[tuple(point - corner(box))]:
            holes = whole & (np.asarray(labels[box]) == 0)
            if not holes.any():
                raise InputError("This outline is not closed, or is filled already.")
            return paint(labels, Region(box, holes), int(line[crossing]))
    raise InputError("No closed outline lies around this point.")


def cut(image: Array | None, labels: Array, start: Point, end: Point, new_id: int) -> Edit:
    """Cut the cell between two clicks along the geodesic of Gharipour & Liew.

    The clicks may lie a little inside or outside the cell. Without an image the cut is straight.
    The larger piece keeps its id, and no pixel is lost.
    """
    clicks = np.clip([start, end], 0, np.subtract(labels.shape, 1))
    cell = _cell_between(labels, clicks)
    box = grow_box(cell.box, 1, labels.shape)
    inside = cell.within(box)
    ends = [_nearest_on_edge(inside, click - corner(box)) for click in clicks]
    pixels = np.zeros(inside.shape) if image is None else read_window(image, box).pixels
    # On the edge the image is darkest, so the path would run round the cell if it were free to.
    path = geodesic_path(pixels, ends[0], ends[1], inside & _corridor(inside.shape, *ends))
    uncut = inside.copy()
    uncut[tuple(path.T)] = False
    pieces = label(uncut, min_area=int(_SMALLEST_SHARE * inside.sum()))
    if pieces.max() < 2:
        raise InputError("That line does not divide the cell; click on opposite sides of it.")
    flooded = ski.segmentation.watershed(np.zeros(inside.shape), pieces, mask=inside)
    return _relabel(labels, box, flooded, new_id)


def split_clump(
    image: Array | None, labels: Array, point: Point, diameter: float, new_id: int
) -> Edit:
    """Apply the automatic splitter to the clump under a click; new ids count up from ``new_id``.

    The click says that this is a clump, so the splitter is asked again more eagerly if need be.
    """
    cell = cell_at(labels, point)
    box = grow_box(cell.box, round(diameter / 2), labels.shape)
    inside = cell.within(box)
    pixels = inside.astype(np.float32) if image is None else read_window(image, box).pixels
    plane, objects = Plane(pixels, diameter), label(inside)
    for eagerness in (0.0, 0.5, 1.0):
        pieces = AUTO_SPLITTER.run(
            objects, plane, AutoSplitSettings(splitting=eagerness), default_model()
        )
        if len(np.unique(pieces[inside])) > objects.max():
            return _relabel(labels, box, pieces, new_id)
    raise InputError("This looks like one cell; click on its edge, then on the opposite edge.")


def _cell_between(labels: Array, clicks: IntArray) -> Region:
    """Return the cell that covers most of the line between two clicks."""
    box = box_around(clicks, 0, labels.shape)
    line = np.column_stack(ski.draw.line(*(clicks - corner(box)).ravel()))
    ids = np.asarray(labels[box])[tuple(line.T)]
    crossed, counts = np.unique(ids[ids != 0], return_counts=True)
    if not len(crossed):
        raise InputError("That line crosses no cell.")
    covered = line[ids == crossed[counts.argmax()]] + corner(box)
    return cell_at(labels, tuple(covered[len(covered) // 2]))


def _nearest_on_edge(inside: BoolArray, point: IntArray) -> IntArray:
    edge = np.argwhere(inside & ~ndi.binary_erosion(inside))
    return edge[((edge - point) ** 2).sum(axis=1).argmin()]


def _corridor(shape: tuple[int, ...], start: IntArray, end: IntArray) -> BoolArray:
    """Return a slim ellipse with the two points as its foci."""
    rows, columns = np.indices(shape, sparse=True)
    detour = sum(np.hypot(rows - row, columns - column) for row, column in (start, end))
    return detour <= 1.12 * np.linalg.norm(end - start) + 0.5


def _relabel(labels: Array, box: Box, pieces: IntArray, new_id: int) -> Edit:
    """Give every piece but the largest a new id."""
    patch = np.array(labels[box], dtype=np.int64)
    found, areas = np.unique(pieces[pieces > 0], return_counts=True)
    for count, piece in enumerate(np.delete(found, areas.argmax())):
        patch[pieces == piece] = new_id + count
    return Edit(box, patch)


def _dilate(mask: BoolArray, radius: int) -> BoolArray:
    return ndi.binary_dilation(mask, EIGHT_NEIGHBOURS, radius)
