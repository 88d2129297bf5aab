"""Splitting a mask that any tool made, while keeping its ids."""

from typing import Any

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.core.image import Image
from cellgauge.imaging.components import label_pieces
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.cleaning import drop_objects
from cellgauge.recipe.depth import join_planes
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.pipeline import calibrated_frames, z_step
from cellgauge.recipe.stages import Stages
from cellgauge.splitting import SPLITTERS


def split_mask(stages: Stages, mask: IntArray, image: Image, memo: Memo) -> IntArray:
    """Split each frame of a mask that has the shape of an image of one channel."""
    top = int(mask.max())
    is_binary = top == mask.min(initial=top, where=mask > 0)
    labels = np.zeros(mask.shape, np.int32 if top < 2**30 else np.int64)
    for time, frame in calibrated_frames(stages, image, memo):
        original = mask[time]
        # Outside the data there is nothing to cut along, so a mask there stays as it is.
        objects = _label_parts(original[frame.box], frame, z_step(image), None)
        cells = _label_parts(original[frame.box], frame, z_step(image), stages)
        labels[time] = original
        if is_binary and cells.shape == original.shape:
            labels[time] = cells
        else:
            _renumber_offcuts(labels[time][frame.box], objects, cells, top)
    return labels


def _label_parts(mask: IntArray, frame: Frame, step: float, stages: Stages | None) -> IntArray:
    """Label a mask's connected objects, or with ``stages`` the cells that they split into."""

    def label_part(index: tuple[Any, ...]) -> IntArray:
        part = mask[index]
        if part.max() >= 2**31:
            part = np.searchsorted(np.union1d(part, part.dtype.type(0)), part)
        objects = label_pieces(part)
        if stages is None:
            return objects
        plane, _ = frame.plane(index)
        return label_pieces(SPLITTERS[stages.split].run(objects, plane, stages.split_settings))

    labels, was_tiled = frame.label_planes(label_part, None)
    if labels.ndim == 3:
        join_planes(labels, frame.sample.diameter, step)
    if was_tiled or labels.ndim == 3:
        drop_objects(labels)
    return labels


def _renumber_offcuts(labels: IntArray, objects: IntArray, cells: IntArray, top: int) -> None:
    """Let each object's largest piece keep its id, and give the others new ids above ``top``."""
    inside = objects > 0
    stride = int(cells.max()) + 1
    keys = objects[inside].astype(np.int64) * stride + cells[inside]
    pieces, piece_of_pixel, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    by_size = np.argsort(-sizes, kind="stable")
    is_offcut = np.ones(len(pieces), bool)
    is_offcut[by_size[np.unique(pieces[by_size] // stride, return_index=True)[1]]] = False
    new_ids = top + np.cumsum(is_offcut)
    labels[inside] = np.where(is_offcut[piece_of_pixel], new_ids[piece_of_pixel], labels[inside])
