"""What the axes of a mask and its reference mean, and which frames and planes are scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, ArrayValue, Box, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import (
    Channel,
    Image,
    Spacing,
    check_axes,
    check_spacing,
    reordered,
    single_channel,
)
from cellgauge.core.reference import Reference
from cellgauge.metrics.overlap import Complete, OverlapTable

_BARE_AXES = {2: "YX", 3: "ZYX", 4: "TZYX"}


@dataclass(frozen=True)
class Layout:
    """The geometry that a mask and its reference share.

    Attributes
    ----------
    axes, shape
        Of the arrays as they were given.
    spacing, unit
        The pixel size along (Z,) Y and X, where it is known.
    complete
        Where every cell is drawn; boxes follow ``axes``.
    picked
        Those of the complete boxes that were not chosen at random.
    """

    axes: str
    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None
    unit: str | None
    complete: Complete
    picked: tuple[Box, ...] = ()

    @property
    def frame_count(self) -> int:
        """The number of time points."""
        return self.shape[self.axes.index("T")] if "T" in self.axes else 1

    @property
    def spatial_axes(self) -> str:
        """The axes of one frame: ``YX`` or ``ZYX``."""
        return "ZYX" if "Z" in self.axes else "YX"

    def frame(self, labels: Any, index: int) -> Array:
        """Read one time point, with its axes as in ``spatial_axes``."""
        if "T" in self.axes:
            labels = labels[(slice(None),) * self.axes.index("T") + (index,)]
        order = self.axes.replace("T", "")
        return reordered(np.asarray(labels), order, self.spatial_axes)

    def box_in_frame(self, box: Box, index: int) -> Box | None:
        """Return the part of a box that lies in one time point, if any does."""
        sides = {
            axis: slice(*side.indices(size)[:2])
            for axis, side, size in zip(self.axes, box, self.shape, strict=True)
        }
        if "T" in sides and not sides["T"].start <= index < sides["T"].stop:
            return None
        return tuple(sides[axis] for axis in self.spatial_axes)

    def complete_in(self, index: int) -> Complete:
        """Return where one time point is complete."""
        if isinstance(self.complete, bool):
            return self.complete
        boxes = (self.box_in_frame(box, index) for box in self.complete)
        return tuple(box for box in boxes if box) or False

    def random_patches(self, index: int) -> list[Box] | None:
        """Return the complete boxes of a time point that are a fair sample; ``None`` for all."""
        if isinstance(self.complete, bool):
            return None if self.complete else []
        boxes = (self.box_in_frame(box, index) for box in self.complete if box not in self.picked)
        return [box for box in boxes if box]


def resolve_layout(
    mask: Any, reference: Any, image: Any, partial: bool, axes: str | None, spacing: Spacing | None
) -> Layout:
    """Take the geometry from the arguments, else from what the arrays say of themselves."""
    shape = tuple(np.shape(reference))
    described = [value for value in (reference, mask, image) if isinstance(value, ArrayValue)]
    label_axes = _label_axes(axes, [value.axes for value in described], shape)
    depth = 3 if "Z" in label_axes else 2
    sized = next((value for value in described if len(value.spacing or ()) >= depth), None)
    if spacing is None:
        spacing = None if sized is None else sized.spacing[-depth:]
    elif axes and np.size(spacing) == len(axes):
        spacing = check_spacing(spacing, axes.upper())
    complete = reference.complete if isinstance(reference, Reference) else True
    if isinstance(complete, bool | np.bool_):
        complete = bool(complete) and not partial
    elif any(len(box) != len(shape) for box in complete):
        raise InputError(f"Each complete box needs a slice for each of the {len(shape)} axes.")
    picked = reference.picked if isinstance(reference, Reference) else ()
    unit = None if sized is None else sized.unit
    return Layout(label_axes, shape, check_spacing(spacing, label_axes), unit, complete, picked)


def matching_image(image: Any, layout: Layout, axes: str | None, channel: Channel | None) -> Array:
    """Return the channel of ``image`` that the labels lie on, with its axes as theirs."""
    extra_axes = np.ndim(image) - len(layout.shape)
    if not axes or len(axes) != np.ndim(image):
        axes = image.axes if isinstance(image, Image) else None
        if not extra_axes:
            axes = layout.axes
        elif extra_axes == 1 and not axes:
            channels_last = tuple(np.shape(image)[:-1]) == layout.shape
            axes = layout.axes + "C" if channels_last else "C" + layout.axes
    one = single_channel(image, axes, channel=channel)
    order = str(one.axes)
    data = reordered(one.data, order, layout.axes) if set(order) == set(layout.axes) else one.data
    if tuple(data.shape) != layout.shape:
        raise InputError(
            f"The image is {format_shape(np.shape(image))} but the reference is "
            f"{format_shape(layout.shape)}; they must cover the same pixels."
        )
    return data


def planes_to_score(table: OverlapTable) -> list[int] | None:
    """Return the planes of a volume that was drawn plane by plane; ``None`` for any other table.

    Either the planes are marked complete, or the drawing shows it: cells drawn in 3D fill runs
    of neighbouring planes, whereas here one stands alone and no three are in a row.
    """
    if len(table.box) != 3 or table.box[0].stop == 1:
        return None
    drawn, marked = table.drawn_planes(), set[int]()
    for planes, *area in () if isinstance(table.complete, bool) else table.complete:
        if planes.stop - planes.start == 1 or tuple(area) == table.box[1:]:
            marked.update(range(planes.start, planes.stop))
    neighbours = {(plane - 1 in drawn) + (plane + 1 in drawn) for plane in drawn}
    only_marked = drawn <= marked and 0 < len(marked) < table.box[0].stop
    return (
        sorted(drawn | marked) if only_marked or (0 in neighbours and 2 not in neighbours) else None
    )


def _label_axes(given: str | None, own: list[str | None], shape: tuple[int, ...]) -> str:
    """Choose the labels' axes. Those of an image may name a channel, which labels lack."""
    for axes in [given] if given else filter(None, own):
        letters = axes.upper().replace("S", "").replace("C", "")
        if len(letters) == len(shape):
            return check_axes(letters, shape)
    if given:
        check_axes(given, shape)
        raise InputError(f"Axes {given!r} name a channel, but a mask holds one id per pixel.")
    if len(shape) not in _BARE_AXES:
        raise InputError(f"The mask has {len(shape)} axes; at most four (TZYX) can be scored.")
    return _BARE_AXES[len(shape)]
