"""Edits to cells that exist: accept, cut, split, merge, delete and fill.

Each works on the connected piece under the click, so a binary mask is edited cell by cell too.
Given a ZYX stack and a point in it, accept, delete and merge act on the whole 3D cell.
"""

import numpy as np
import skimage as ski
from scipy import ndimage as ndi

from cellgauge.core.arrays import Array, BoolArray, Box, FloatArray, IntArray, grow_box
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
#: Where a 3D clump has no waist, this puts the cut midway between the markers.
_COMPACTNESS = 0.002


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


def cut_between(
    image: Array | None, labels: Array, first: Point, second: Point, new_id: int
) -> Edit:
    """Part a 3D clump at the waist between two clicks, one in the middle of each of its cells."""
    cell = cell_at(labels, first)
    if not cell.holds(second):
        raise InputError("Both clicks must be on the clump that is to be cut.")
    if first == second:
        raise InputError("Click the other cell too; move the slider to its plane first.")
    relief, markers = _relief(image, cell), np.zeros(cell.mask.shape, np.int32)
    clicks = tuple(np.subtract([first, second], corner(cell.box)).T)
    # A click below the waist's level would lose its own cell, so each moves up to its peak.
    basins = ski.segmentation.watershed(-relief, connectivity=3, mask=cell.mask)
    if basins[clicks][0] != basins[clicks][1]:
        clicks = tuple(np.transpose(ndi.maximum_position(relief, basins, basins[clicks])))
    markers[clicks] = 1, 2
    return _share_out(labels, cell, relief, markers, new_id)


def extend_cut(image: Array | None, labels: Array, plane: int, made: Edit, new_id: int) -> Edit:
    """Carry a cut that was planned in one plane of a stack through the rest of its 3D cell."""
    moved = made.patch != np.asarray(labels[plane][made.box])
    cell = cell_at(labels, (plane, *(np.argwhere(moved)[0] + corner(made.box))))
    after = np.array(labels[plane], np.int64)
    after[made.box] = made.patch
    markers, z = np.zeros(cell.mask.shape, np.int32), plane - cell.box[0].start
    pieces = np.unique(after[cell.box[1:]], return_inverse=True)[1] + 1
    markers[z] = pieces * cell.mask[z]
    return _share_out(labels, cell, _relief(image, cell), markers, new_id)


def _relief(image: Array | None, cell: Region) -> FloatArray:
    """Return a 3D cell's depth times its brightness, up to 1: low where it is narrow and dim."""
    padded = np.pad(cell.mask, ((0, 0), (1, 1), (1, 1)))
    # Distances are taken within planes, so that the z step need not be known.
    relief = np.stack([ndi.distance_transform_edt(plane)[1:-1, 1:-1] for plane in padded])
    if image is not None:
        pixels = np.nan_to_num(np.asarray(image[cell.box], np.float32), posinf=0, neginf=0)
        relief *= ndi.gaussian_filter(pixels - pixels.min(), (0, 2, 2)) + 1e-9
    return relief / relief.max()


def _share_out(
    labels: Array, cell: Region, relief: FloatArray, markers: IntArray, new_id: int
) -> Edit:
    pieces = ski.segmentation.watershed(
        -relief, markers, connectivity=3, mask=cell.mask, compactness=_COMPACTNESS
    )
    return _relabel(labels, cell.box, pieces, new_id)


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
    return ndi.binary_dilation(mask, EIGHT_NEIGHBOURS, radius, axes=(-2, -1))
