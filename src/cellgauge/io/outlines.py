"""Outlines, the common form of ImageJ ROIs and GeoJSON, to and from labels."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from cellgauge.core.arrays import Array, IntArray, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import MAX_UNNAMED_CHANNELS
from cellgauge.core.limits import check_size
from cellgauge.core.progress import steps
from cellgauge.core.reference import Reference, roomy_dtype
from cellgauge.imaging.polygons import Polygon, fill_rings, trace_polygons
from cellgauge.io.reference_metadata import ReferenceMetadata

UNSIZED_NOTE = "It does not give the image's size, so the labels end at the last outline."

#: Far past any image, and small enough for exact arithmetic.
_MAX_COORDINATE = 1e9


@dataclass(frozen=True)
class Outline:
    """One cell on one plane. The numbers count from 0, and are ``None`` where unstated.

    ``position`` is the plane of a plain ImageJ stack, which could be time, depth or a channel.
    """

    polygons: list[Polygon]
    label: int | None = None
    frame: int | None = None
    depth: int | None = None
    position: int | None = None

    @property
    def rings(self) -> list[Array]:
        """Every outer ring and hole."""
        return [ring for polygon in self.polygons for ring in polygon]

    def plane(self, stack_axes: str) -> tuple[int, ...]:
        """Return the index along each of these axes, which are T or Z."""
        if len(stack_axes) == 1:  # Programs often call a series' one axis depth.
            return (self.frame or self.depth or self.position or 0,)
        return (self.frame or 0, self.depth or self.position or 0)[: len(stack_axes)]


@dataclass
class Drawing:
    """A file's outlines, with a count by kind (such as ``"line"``) of what was passed over."""

    outlines: list[Outline] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    metadata: ReferenceMetadata | None = None


def trace_outlines(labels: Reference) -> Iterator[Outline]:
    """Yield the outline of every cell on every plane."""
    stack_axes = _stack_axes(labels.axes, labels.ndim)
    for index in steps(list(np.ndindex(labels.shape[:-2]))):
        position = dict(zip(stack_axes, index, strict=True))
        for cell, polygons in trace_polygons(labels.data[index]).items():
            yield Outline(polygons, cell, position.get("T"), position.get("Z"))


def fill_outlines(drawing: Drawing, shape: tuple[int, ...] | None, axes: str | None) -> Reference:
    """Paint outlines as labels, for an image of this shape and these axes."""
    outlines, metadata = drawing.outlines, drawing.metadata
    notes = [f"Skipped {_counted(count, kind)}." for kind, count in drawing.skipped.items()]
    extent = _extent(outlines)
    if metadata:
        shape, axes = metadata.shape, metadata.axes
    elif shape is None:
        shape, axes = _fitting_geometry(outlines, extent)
        notes.append(UNSIZED_NOTE)
    else:
        shape, axes = _label_geometry(outlines, shape, axes)
    check_size(shape, "It")
    stack_axes = _stack_axes(axes, len(shape))
    planes = [each.plane(stack_axes) for each in outlines]
    data, painting_notes = _paint(outlines, planes, shape)
    notes += painting_notes
    if metadata:
        return metadata.attach(data, tuple(notes))
    if not stack_axes:
        return Reference(data, axes=axes, notes=tuple(notes))
    if "Z" in stack_axes:
        notes.append("Each outline is a cell of its own; outlines are not joined across planes.")
    whole_plane = tuple(slice(0, size) for size in shape[-2:])
    drawn = tuple((*(slice(i, i + 1) for i in at), *whole_plane) for at in sorted(set(planes)))
    return Reference(data, complete=drawn, axes=axes, notes=tuple(notes))


