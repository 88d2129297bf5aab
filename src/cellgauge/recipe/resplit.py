"""Splitting a mask that any tool made, while keeping its ids."""

import numpy as np
import skimage as ski

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.core.reference import roomy_dtype
from cellgauge.imaging.components import label_pieces
from cellgauge.imaging.plane import Plane
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.depth import join_planes
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.pipeline import time_points
from cellgauge.recipe.stages import Stages


def split_mask(stages: Stages, mask: IntArray, image: Image, memo: Memo) -> IntArray:
    """Split each frame of a mask that has the shape of an image of one channel."""
    top = int(mask.max())
    is_binary = top == mask.min(initial=top, where=mask > 0)
    if not is_binary and top + mask.size >= 2**64:
        raise InputError("The mask's ids are so large that none is left for a new cell.")
    labels = np.zeros(mask.shape, np.int32 if is_binary else roomy_dtype(top))
    for time in time_points(image):
        frame = Frame.calibrate(
            image.data[time] if time else image.data, stages, memo.then(*time), image.anisotropy
        )
        objects = _connected_objects(mask[time])
        # Outside the data there is nothing to cut along, so objects there stay as they are.
        cells = np.zeros_like(objects)
        if stages.split != "none":
            cells[frame.box] = _split_objects(stages, objects[frame.box], frame)
        labels[time] = objects if is_binary else mask[time]
        _renumber_offcuts(labels[time], objects, cells, int(objects.max()) if is_binary else top)
    return labels


def _connected_objects(mask: IntArray) -> IntArray:
    if mask.ndim == 2 and mask.max() < 2**31:
        return label_pieces(mask)
    return ski.measure.label(mask, connectivity=1).astype(np.int32)


def _split_objects(stages: Stages, objects: IntArray, frame: Frame) -> IntArray:
    def split_part(index: Box, plane: Plane, _: Memo) -> IntArray:
        return label_pieces(stages.split_objects(label_pieces(objects[index]), plane))

    cells = frame.label_planes(split_part)
    return join_planes(cells, frame) if cells.ndim == 3 else cells


def _renumber_offcuts(labels: IntArray, objects: IntArray, cells: IntArray, top: int) -> None:
    """Let each object's largest piece keep its id, and give the others new ids above ``top``."""
    inside = cells > 0
    stride = int(cells.max()) + 1
    keys = objects[inside].astype(np.int64) * stride + cells[inside]
    pieces, piece_of_pixel, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    by_size = np.argsort(-sizes, kind="stable")
    is_offcut = np.ones(len(pieces), bool)
    is_offcut[by_size[np.unique(pieces[by_size] // stride, return_index=True)[1]]] = False
    new_ids = top + np.cumsum(is_offcut, dtype=labels.dtype)
    labels[inside] = np.where(is_offcut[piece_of_pixel], new_ids[piece_of_pixel], labels[inside])
