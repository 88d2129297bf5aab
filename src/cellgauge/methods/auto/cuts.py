"""Carrying regions from a coarse grid to the objects' own pixels."""

import math

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.imaging.kernels import kernel


@kernel
def cut_objects(
    objects: IntArray,
    owners: IntArray,
    regions: IntArray,
    seeds: IntArray,
    first_id: int,
    step: float,
    corner: tuple[float, float],
) -> IntArray:
    """Divide the seeded objects into connected cells, one a seed, that cover them wholly.

    Parameters
    ----------
    objects
        Labels at full resolution, all below ``first_id``.
    owners, regions
        The object and the region of each coarse pixel.
    seeds
        (n, 3): a row and a column of ``objects``, and the region that grows from there.
    step, corner
        The width of a coarse pixel and the coarse grid's corner, in pixels of ``objects``.
    """
    rows, columns = objects.shape
    cells = objects.copy()
    queue = np.empty((np.count_nonzero(objects) + len(seeds), 2), np.int32)
    count = len(seeds)
    for seed in range(count):
        queue[seed, 0], queue[seed, 1] = seeds[seed, 0], seeds[seed, 1]
        cells[seeds[seed, 0], seeds[seed, 1]] = first_id + seed
    # Cells first take the pixels that their regions win, then whatever those left cut off.
    for contested in (True, False):
        head = 0
        while head < count:
            row, column = queue[head, 0], queue[head, 1]
            head += 1
            cell, owner = cells[row, column], objects[row, column]
            for up, back in ((1, 0), (0, 1), (0, -1), (-1, 0)):
                r, c = row - up, column - back
                if not (0 <= r < rows and 0 <= c < columns) or cells[r, c] != owner:
                    continue
                down, across = (r + 0.5 - corner[0]) / step, (c + 0.5 - corner[1]) / step
                region = seeds[cell - first_id, 2]
                if not contested or _wins(owners, regions, owner, region, down, across):
                    cells[r, c] = cell
                    queue[count, 0], queue[count, 1] = r, c
                    count += 1
    return cells


@kernel
def _wins(
    owners: IntArray, regions: IntArray, owner: int, region: int, down: float, across: float
) -> bool:
    """Let the four nearest coarse pixels vote by their closeness, which smooths the cut."""
    top, left = math.floor(down - 0.5), math.floor(across - 0.5)
    lead = 0.0
    for row in range(max(top, 0), min(top + 2, owners.shape[0])):
        for column in range(max(left, 0), min(left + 2, owners.shape[1])):
            if owners[row, column] == owner:
                weight = (1 - abs(row + 0.5 - down)) * (1 - abs(column + 0.5 - across))
                lead += weight if regions[row, column] == region else -weight
    return lead > 0
