"""A run on the chosen channels, from top to bottom: calibrate, segment, split, clean and grow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cellgauge.core.arrays import Array, Box, IntArray, box_within
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.core.progress import checkpoint, span
from cellgauge.imaging.components import fill_own_holes, label, label_pieces
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.polarity import looks_inverted
from cellgauge.methods.auto.doubt import Doubt
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.channels import Channels, at_time
from cellgauge.recipe.cleaning import drop_objects, kept_cells, relabel
from cellgauge.recipe.depth import join_planes, link_sections, typical_depth
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.stages import Stages
from cellgauge.recipe.tiles import clip_box, new_labels, whole_box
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
    anisotropy, anisotropy_is_estimated
        The z step in pixel widths with which a stack was joined, and whether it is an estimate.
    uncertainty
        If a network found the cells, the share of them of which it is unsure, from 0 to 1.
    scale_in_doubt
        Whether the network saw many nuclei of quite another size than ``diameter``.
    looks_inverted
        Whether the image seems to show dark cells on a bright background.
    """

    labels: IntArray
    diameter: float
    axes: str
    spacing: tuple[float, ...] | None
    unit: str | None
    nuclei: IntArray | None = None
    anisotropy: float | None = None
    anisotropy_is_estimated: bool = False
    uncertainty: float = 0.0
    scale_in_doubt: bool = False
    looks_inverted: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the user on what may have gone wrong."""
        sentences = {
            "The image looks inverted; cells must be bright on a dark background.": (
                self.looks_inverted
            ),
            f"The cells' size is in doubt: many are far from {self.diameter:.0f} px wide.": (
                self.scale_in_doubt
            ),
            f"The z step is not given, and was estimated at {self.anisotropy} pixel widths.": (
                self.anisotropy_is_estimated
            ),
        }
        return tuple(sentence for sentence, applies in sentences.items() if applies)


def run_stages(
    stages: Stages, channels: Channels, memo: Memo, tile: int | None, region: Box | None
) -> Segmentation:
    """Segment an image, or one box of it. Each frame of a time series stands alone."""
    image, grows = channels.segmented, stages.nuclei is not None
    region = region and _within(region, image)
    labels, nuclear_labels = _Output(image, region), _Output(image, region)
    diameters, z_step, is_inverted = [], image.anisotropy, False
    doubts: list[Doubt] = []
    for time in time_points(image):
        # Calibrate once, for all planes and tiles.
        seeds = None if channels.seeds is None else Seeds.read(at_time(channels.seeds, time))
        sized = (
            stages.with_settings({"diameter": seeds.diameter, "rescale": 0}) if seeds else stages
        )
        data, key = at_time(image.data, time), memo.then(channels.key, *time)
        whole = Frame.calibrate(data, sized, key, z_step)
        diameters.append(diameter := whole.sample.diameter)
        is_stack, z_step = data.ndim == 3, whole.z_step
        is_inverted |= looks_inverted(whole.sample.pixels)
        reach = growth_margin(stages, diameter) if grows else 0
        frame = whole.around(region, reach)

        if seeds:
            objects = np.ascontiguousarray(seeds.labels[frame.box])
        else:
            # Segment and split each plane or tile, and join a stack's planes.
            with span(0, 0.7 if is_stack or grows else 1):
                objects = frame.label_planes(partial(_label_plane, stages, doubts), tile)
            if is_stack:
                objects = _join_stack(stages, objects, frame, tile)
            elif frame.is_tiled(tile):
                # Drop the small, now that objects are whole across tiles.
                drop_objects(objects, *stages.smallest_areas(diameter))

        # Grow nuclei into whole cells.
        cells, nuclei = objects, objects if grows else None
        with span(0.7, 1):
            if channels.stain is not None:
                width = diameter * (stages.cell_settings.size if stages.cell_model else 1)
                data, key = at_time(channels.stain.data, time), memo.then(stages.channel, *time)
                stain = whole.other_channel(data, width, key).around(region, reach)
                cells = stained_cells(stages, objects, stain, diameter, z_step, tile)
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
    doubt = Doubt.total(doubts)
    return Segmentation(
        labels.array,
        float(np.median(diameters)),
        str(image.axes),
        image.spacing,
        image.unit,
        nuclei=nuclear_labels.array if grows else None,
        anisotropy=z_step if is_stack else None,
        anisotropy_is_estimated=is_stack and image.anisotropy is None,
        uncertainty=doubt.uncertainty,
        scale_in_doubt=doubt.scale_in_doubt,
        looks_inverted=is_inverted,
    )


class _Output:
    """The labels of an image or of a region, gathered frame by frame."""

    def __init__(self, image: Image, region: Box | None) -> None:
        self._region = region
        self._shape = tuple(side.stop - side.start for side in region) if region else image.shape

    @cached_property
    def array(self) -> IntArray:
        """The labels, which take no memory until they are needed."""
        return new_labels(self._shape)

    def add(self, cells: IntArray, time: tuple[int, ...], box: Box) -> None:
        """Take the labels that cover one box of a frame."""
        if cells.shape == self._shape and not self._region:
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
    if "T" in str(image.axes):
        raise InputError("A region can be segmented only in an image of one time point.")
    sides = (slice(None), *region)[-image.ndim :]
    return tuple(slice(*side.indices(n)[:2]) for side, n in zip(sides, image.shape, strict=True))


def _label_plane(
    stages: Stages, doubts: list[Doubt], index: Box, plane: Plane, memo: Memo
) -> IntArray:
    """Segment and split one plane or tile, reusing the stages that are cached."""
    common, method = stages.common, stages.unregistered or stages.method
    found = memo.then(method, stages.method_settings, stages.model, common.background)
    split = found.then(common.min_area, common.fill_holes, stages.split, stages.split_settings)
    cells = split.get(lambda: _split(stages, found.get(lambda: _segment(stages, plane)), plane))
    if stages.declared_method.uses_model and (model := stages.model_in_use):
        doubts.append(found.then("doubt").get(lambda: Doubt.of(plane, model)))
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


def _join_stack(stages: Stages, sections: IntArray, frame: Frame, tile: int | None) -> IntArray:
    """Join the planes' sections into cells, move their outlines, and drop the small."""
    diameter, common = frame.sample.diameter, stages.common
    is_unsplit = stages.split == "none" or stages.keeps_labels
    cells = link_sections(sections) if is_unsplit else join_planes(sections, frame, tile)
    if common.edge:
        for plane in cells:
            plane[:] = move_outlines(plane, common.edge * diameter)
    min_size, border_size = stages.smallest_areas(diameter)
    if common.min_area is None and not stages.keeps_labels:
        # What is too small in a plane is too small in depth as well.
        planes = max(2 / 3 * min(diameter / frame.z_step, typical_depth(cells)), 1)
        min_size, border_size = round(min_size * planes), round(border_size * planes)
    drop_objects(cells, min_size, border_size)
    return cells
