"""Running the stages over an image: frame by frame, plane by plane and tile by tile."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy

from cellgauge.core.arrays import Array, Box, IntArray, box_within
from cellgauge.core.image import Image
from cellgauge.core.progress import checkpoint, span
from cellgauge.imaging.components import fill_own_holes, label, label_pieces
from cellgauge.imaging.outlines import move_outlines
from cellgauge.methods.registry import METHODS
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.cleaning import drop_objects
from cellgauge.recipe.depth import Volume, extend_to_brighter, join_planes, trim_glow
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.stages import Stages
from cellgauge.recipe.tiles import window_around


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Labels, with the diameter that made them and their geometry.

    Attributes
    ----------
    labels
        int32, numbered from 1 in each frame, with the image's axes less its channels.
    diameter
        In pixels; for a time series, the median over its frames.
    axes, spacing, unit
        As in :class:`~cellgauge.Image`.
    """

    labels: IntArray
    diameter: float
    axes: str
    spacing: tuple[float, ...] | None
    unit: str | None


def segment_image(stages: Stages, image: Image, memo: Memo, tile: int | None) -> Segmentation:
    """Segment an image of one channel. Each frame of a time series stands alone."""
    labels: IntArray = np.zeros(image.shape, np.int32)
    diameters = []
    for time, frame in calibrated_frames(stages, image, memo):
        cells = _segment_frame(stages, frame, z_step(image), tile)
        diameters.append(frame.sample.diameter)
        if cells.shape == labels.shape:
            labels = cells
        else:
            labels[time][frame.box] = cells
    diameter = float(np.median(diameters))
    return Segmentation(labels, diameter, str(image.axes), image.spacing, image.unit)


def segment_region(stages: Stages, image: Image, memo: Memo, region: Box) -> Segmentation:
    """Segment one box of a YX image, as it would come out of the whole."""
    frame = Frame.calibrate(image.data, stages, memo)
    labels = np.zeros([side.stop - side.start for side in region], np.int32)
    shared = tuple(
        slice(max(side.start, held.start), min(side.stop, held.stop))
        for side, held in zip(region, frame.box, strict=True)
    )
    if all(side.start < side.stop for side in shared):
        window, inner = window_around(box_within(shared, frame.box), frame.margin, frame.data.shape)
        cells = _segment_part(stages, frame, window)
        if stages.common.drop_border:
            drop_objects(cells, 1, math.inf)
        labels[box_within(shared, region)] = cells[inner]
    return Segmentation(labels, frame.sample.diameter, "YX", image.spacing, image.unit)


def calibrated_frames(
    stages: Stages, image: Image, memo: Memo
) -> Iterator[tuple[tuple[int, ...], Frame]]:
    """Yield each time point's index and frame, with progress mapped onto its share of the work."""
    times = [(t,) for t in range(len(image))] if "T" in str(image.axes) else [()]
    for done, time in enumerate(times):
        with span(done / len(times), (done + 1) / len(times)):
            checkpoint(0)
            data = image.data[time] if time else image.data
            yield time, Frame.calibrate(data, stages, memo.then(*time))


def z_step(image: Image) -> float | None:
    """Return the distance between a stack's planes in pixels, if it is known."""
    return image.spacing[0] / image.spacing[-1] if image.spacing else None


def _segment_frame(stages: Stages, frame: Frame, step: float | None, tile: int | None) -> IntArray:
    common, is_stack = stages.common, frame.data.ndim == 3
    if is_stack:
        labels = _segment_stack(stages, frame, step, tile)
    else:
        labels = frame.label_planes(partial(_segment_part, stages, frame), tile)
    if is_stack or frame.is_tiled(tile) or common.drop_border:
        diameter = frame.sample.diameter
        on_border = math.inf if common.drop_border else common.smallest_on_border(diameter)
        drop_objects(labels, common.smallest_area(diameter), on_border)
    return labels


def _segment_stack(stages: Stages, frame: Frame, step: float | None, tile: int | None) -> IntArray:
    """Segment the planes and join them. Outlines move last, so that trimming does not undo it."""
    unmoved = stages.with_settings({"edge": 0})
    with span(0, 0.7):
        labels = frame.label_planes(partial(_segment_part, unmoved, frame), tile)
    volume = Volume.of(frame, step)
    # A method that judges each place by its surroundings can miss a plane, and takes glow for cell.
    is_local = METHODS[stages.method].reach > 0
    if is_local:
        extend_to_brighter(labels, volume)
    if stages.split == "none":
        scipy.ndimage.label(labels > 0, output=labels)
    else:
        join_planes(labels, volume)
    if is_local:
        trim_glow(labels, volume)
    if stages.common.edge:
        for plane in labels:
            plane[:] = move_outlines(plane, stages.common.edge * frame.sample.diameter)
    return labels


def _segment_part(stages: Stages, frame: Frame, index: tuple[Any, ...]) -> IntArray:
    """Segment, split and clean one plane or tile, reusing the stages that are cached."""
    common = stages.common
    plane, memo = frame.plane(index)
    min_area = common.smallest_area(plane.diameter)
    border_area = common.smallest_on_border(plane.diameter)

    def find() -> Array:
        with span(0.1, 0.7):
            checkpoint(0)
            return stages.find_foreground(plane)

    def separate(found: Array) -> IntArray:
        is_mask = found.dtype == bool
        if is_mask:
            objects = label(found, min_area, common.fill_holes, border_area)
        else:
            objects = label_pieces(found, min_area, border_area)
        with span(0.7, 0.95):
            checkpoint(0)
            cells = stages.split_objects(objects, plane)
        if common.fill_holes and not is_mask:
            cells = fill_own_holes(cells)
        return objects if cells is objects else label_pieces(cells, min_area, border_area)

    found = memo.then(stages.method, stages.method_settings, stages.model)
    separated = found.then(
        min_area, border_area, common.fill_holes, stages.split, stages.split_settings
    )
    cells = separated.get(lambda: separate(found.get(find)))
    if not common.edge:
        return cells.copy() if separated.is_stored else cells
    moved = move_outlines(cells, common.edge * plane.diameter)
    if common.edge < 0:
        drop_objects(moved, min_area, border_area)
    return moved