def _paint(
    outlines: Sequence[Outline], planes: Sequence[tuple[int, ...]], shape: tuple[int, ...]
) -> tuple[IntArray, list[str]]:
    """Give each pixel to the smallest outline over it, or the last of equal ones."""
    ids = _assign_ids(outlines, planes)
    data = np.zeros(shape, roomy_dtype(max(ids, default=0)))
    areas = [int(fill_rings(each.rings, shape[-2:])[2].sum()) for each in steps(outlines)]
    placed = overlapping = hidden = 0
    for number in sorted(range(len(outlines)), key=lambda i: (areas[i], -i)):
        plane = planes[number]
        if not areas[number] or not all(0 <= i < n for i, n in zip(plane, shape, strict=False)):
            continue
        top, left, inside = fill_rings(outlines[number].rings, shape[-2:])
        window = data[plane][top : top + inside.shape[0], left : left + inside.shape[1]]
        free = inside & (window == 0)
        window[free] = ids[number]
        kept = int(np.count_nonzero(free))
        placed += 1
        overlapping += 0 < kept < areas[number]
        hidden += kept == 0
    if outlines and not placed:
        raise InputError(f"None of its outlines lies on an image of {format_shape(shape)}.")
    counts = {
        "Skipped {} with no pixel on the image.": len(outlines) - placed,
        "Where outlines overlap the smaller keeps the pixels, which trimmed {}.": overlapping,
        "Skipped {} wholly covered by others.": hidden,
    }
    return data, [note.format(_counted(n, "outline")) for note, n in counts.items() if n]


def _assign_ids(outlines: Sequence[Outline], planes: Sequence[tuple[int, ...]]) -> list[int]:
    """Keep saved ids, and number the other outlines, and copies, in the file's order."""
    last = max((each.label or 0 for each in outlines), default=0)
    ids, taken = [], set()
    for outline, plane in zip(outlines, planes, strict=True):
        cell = outline.label
        if cell is None or cell < 1 or (cell, plane) in taken:
            cell = last = last + 1
        taken.add((cell, plane))
        ids.append(cell)
    return ids


def _extent(outlines: Sequence[Outline]) -> tuple[int, ...]:
    corners = np.concatenate([np.ones((1, 2)), *(ring for each in outlines for ring in each.rings)])
    if not (np.abs(corners) < _MAX_COORDINATE).all():
        raise InputError("It holds coordinates that are not positions in an image.")
    return tuple(map(math.ceil, corners.max(axis=0)))


def _fitting_geometry(
    outlines: Sequence[Outline], extent: tuple[int, ...]
) -> tuple[tuple[int, ...], str]:
    """Return the smallest shape that holds the outlines, with its axes."""
    lengths = np.max([(0, 0), *(each.plane("TZ") for each in outlines)], axis=0) + 1
    used = {axis: int(n) for axis, n in zip("TZ", lengths, strict=True) if n > 1}
    return (*used.values(), *extent), "".join(used) + "YX"


def _label_geometry(
    outlines: Sequence[Outline], shape: tuple[int, ...], axes: str | None
) -> tuple[tuple[int, ...], str]:
    """Return the shape and axes of labels for an image that may have channels."""
    sizes = dict(zip(axes or _guess_axes(outlines, shape), shape, strict=True))
    kept = "".join(axis for axis in "TZYX" if axis in sizes)
    planes = {
        (o.frame or 0, o.depth or 0, ("C" not in sizes and o.position) or 0) for o in outlines
    }
    if len(kept) == 2 and len(planes) > 1:
        raise InputError("Its outlines lie on several planes, but the image has only one.")
    return tuple(sizes[axis] for axis in kept), kept


def _guess_axes(outlines: Sequence[Outline], shape: tuple[int, ...]) -> str:
    """Name an image's axes from the planes on which it was outlined."""
    used = "T" * any(o.frame for o in outlines) + "Z" * any(o.depth for o in outlines)
    if len(shape) > 2 and shape[-1] <= MAX_UNNAMED_CHANNELS:
        return _guess_axes(outlines, shape[:-1]).replace("C", "Z") + "C"
    if len(shape) == 3:
        is_placed = any(each.position is not None for each in outlines)
        return (used[:1] or ("Z" if is_placed and shape[0] > MAX_UNNAMED_CHANNELS else "C")) + "YX"
    if len(shape) == 4:
        has_channels = len(used) < 2 and shape[1] <= MAX_UNNAMED_CHANNELS
        return f"{used or 'Z'}CYX" if has_channels else "TZYX"
    return "TZCYX"[-len(shape) :]


def _stack_axes(axes: str | None, ndim: int) -> str:
    """Return the letters before Y and X."""
    letters = axes or "TZYX"[-ndim:]
    if len(letters) != ndim or letters not in ("YX", "ZYX", "TYX", "TZYX"):
        raise InputError("Outlines need labels whose axes are ordered as TZYX; save as TIFF.")
    return letters[:-2]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
