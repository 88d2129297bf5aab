"""Label images as other programs save them: ids, palettes, colours or two values."""

import math

import numpy as np
import scipy

from cellgauge.core.arrays import Array, BoolArray, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import WHITES, Reference, as_ids, roomy_dtype
from cellgauge.imaging.components import label
from cellgauge.io.class_maps import background_class, label_patches, soft_foreground, values_repeat
from cellgauge.io.formats.raw_image import RawImage, named_axes
from cellgauge.io.reference_metadata import ReferenceMetadata

BINARY_NOTE = "It was read as a binary mask, so cells that touch are one object."


def labels_from_image(stored: RawImage, axes: str | None = None) -> Reference:
    """Take a file's pixels as labels. ``axes`` names those of a stack that does not say."""
    if stored.is_lossy:
        raise InputError("Its JPEG compression has changed the ids; save labels as TIFF or PNG.")
    if stored.metadata:
        metadata = ReferenceMetadata.parse(stored.metadata)
        # Another program may have cropped the pixels and kept our tag.
        if math.prod(metadata.shape) == stored.data.size:
            return metadata.attach(widen(as_ids(stored.data, "It")))
    values, letters, is_coloured = _values(stored)
    axes = named_axes(letters) or (axes if axes and len(axes) == values.ndim else None)
    ids, binary, notes = _cells(widen(as_ids(values, "It")), axes, is_coloured)
    if doubt := _doubt(ids, binary):
        notes += (doubt,)
    has_depth = "Z" in axes if axes else ids.ndim > 2
    spacing = stored.spacing and stored.spacing[-3 if has_depth else -2 :]
    return Reference(ids, True, {}, binary, axes, spacing, stored.unit, notes)


def widen(ids: IntArray) -> IntArray:
    """Return ids in a type with room for many more, so that editing never wraps them."""
    dtype = np.int32 if ids.dtype.itemsize <= 2 else roomy_dtype(int(ids.max()))
    return ids.astype(dtype, copy=isinstance(ids, np.memmap))


def label_binary(mask: BoolArray, axes: str | None) -> IntArray:
    """Label the 4-connected objects of a mask, frame by frame in a time series."""
    if mask.ndim == 2:
        return label(mask)
    neighbours = scipy.ndimage.generate_binary_structure(mask.ndim, 1)
    if axes and "T" in axes:
        np.moveaxis(neighbours, axes.index("T"), 0)[::2] = False
    return scipy.ndimage.label(mask, neighbours)[0]


def _cells(
    values: IntArray, axes: str | None, is_coloured: bool
) -> tuple[IntArray, bool, tuple[str, ...]]:
    """Return an id per cell, whether they come from a binary mask, and how they were found."""
    notes: tuple[str, ...] = ()
    if background := background_class(values):
        values = np.where(values == background, 0, values)
        notes = (f"It has no 0, so it was read as a class map with {background} as background.",)
    largest = int(values.max())
    if largest and np.count_nonzero(values) == np.count_nonzero(values == largest):
        objects = label_binary(values > 0, axes)
        if objects.max() > 1 or largest in WHITES:
            return objects, True, (*notes, BINARY_NOTE)
    elif not is_coloured and (foreground := soft_foreground(values, largest)) is not None:
        note = "Its edges are soft, so pixels over half its brightness were taken as cells."
        return label_binary(foreground, axes), True, (*notes, note, BINARY_NOTE)
    elif values_repeat(values, may_be_many=is_coloured):
        kind = "colour" if is_coloured else "value"
        note = f"Its {kind}s repeat, so each patch of one {kind} was read as one cell."
        return label_patches(values, axes), False, (*notes, note)
    return values, False, notes + ("Each colour was read as one cell.",) * is_coloured


def _values(stored: RawImage) -> tuple[Array, str, bool]:
    """Return one value per pixel, its axes, and whether the values stand for colours."""
    data, axes = np.asanyarray(stored.data), stored.axes
    if stored.palette is not None and _is_reordered(data, stored.palette):
        data, axes = stored.palette.astype(np.uint8)[data], axes + "S"
    if "S" not in axes:
        # A few planes saved with no names pass for channels, but labels have none.
        return data, axes.replace("C", "Q"), False
    colours, axes = np.moveaxis(data, axes.index("S"), 0), axes.replace("S", "")
    if stored.has_alpha:
        colours, is_opaque = colours[:-1], colours[-1] > 0
        if not is_opaque.all() and not colours[:, is_opaque].any():  # Painted in black.
            return is_opaque, axes, False
        colours = colours * is_opaque
    if (colours == colours[0]).all():
        return colours[0], axes, False
    return _number_colours(as_ids(colours, "It")), axes, True


def _is_reordered(indices: Array, palette: Array) -> bool:
    """Tell whether a PNG optimiser moved the black background away from index 0."""
    commonest = int(np.bincount(indices.ravel()).argmax())
    # Fiji's inverted table has black at 255, where it is foreground.
    return commonest not in (0, 255) and palette[0].any() and not palette[commonest].any()


def _number_colours(colours: IntArray) -> IntArray:
    codes = np.ravel_multi_index(tuple(colours), (int(colours.max()) + 1,) * len(colours))
    present, counts = np.unique(codes, return_counts=True)
    is_white = (colours == colours.max()).all(axis=0)
    if present[0] != 0 or 2 * is_white.sum() > codes.size:
        background = present[counts.argmax()]
    else:
        background = 0
    cells = present[present != background]
    return np.where(codes == background, 0, np.searchsorted(cells, codes) + 1).astype(np.int32)


def _doubt(ids: IntArray, binary: bool) -> str | None:
    """Say so if the file looks like something other than cells on a background of 0."""
    plane = ids.reshape(-1, *ids.shape[-2:])[math.prod(ids.shape[:-2]) // 2]
    if min(plane.shape) < 32:
        return None
    if binary:
        border = np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
        if np.mean(border > 0) > 0.75 and not plane.all():
            return "Its foreground surrounds the image; invert it if the cells are 0."
    elif np.mean(plane[::8, 1:] != plane[::8, :-1]) > 0.4 and np.mean(plane[::8] > 0) > 0.6:
        return "Its values change from pixel to pixel, as in an image rather than labels."
    return None
