"""Reading and writing labels in the formats that labs use."""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.arrays import format_shape
from cellgauge.core.atomic import PathLike, atomic_path
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image, Spacing, check_axes, check_spacing
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.core.reference import Reference, as_ids
from cellgauge.io.entries import file_entry
from cellgauge.io.geojson import read_geojson, write_geojson, zipped_geojson
from cellgauge.io.label_images import label_binary, labels_from_image
from cellgauge.io.outlines import Drawing, fill_outlines
from cellgauge.io.png import write_png
from cellgauge.io.reference_metadata import ReferenceMetadata
from cellgauge.io.rois import holds_rois, read_rois, write_roi, write_roi_set
from cellgauge.io.tiff import write_tiff
from cellgauge.io.unreadable import reading


def _read_archive(file: Path) -> Drawing:
    with zipfile.ZipFile(file) as archive:
        is_from_qupath = zipped_geojson(archive) and not holds_rois(archive)
    return read_geojson(file) if is_from_qupath else read_rois(file)


OUTLINE_READERS = {
    ".zip": _read_archive,
    ".roi": read_rois,
    **dict.fromkeys((".geojson", ".json", ".gz"), read_geojson),
}
WRITERS: dict[str, Callable[[Path, Reference], None]] = {
    ".tif": write_tiff,
    ".tiff": write_tiff,
    ".png": write_png,
    ".zip": write_roi_set,
    ".roi": write_roi,
    ".geojson": write_geojson,
}


def read_labels(
    path: PathLike,
    shape: Sequence[int] | None = None,
    *,
    axes: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Reference:
    """Read a label TIFF or PNG, an ImageJ ``.roi`` or ``RoiSet.zip``, or QuPath GeoJSON.

    GeoJSON may also be saved as ``.json``, ``.geojson.gz`` or ``.zip``.

    Parameters
    ----------
    path
        The file.
    shape
        The shape of the image that the labels belong to; it may include channels. Outlines are
        painted at this size, and labels of another size are refused.
    axes
        That image's axes, such as ``"ZCYX"``, where its shape leaves them in doubt.
    progress, cancel
        As in :func:`cellgauge.segment`.

    Returns
    -------
    Reference
        Ids of at least 32 bits, which work as an array. Its ``notes`` say what was skipped or
        interpreted. Where outlines overlap, the smaller one keeps the pixels.
    """
    size = None if shape is None else tuple(map(int, shape))
    if size is not None and not 2 <= len(size) <= 5:
        raise InputError(f"shape needs from two to five sizes, not {shape!r}.")
    if size and axes:
        axes = check_axes(axes, size)
    with monitored(progress, cancel), reading(path) as file:
        if read_outlines := OUTLINE_READERS.get(file.suffix.lower()):
            labels = fill_outlines(read_outlines(file), size, axes)
        else:
            labels = labels_from_image(
                file_entry(file).raw(), axes and axes.upper().replace("C", "")
            )
        if size and not _fits(labels.shape, size):
            raise InputError(
                f"Its labels are {format_shape(labels.shape)}, "
                f"but the image is {format_shape(size)}."
            )
    return labels


def saved_facts(path: PathLike) -> ReferenceMetadata | None:
    """Return the metadata in a label TIFF or PNG, for pixels that another reader has loaded."""
    with reading(path) as file:
        text = file_entry(file).raw().metadata
        return ReferenceMetadata.parse(text) if text else None


def write_labels(
    path: PathLike,
    labels: Any,
    *,
    axes: str | None = None,
    spacing: Spacing | None = None,
    unit: str | None = None,
    nuclei: Any = None,
    measurements: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> None:
    """Write labels atomically, so that :func:`read_labels` gives the same pixels and ids.

    Parameters
    ----------
    path
        Its suffix picks the format: ``.tif``, ``.png``, ``.zip`` or ``.roi`` (ImageJ), or
        ``.geojson`` (QuPath). An existing file is replaced.
    labels
        Whole numbers, or a :class:`Reference`, whose origins, complete regions and geometry are
        saved too. A boolean mask is saved as its separate objects.
    axes, spacing, unit
        The geometry to save, in place of any that ``labels`` has.
    nuclei, measurements
        For GeoJSON only: nuclear labels with their cells' ids, and a table as
        :func:`cellgauge.measure` returns it. QuPath then opens cells with both.
    progress, cancel
        As in :func:`cellgauge.segment`.

    Raises
    ------
    InputError
        If the format cannot hold these labels. Nothing is written then.
    """
    write = WRITERS.get(Path(path).suffix.lower())
    if write is None:
        raise InputError(
            f"Cannot save labels as {Path(path).name}; end the name in one of {', '.join(WRITERS)}."
        )
    reference = _with_geometry(labels, axes, spacing, unit)
    if nuclei is not None or measurements is not None:
        if write is not write_geojson:
            raise InputError(
                "Only GeoJSON holds nuclei and measurements; end the name in .geojson."
            )
        if nuclei is not None and (nuclei := as_ids(nuclei, "nuclei")).shape != reference.shape:
            raise InputError("The nuclei and the cells must have the same shape.")
        write = partial(write_geojson, nuclei=nuclei, measurements=measurements)
    with monitored(progress, cancel), atomic_path(path) as draft:
        write(draft, reference)


def _with_geometry(
    labels: Any, axes: str | None, spacing: Spacing | None, unit: str | None
) -> Reference:
    if isinstance(labels, Image):
        labels = Reference(labels.data, axes=labels.axes, spacing=labels.spacing, unit=labels.unit)
    elif not isinstance(labels, Reference):
        labels = Reference(labels)
    data = np.asarray(labels.data)
    ids = as_ids(data, "The array to save")
    axes = check_axes(axes, ids.shape) if axes else labels.axes
    if spacing is not None:
        labels = replace(labels, spacing=check_spacing(spacing, axes or "TZYX"[-ids.ndim :]))
    if data.dtype == bool:
        ids, labels = label_binary(data, axes), replace(labels, binary=True)
    return replace(labels, data=ids, axes=axes, unit=unit or labels.unit)


def _fits(labels: tuple[int, ...], image: tuple[int, ...]) -> bool:
    """Tell whether the shapes are equal, once one axis of channels is set aside."""
    shapes = [image, *(image[:axis] + image[axis + 1 :] for axis in range(len(image)))]
    return labels in shapes
