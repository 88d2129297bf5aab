"""Joining the sections of a stack's planes into 3D cells."""

import math
from itertools import pairwise

import numpy as np
import scipy
import skimage as ski

from cellgauge.core.arrays import BoolArray, Box, FloatArray, IntArray
from cellgauge.core.progress import checkpoint, steps
from cellgauge.imaging.basins import peak_basins
from cellgauge.imaging.binning import shrink
from cellgauge.imaging.threads import parallel_map
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.tiles import label_in_tiles, new_labels, whole_box

#: The volume is binned until a cell is about this many voxels across.
_COARSE_DIAMETER = 16
#: Smoothing, in diameters, of the brightness and of the relief whose peaks are cells.
_BRIGHTNESS_SIGMA, _RELIEF_SIGMA = 0.06, 0.12
#: Two peaks are one cell unless the relief between them dips below this share of the lower.
_SADDLE = 0.98
#: A section goes whole to a cell that holds this share of it.
_MAJORITY = 0.8
#: A larger stack is joined in blocks of this many voxels, each with a margin in diameters.
_BLOCK_VOXELS, _BLOCK_MARGIN = 30_000_000, 2


def join_planes(sections: IntArray, frame: Frame, tile: int | None = None) -> IntArray:
    """Return labels in which each cell's sections share an id; the foreground stays the same.

    A cell is a peak, in 3D, of brightness times depth inside a section. So cells that lie on top
    of each other part at the waist, and planes that agree outvote one that missed a cut.
    """
    side = tile or math.isqrt(_BLOCK_VOXELS // len(sections))
    if max(sections.shape[1:]) <= side:
        return _join_block(sections, frame, whole_box(sections.shape[1:]))

    def join(window: Box) -> IntArray:
        return np.moveaxis(_join_block(sections[:, *window].copy(), frame, window), 0, -1)

    cells = new_labels(sections.shape)
    label_in_tiles(join, np.moveaxis(cells, 0, -1), _BLOCK_MARGIN * frame.sample.diameter, side)
    return cells


def link_sections(stack: IntArray) -> IntArray:
    """Give sections that continue each other one id, in place, and never cut one.

    Overlapping sections are linked. Where a method has parted touching cells, a section is linked
    only to the one that it overlaps most, and which overlaps it most in turn.
    """
    count, is_parted = 0, []
    for plane in steps(stack):
        is_parted.append(_touches_another(plane)[1:])
        plane[plane > 0] += count
        count += len(is_parted[-1])
    parted = np.concatenate([[False], *is_parted])
    links: list[IntArray] = [np.zeros((2, 0), np.int32)]
    for upper, lower in pairwise(stack):
        both = (upper > 0) & (lower > 0)
        keys, shared = np.unique(
            upper[both] * np.int64(count + 1) + lower[both], return_counts=True
        )
        pairs = np.array(np.divmod(keys[np.argsort(-shared, kind="stable")], count + 1))
        above, below = (np.unique(side, return_index=True)[1] for side in pairs)
        is_mutual = np.isin(np.arange(len(keys)), np.intersect1d(above, below))
        links.append(pairs[:, is_mutual | ~parted[pairs].any(axis=0)])
    ends = np.hstack(links)
    graph = scipy.sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count + 1,) * 2)
    cells = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    for plane in stack:
        plane[:] = cells[plane]
    return stack


def typical_depth(cells: IntArray) -> float:
    """Return how many planes the typical cell spans; specks count for little."""
    boxes = filter(None, scipy.ndimage.find_objects(cells))
    sides = np.array([[side.stop - side.start for side in box] for box in boxes] or [[1, 1, 1]])
    return float(np.quantile(sides[:, 0], 0.5, weights=sides.prod(axis=1), method="inverted_cdf"))


def _touches_another(labels: IntArray) -> BoolArray:
    touches = np.zeros(labels.max() + 1, bool)
    for first, second in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        meet = (first != second) & (first > 0) & (second > 0)
        touches[first[meet]] = touches[second[meet]] = True
    return touches


def _join_block(stack: IntArray, frame: Frame, window: Box) -> IntArray:
    """Join, in place, the sections that lie in a window of the frame."""
    factor = max(1, round(frame.sample.diameter / _COARSE_DIAMETER))
    diameter, z_step = frame.sample.diameter / factor, frame.z_step / factor
    binned = np.stack([shrink(frame.pixels((z, *window)), factor) for z in range(len(stack))])
    brightness = _smooth(binned, _BRIGHTNESS_SIGMA * diameter, z_step)
    brightness -= np.quantile(brightness[:, ::4, ::4], 0.2)
    rows, columns = (
        np.minimum(np.arange(coarse) * factor + factor // 2, fine - 1)
        for coarse, fine in zip(binned.shape[1:], stack.shape[1:], strict=True)
    )
    sections = stack[:, rows[:, None], columns]
    relief = np.stack(parallel_map(_depth_inside, sections)) * np.maximum(brightness, 1e-3)
    inside = sections > 0
    inside[1:-1] |= inside[:-2] & inside[2:]  # One plane that missed a cell does not part it.
    relief = _smooth(relief, _RELIEF_SIGMA * diameter, z_step)
    cells = peak_basins(relief, inside, _SADDLE) * (sections > 0)
    count = int(cells.max())
    for z, (plane, coarse_cells) in enumerate(zip(stack, cells, strict=True)):
        checkpoint()
        top = int(plane.max())
        owner, share = _main_owners(sections[z], coarse_cells, top)
        # A section too small for the grid is the tip of the cell above or below it, if any.
        rows, columns = np.nonzero((share == 0)[plane] & (plane > 0))
        beside = cells[max(z - 1, 0) : z + 2, rows // factor, columns // factor].max(axis=0)
        np.maximum.at(owner, plane[rows, columns], beside)
        owner = np.where(owner > 0, owner, count + np.arange(top + 1))
        count += top
        rows, columns = np.nonzero(((share > 0) & (share < _MAJORITY))[plane])
        if factor > 1 and len(rows):
            # Binning loses a section's rim, which takes its neighbours' cell.
            rim = scipy.ndimage.maximum_filter(coarse_cells, 3)
            coarse_cells = np.where(coarse_cells > 0, coarse_cells, rim)
        local = coarse_cells[rows // factor, columns // factor]
        owner[0] = 0
        plane[:] = owner[plane]
        plane[rows, columns] = np.where(local > 0, local, plane[rows, columns])
    return stack


def _smooth(values: FloatArray, sigma: float, z_step: float) -> FloatArray:
    checkpoint()
    return scipy.ndimage.gaussian_filter(values, (sigma / z_step, sigma, sigma))


def _depth_inside(sections: IntArray) -> FloatArray:
    """Return each pixel's distance to its section's outline, counted from 1."""
    interior = (sections > 0) & ~ski.segmentation.find_boundaries(sections)
    return (scipy.ndimage.distance_transform_edt(interior) + (sections > 0)).astype(np.float32)


def _main_owners(sections: IntArray, cells: IntArray, top: int) -> tuple[IntArray, FloatArray]:
    """Return, for each section id up to ``top``, the cell that holds most of it, and its share."""
    inside = sections > 0
    votes = scipy.sparse.coo_array(
        (np.ones(inside.sum()), (sections[inside], cells[inside])), (top + 1, cells.max() + 1)
    ).tocsr()
    return votes.argmax(axis=1), votes.max(axis=1).toarray() / np.maximum(votes.sum(axis=1), 1)
