"""Distances between outlines: Hausdorff and MAD, as in Gharipour & Liew 2016."""

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.kernels import kernel
from cellgauge.metrics.matching import Matching


def contour_distances(matching: Matching, spacing: tuple[float, ...] | None = None) -> FloatArray:
    """Measure from each object's contour to that of the cell that it overlaps most.

    Returns
    -------
    (n, 2) array
        The largest and the mean distance of each object that lies on a cell.
    """
    table = matching.table
    partner = np.append(0, matching.of_objects.assigned)
    on_cell = np.where(partner[table.object] > 0, table.object, 0)
    if not on_cell.any():
        return np.empty((0, 2))
    cell_points, cells = _contour(table.paint(table.cell.astype(np.int32)))
    object_points, objects = _contour(table.paint(on_cell.astype(np.int32)))
    checkpoint()

    # One tree serves all cells: an extra axis sets each further from the rest than any two pixels.
    step = np.asarray(spacing or [1.0] * len(table.box))
    apart = float(step @ [side.stop for side in table.box])
    tree = scipy.spatial.KDTree(
        np.column_stack([cell_points * step, cells * apart]), balanced_tree=False
    )
    distances = tree.query(np.column_stack([object_points * step, partner[objects] * apart]))[0]

    largest = np.zeros(len(partner))
    np.maximum.at(largest, objects, distances)
    length = np.bincount(objects, minlength=len(partner))
    total = np.bincount(objects, distances, len(partner))
    measured = length > 0
    return np.column_stack([largest[measured], total[measured] / length[measured]])


def _contour(labels: IntArray) -> tuple[IntArray, IntArray]:
    """Return the pixels with a face on another id or on the image's edge, and their ids."""
    found = _exposed_pixels(labels.reshape(-1, *labels.shape[-2:]))
    return found[:, -1 - labels.ndim : -1], found[:, -1]


@kernel
def _exposed_pixels(labels: IntArray) -> IntArray:
    """List the plane, row, column and id of each. A lone plane has outlines, not surfaces."""
    depth, height, width = labels.shape
    found, count = np.empty((width, 4), np.int32), 0
    for plane in range(depth):
        for row in range(height):
            if count + width > len(found):
                found = np.concatenate((found, found))
            line = labels[plane, row]
            on_face = row == 0 or row == height - 1 or (depth > 1 and plane % (depth - 1) == 0)
            above, below = labels[plane, max(row - 1, 0)], labels[plane, min(row + 1, height - 1)]
            front, back = labels[max(plane - 1, 0), row], labels[min(plane + 1, depth - 1), row]
            for column in range(width):
                own = line[column]
                if own == 0:
                    continue
                is_exposed = on_face or column == 0 or column == width - 1
                is_exposed = is_exposed or line[column - 1] != own or line[column + 1] != own
                is_exposed |= (above[column] != own) | (below[column] != own)
                if is_exposed | (front[column] != own) | (back[column] != own):
                    found[count, 0], found[count, 1] = plane, row
                    found[count, 2], found[count, 3] = column, own
                    count += 1
    return found[:count]
