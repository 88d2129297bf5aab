"""Telling the regions that were drawn around cells in QuPath from the cells."""

from collections.abc import Sequence

import numpy as np
import skimage

from cellgauge.core.arrays import Array, BoolArray
from cellgauge.io.outlines import Outline

_DETECTED = ("cell", "detection")
_NEVER_CELLS = ("tile", "tmacore", "tma_core", "root")


def parent_regions(outlines: Sequence[Outline], kinds: Sequence[str]) -> set[int]:
    """Return the indices of the annotations that enclose cells on their own plane.

    One drawn outline inside another may be a nucleus in its cell, unless the outer one is a box.
    """
    regions = {at for at, kind in enumerate(kinds) if kind in _NEVER_CELLS}
    if not outlines:
        return regions
    corners = [np.concatenate(outline.rings) for outline in outlines]
    lows, highs = (np.array([end(each, axis=0) for each in corners]) for end in (np.min, np.max))
    planes = np.array([(each.frame or 0, each.depth or 0) for each in outlines])
    is_detected = np.isin(kinds, _DETECTED)
    by_top = np.argsort(lows[:, 0])
    tops = lows[by_top, 0]
    for at, outline in enumerate(outlines):
        if is_detected[at] or outline.label is not None:
            continue
        near = by_top[np.searchsorted(tops, lows[at, 0]) : np.searchsorted(tops, highs[at, 0])]
        centres = (lows[near] + highs[near]) / 2
        is_within = (centres > lows[at]) & (centres < highs[at]) & (planes[near] == planes[at])
        is_smaller = 2 * np.prod(highs[near] - lows[near], axis=1) < np.prod(highs[at] - lows[at])
        is_candidate = is_within.all(axis=1) & is_smaller
        if not is_candidate.any():
            continue
        enclosed = near[is_candidate][_is_inside(centres[is_candidate], outline)]
        is_box = bool(((corners[at] == lows[at]) | (corners[at] == highs[at])).all())
        if is_detected[enclosed].any() or len(enclosed) > (not is_box):
            regions.add(at)
    return regions


def _is_inside(points: Array, outline: Outline) -> BoolArray:
    rings = [skimage.measure.points_in_poly(points, ring) for ring in outline.rings]
    return np.logical_xor.reduce(rings)
