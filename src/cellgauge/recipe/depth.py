"""Joining the cells of a stack's planes into 3D cells."""

from itertools import pairwise

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.recipe.tiles import joined_ids


def join_planes(stack: IntArray, diameter: float, z_step: float) -> None:
    """Give the sections of each cell one id, in place."""
    count = 0
    for plane in stack:
        top = int(plane.max())
        plane[plane > 0] += count
        count += top
    areas = np.bincount(stack.ravel())
    links = [np.zeros((2, 0), np.int32)]
    for upper, lower in pairwise(stack):
        both = (upper > 0) & (lower > 0)
        pairs, shared = np.unique([upper[both], lower[both]], axis=1, return_counts=True)
        links.append(pairs[:, shared > 0.5 * areas[pairs].mean(axis=0)])
    stack[:] = joined_ids(np.hstack(links), count)[stack]
