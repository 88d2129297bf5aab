"""What the reference and the mask hold in each patch where the reference is complete."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, Box, FloatArray, IntArray, box_within
from cellgauge.measurements.intensities import intensity_columns
from cellgauge.measurements.shapes import Shapes
from cellgauge.metrics.matching import Matching

QUANTITIES = ("count", "area", "mean_intensity", "nucleus_cytoplasm_ratio")
#: The indexes of the totals' last two axes.
REFERENCE, MASK = SUM, NUMBER = range(2)
#: A picture that is complete everywhere is cut into this many patches along each side.
_GRID = 4

#: By quantity, its values in the reference's cells and in the mask's objects.
Values = dict[str, tuple[FloatArray, FloatArray]]


def patch_totals(matching: Matching, patches: Sequence[Box] | None, values: Values) -> FloatArray:
    """Sum each quantity over the cells and over the objects of each patch.

    Parameters
    ----------
    patches
        Complete boxes; ``None`` if the whole picture is complete.
    values
        What :func:`intensities` measured, if there is an image.

    Returns
    -------
    (patches, quantities, 2, 2) array
        For the reference and for the mask, a sum and the number of values in it. Only pixels in
        complete boxes count, so it does not matter whether a cell was drawn beyond its box.
    """
    cells, objects, box = matching.cells, matching.objects, matching.table.box
    if patches is None:
        count = _GRID**2
        of_cells, of_objects = (_grid_square(side.centre, box) for side in (cells, objects))
    else:
        patches = [patch for patch in patches if _overlaps(patch, box)]
        count = len(patches)
        of_cells, of_objects = (_holder(side.centre, patches) for side in (cells, objects))
    # An object goes with the cell that it lies on, so that a patch's edge never parts the two.
    partner = matching.of_objects
    has_cell = 2 * partner.shared > objects.complete_area
    of_objects[has_cell] = of_cells[partner.closest[has_cell] - 1]

    totals = np.full((count, len(QUANTITIES), 2, 2), np.nan)
    areas = cells.complete_area.astype(float), objects.complete_area.astype(float)
    for name, sides in ({"area": areas} | values).items():
        for side, (patch, measured) in enumerate(zip((of_cells, of_objects), sides, strict=True)):
            used = (patch >= 0) & np.isfinite(measured)
            entry = totals[:, QUANTITIES.index(name), side]
            entry[:, SUM] = np.bincount(patch[used], measured[used], count)
            entry[:, NUMBER] = np.bincount(patch[used], minlength=count)
    totals[:, 0, :, SUM], totals[:, 0, :, NUMBER] = totals[:, 1, :, NUMBER], 1
    return totals


def intensities(matching: Matching, pixels: Array, nuclei: Any = None) -> Values:
    """Measure both sides as :func:`cellgauge.measure` does, where the reference is complete."""
    table = matching.table
    if not table.complete:
        return {}
    channel, nuclei = {"": pixels[table.box]}, None if nuclei is None else nuclei[table.box]
    names = QUANTITIES[2:3] if nuclei is None else QUANTITIES[2:]
    painted = [table.paint(side.astype(np.int32)) for side in (table.cell, table.object)]
    background = {"": 0.0}
    if nuclei is not None and painted[MASK].any():
        # Both sides get the level that the user's own table has.
        own = intensity_columns(Shapes.of(painted[MASK]), None, channel, {}, None, None)
        background = {"": own["background"][0]}
    is_complete = np.full(painted[MASK].shape, table.complete is True)
    for box in () if table.complete is True else table.complete:
        if _overlaps(box, table.box):
            sides = box_within(box, table.box)
            is_complete[tuple(slice(max(side.start, 0), side.stop) for side in sides)] = True
    measured = []
    for labels, ids in zip(painted, (table.cell_ids, table.object_ids), strict=True):
        shapes = Shapes.of(labels * is_complete)
        columns = intensity_columns(shapes, nuclei, channel, background, None, None)
        measured.append(np.full((len(names), len(ids) - 1), np.nan))
        measured[-1][:, shapes.ids - 1] = [columns[name] for name in names]
    return dict(zip(names, zip(*measured, strict=True), strict=True))


def _overlaps(first: Box, second: Box) -> bool:
    return all(a.start < b.stop and b.start < a.stop for a, b in zip(first, second, strict=True))


def _grid_square(centres: FloatArray, box: Box) -> IntArray:
    rows, columns = (centres[:, -2:] * _GRID // [side.stop for side in box[-2:]]).T.astype(int)
    return rows * _GRID + columns


def _holder(centres: FloatArray, patches: Sequence[Box]) -> IntArray:
    """Return the index of a patch that holds each centre, or −1."""
    holders = np.full(len(centres), -1)
    for index, patch in enumerate(patches):
        starts, stops = np.transpose([(side.start, side.stop) for side in patch]) - 0.5
        holders[((centres >= starts) & (centres < stops)).all(axis=1)] = index
    return holders
