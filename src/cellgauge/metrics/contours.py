"""Distances between outlines: Hausdorff and MAD, as in Gharipour & Liew 2016."""

import numpy as np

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

    step = np.ones(3)
    step[-len(table.box) :] = spacing or 1.0
    by_cell = np.argsort(cells, kind="stable")
    starts = np.searchsorted(cells[by_cell], np.arange(partner.max() + 2))
    distances = _nearest(
        object_points * step, partner[objects], cell_points[by_cell] * step, starts
    )

    largest = np.zeros(len(partner))
    np.maximum.at(largest, objects.astype(np.intp), distances)
    length = np.bincount(objects, minlength=len(partner))
    total = np.bincount(objects, distances, len(partner))
    measured = length > 0
    return np.column_stack([largest[measured], total[measured] / length[measured]])


def _contour(labels: IntArray) -> tuple[IntArray, IntArray]:
    """Return the pixels with a face on another id or on the image's edge, and their ids."""
    found = _exposed_pixels(labels.reshape(-1, *labels.shape[-2:]))
    return found[:, :3], found[:, 3]


@kernel
def _nearest(
    points: FloatArray, cells: IntArray, contours: FloatArray, starts: IntArray
) -> FloatArray:
    """Return each point's distance to its cell's contour, ``contours[starts[c] : starts[c + 1]]``.

    A contour is in raster order, so the search spreads from the point's own plane or row, and ends
    once that coordinate alone is too far off.
    """
    distances = np.empty(len(points))
    for index in range(len(points)):
        point, contour = points[index], contours[starts[cells[index]] : starts[cells[index] + 1]]
        axis = 1 if contour[0, 0] == contour[-1, 0] else 0
        middle, best = np.searchsorted(contour[:, axis], point[axis]), np.inf
        for at, direction in ((middle, 1), (middle - 1, -1)):
            while 0 <= at < len(contour) and (contour[at, axis] - point[axis]) ** 2 < best:
                squared = 0.0
                for k in range(3):
                    squared += (contour[at, k] - point[k]) ** 2
                best = min(best, squared)
                at += direction
        distances[index] = np.sqrt(best)
    return distances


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
