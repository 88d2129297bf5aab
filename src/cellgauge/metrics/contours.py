"""Distances between outlines: Hausdorff and MAD, as in Gharipour & Liew 2016."""

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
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
    exposed = np.zeros(labels.shape, bool)
    # A lone plane of a volume has outlines, not surfaces.
    for axis in range(-labels.ndim if len(labels) > 1 else -2, 0):
        ids, marks = np.moveaxis(labels, axis, 0), np.moveaxis(exposed, axis, 0)
        differs = ids[1:] != ids[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
        marks[0] = marks[-1] = True
    where = np.flatnonzero(exposed & (labels > 0))
    return np.column_stack(np.unravel_index(where, labels.shape)), labels.ravel()[where]
