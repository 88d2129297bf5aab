"""A run from top to bottom: choose the channel, calibrate, segment, split and clean."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from cellgauge.core.arrays import Array, Box, IntArray, box_within
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image, Spacing, single_channel
from cellgauge.core.progress import checkpoint, span
from cellgauge.imaging.components import fill_own_holes, label, label_pieces
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.plane import Plane
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.cleaning import drop_objects
from cellgauge.recipe.depth import Volume, extend_to_brighter, join_planes, trim_glow
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.stages import Stages
from cellgauge.recipe.tiles import clip_box, whole_box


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


def run_stages(
    stages: Stages,
    image: Any,
    memo: Memo,
    *,
    axes: str | None,
    spacing: Spacing | None,
    tile: int | None,
    region: Box | None,
) -> Segmentation:
    """Segment an image, or one box of it. Each frame of a time series stands alone."""
    common = stages.common

    # Choose the channel.
    memo = memo.then(stages.channel)
    channel = memo.get(lambda: single_channel(image, axes, spacing, stages.channel))
    region = region and _within(region, channel)
    is_stack = "Z" in str(channel.axes)
    shape = [side.stop - side.start for side in region] if region else channel.shape
    labels: IntArray = np.zeros(shape, np.int32)
    diameters = []
    for time in time_points(channel):
        # Calibrate once, for all planes and tiles.
        data = channel.data[time] if time else channel.data
        frame = Frame.calibrate(data, stages, memo.then(*time)).around(region)
        diameters.append(diameter := frame.sample.diameter)

        # Segment and split each plane or tile.
        def label_plane(_: Box, plane: Plane, memo: Memo) -> IntArray:
            found = memo.then(
                stages.unregistered or stages.method,
                stages.method_settings,
                stages.model,
                common.background,
            )
            sizes = *common.smallest_areas(plane.diameter), common.min_area
            split = found.then(*sizes, common.fill_holes, stages.split, stages.split_settings)
            cells = split.get(
                lambda: _split(stages, found.get(lambda: _segment(stages, plane)), plane)
            )
            if common.edge and not is_stack:
                return _move_edges(stages, cells, plane.diameter)
            return cells.copy() if split.is_stored else cells

        with span(0, 0.7 if is_stack else 1):
            cells = frame.label_planes(label_plane, tile)
        if is_stack:
            _join_stack(stages, cells, Volume.of(frame, channel.anisotropy), diameter)

        # Clean, now that objects are whole across planes and tiles.
        if is_stack or frame.is_tiled(tile) or common.drop_border:
            min_area, border_area = stages.smallest_areas(diameter)
            drop_objects(cells, min_area, math.inf if common.drop_border else border_area)

        if cells.shape == labels.shape and not region:
            labels = cells  # A slide is never held twice.
        else:
            _paste(cells, frame.box, labels[time], region)
    median = float(np.median(diameters))
    return Segmentation(labels, median, str(channel.axes), channel.spacing, channel.unit)


def time_points(image: Image) -> Iterator[tuple[int, ...]]:
    """Yield each frame's index, ``()`` for a still image, and give it its share of the progress."""
    times = [(t,) for t in range(len(image))] if "T" in str(image.axes) else [()]
    for done, time in enumerate(times):
        with span(done / len(times), (done + 1) / len(times)):
            checkpoint(0)
            yield time


def _within(region: Box, image: Image) -> Box:
    if image.ndim > 2:
        raise InputError("A region can be segmented only in an image of one plane.")
    return tuple(slice(*side.indices(n)[:2]) for side, n in zip(region, image.shape, strict=True))


def _segment(stages: Stages, plane: Plane) -> Array:
    with span(0.1, 0.7):
        checkpoint(0)
        return stages.find_foreground(plane)


def _split(stages: Stages, found: Array, plane: Plane) -> IntArray:
    """Turn a method's foreground or labels into single cells that are large enough to keep."""
    min_area, border_area = stages.common.smallest_areas(plane.diameter)
    is_mask, fill_holes = found.dtype == bool, stages.common.fill_holes
    if stages.keeps_labels and not is_mask:
        cells = found.copy()
        if stages.common.min_area:
            drop_objects(cells, min_area, border_area)
        return cells
    if is_mask:
        objects = label(found, min_area, fill_holes, border_area)
    else:
        objects = label_pieces(found, min_area, border_area)
    with span(0.7, 0.95):
        checkpoint(0)
        cells = stages.split_objects(objects, plane)
    if fill_holes and not is_mask:
        cells = fill_own_holes(cells)
    return objects if cells is objects else label_pieces(cells, min_area, border_area)


def _move_edges(stages: Stages, cells: IntArray, diameter: float) -> IntArray:
    moved = move_outlines(cells, stages.common.edge * diameter)
    if stages.common.edge < 0:
        drop_objects(moved, *stages.smallest_areas(diameter))
    return moved


def _join_stack(stages: Stages, labels: IntArray, volume: Volume, diameter: float) -> None:
    """Join the planes' sections in place. Outlines move last, so that trimming does not undo it."""
    # A method that judges each place by its surroundings can miss a plane, and takes glow for cell.
    is_local = stages.declared_method.reach > 0
    if is_local:
        extend_to_brighter(labels, volume)
    if stages.split == "none" and not stages.keeps_labels:
        scipy.ndimage.label(labels > 0, output=labels)
    else:
        join_planes(labels, volume)
    if is_local:
        trim_glow(labels, volume)
    if stages.common.edge:
        for plane in labels:
            plane[:] = move_outlines(plane, stages.common.edge * diameter)


def _paste(cells: IntArray, box: Box, out: IntArray, out_box: Box | None) -> None:
    """Copy labels that cover one box of the frame into an array that covers another, or all."""
    out_box = out_box or whole_box(out.shape)
    shared = clip_box(out_box, box)
    out[box_within(shared, out_box)] = cells[box_within(shared, box)]
