"""The basins around the prominent peaks of a volume."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import find_root
from cellgauge.imaging.kernels import kernel


def peak_basins(relief: FloatArray, inside: BoolArray, saddle: float) -> IntArray:
    """Label each voxel ``inside`` by the peak that it climbs to, from 1.

    A peak joins a higher one if the relief between them stays above ``saddle`` times its height.
    """
    voxels = np.flatnonzero(inside)
    voxels = voxels[np.argsort(-relief.ravel()[voxels], kind="stable")]
    peaks = _descend(voxels, relief.ravel()[voxels], relief.shape, saddle)
    labels = np.zeros(relief.shape, np.int32)
    labels.ravel()[voxels] = np.cumsum(peaks == np.arange(len(peaks)))[peaks]
    return labels


@kernel
def _descend(
    voxels: IntArray, heights: FloatArray, shape: tuple[int, ...], saddle: float
) -> IntArray:
    """Return the rank of each voxel's peak. Voxels come highest first, so rank 0 is the summit."""
    depth, rows, columns = shape
    unseen = len(voxels)
    rank_at = np.full((depth + 2, rows + 2, columns + 2), unseen, np.int32)
    parent = np.arange(len(voxels))
    neighbours = np.empty(27, np.int64)
    for rank, voxel in enumerate(voxels):
        z, row, column = voxel // (rows * columns), voxel // columns % rows, voxel % columns
        for i in range(27):
            neighbours[i] = rank_at[z + i // 9, row + i // 3 % 3, column + i % 3]
        highest = neighbours.min()
        if highest < unseen:
            parent[rank] = find_root(parent, highest)
        for neighbour in neighbours:
            if neighbour < unseen:
                own, other = find_root(parent, rank), find_root(parent, neighbour)
                if heights[rank] >= saddle * heights[max(own, other)]:
                    parent[max(own, other)] = min(own, other)
        rank_at[z + 1, row + 1, column + 1] = rank
    for rank in range(len(voxels)):
        parent[rank] = parent[parent[rank]]
    return parent
