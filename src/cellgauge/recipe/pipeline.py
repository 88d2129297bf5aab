"""A run on the chosen channels, from top to bottom: calibrate, segment, split, clean and grow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from cellgauge.core.arrays import Array, Box, IntArray, box_within
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.core.progress import checkpoint, span
from cellgauge.imaging.components import fill_own_holes, label, label_pieces
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.plane import Plane
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.channels import Channels, at_time
from cellgauge.recipe.cleaning import drop_objects, kept_cells, relabel
from cellgauge.recipe.depth import Volume, extend_to_brighter, join_planes, trim_glow
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.stages import Stages
from cellgauge.recipe.tiles import clip_box, whole_box
from cellgauge.recipe.whole_cells import Seeds, growth_margin, ring_cells, stained_cells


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
    nuclei
        If cells were grown from nuclei, those, with their cells' ids. The diameter is then theirs.
    """

    labels: IntArray
    diameter: float
    axes: str
    spacing: tuple[float, ...] | None
    unit: str | None
    nuclei: IntArray | None = None


def run_stages(
    stages: Stages, channels: Channels, memo: Memo, tile: int | None, region: Box | None
) -> Segmentation:
    """Segment an image, or one box of it. Each frame of a time series stands alone."""
    image, grows = channels.segmented, stages.nuclei is not None
    region = region and _within(region, image)
    labels, nuclear_labels, diameters = _Output(image, region), _Output(image, region), []
    for time in time_points(image):
        # Calibrate once, for all planes and tiles.
        seeds = None if channels.seeds is None else Seeds.read(at_time(channels.seeds, time))
        sized = (
            stages.with_settings({"diameter": seeds.diameter, "rescale": 0}) if seeds else stages
        )
        whole = Frame.calibrate(at_time(image.data, time), sized, memo.then(channels.key, *time))
        diameters.append(diameter := whole.sample.diameter)
        reach = growth_margin(stages, diameter) if grows else 0
        frame = whole.around(region, reach)

        if seeds:
            objects = np.ascontiguousarray(seeds.labels[frame.box])
        else:
            # Segment and split each plane or tile, and join a stack's planes.
            is_stack = frame.data.ndim == 3
            with span(0, 0.7 if is_stack or grows else 1):
                objects = frame.label_planes(partial(_label_plane, stages), tile)
            if is_stack:
                _join_stack(stages, objects, Volume.of(frame, image.anisotropy), diameter)
            # Drop the small, now that objects are whole across planes and tiles.
            if is_stack or frame.is_tiled(tile):
                drop_objects(objects, *stages.smallest_areas(diameter))

        # Grow nuclei into whole cells.
        cells, nuclei = objects, objects if grows else None
        with span(0.7, 1):
            if channels.stain is not None:
                width = diameter * (stages.cell_settings.size if stages.cell_model else 1)
                data, key = at_time(channels.stain.data, time), memo.then(stages.channel, *time)
                stain = whole.other_channel(data, width, key).around(region, reach)
                cells = stained_cells(stages, objects, stain, diameter, image.anisotropy, tile)
            elif grows:
                cells = ring_cells(stages, objects, diameter)

        # Drop cells last, so that no neighbour grows into their place.
        if stages.keep or stages.common.drop_border:
            keep = kept_cells(stages, cells, nuclei, channels.part(time, frame.box))
            new_ids = keep * (np.arange(len(keep)) if seeds else np.cumsum(keep))
            for each in (cells, objects) if grows else (cells,):
                relabel(each, new_ids)

        labels.add(seeds.with_own_ids(cells) if seeds else cells, time, frame.box)
        if grows:
            nuclear_labels.add(seeds.with_own_ids(objects) if seeds else objects, time, frame.box)
    geometry = str(image.axes), image.spacing, image.unit
    median = float(np.median(diameters))
    return Segmentation(labels.array, median, *geometry, nuclear_labels.array if grows else None)


class _Output:
    """The labels of an image or of a region, gathered frame by frame."""

    def __init__(self, image: Image, region: Box | None) -> None:
        self._region = region
        shape = [side.stop - side.start for side in region] if region else image.shape
        self.array: IntArray = np.zeros(shape, np.int32)

    def add(self, cells: IntArray, time: tuple[int, ...], box: Box) -> None:
        """Take the labels that cover one box of a frame."""
        if cells.shape == self.array.shape and not self._region:
            self.array = cells  # A slide is never held twice.
            return
        if cells.itemsize > self.array.itemsize:
            self.array = self.array.astype(cells.dtype)
        wanted = self._region or whole_box(self.array[time].shape)
        shared = clip_box(wanted, box)
        self.array[time][box_within(shared, wanted)] = cells[box_within(shared, box)]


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


def _label_plane(stages: Stages, index: Box, plane: Plane, memo: Memo) -> IntArray:
    """Segment and split one plane or tile, reusing the stages that are cached."""
    common, method = stages.common, stages.unregistered or stages.method
    found = memo.then(method, stages.method_settings, stages.model, common.background)
    split = found.then(common.min_area, common.fill_holes, stages.split, stages.split_settings)
    cells = split.get(lambda: _split(stages, found.get(lambda: _segment(stages, plane)), plane))
    if common.edge and len(index) == 2:
        return _move_edges(stages, cells, plane.diameter)
    return cells.copy() if split.is_stored else cells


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
