"""Where a reference comes from and goes to: new, copied, opened, recovered and saved."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin, Reference, as_ids
from cellgauge.editing.recovery import fingerprint
from cellgauge.io.labels import write_labels
from cellgauge.study.experiment import result_mask, save_correction
from cellgauge.widgets.common.channel_layers import ENTRY_KEY
from cellgauge.widgets.common.layers import leading_axes
from cellgauge.widgets.common.scope import select
from cellgauge.widgets.common.slicing import IN_VIEW
from cellgauge.widgets.common.sources import FILE_KEY
from cellgauge.widgets.reference.edited_layer import SaveState, number_binary

LABEL_IMAGES = (".tif", ".tiff", ".png")


def empty_reference(viewer: ViewerModel, image: Layer) -> Reference:
    """Return a partial reference with no cells, of the shape that masks of this image have."""
    letters = leading_axes(image)
    shape = select(viewer, image, IN_VIEW * len(letters), None).shape
    axes = (letters + "YX")[-len(shape) :]
    return Reference(np.zeros(shape, np.int32), False, axes=None if {*axes} & {*"?C"} else axes)


def copied_reference(mask: Reference, name: str) -> Reference:
    """Return a complete reference of a mask's cells, each of which remembers where it is from."""
    ids = as_ids(mask.data)
    numbered = number_binary(replace(mask, data=ids))
    ids = (
        numbered
        if numbered is not None
        else ids.astype(np.int32 if ids.max() < 2**30 else np.int64)
    )
    cells = np.unique(ids[ids > 0]).tolist()
    return replace(mask, data=ids, origins=dict.fromkeys(cells, Origin("copied", name)), notes=())


def label_image_behind(layer: Layer) -> Path | None:
    """Return the TIFF or PNG that a Labels layer was opened from, which Save then offers."""
    file = Path(layer.source.path or layer.metadata.get(FILE_KEY, "")).absolute()
    return file if file.suffix.lower() in LABEL_IMAGES else None


def remember_file(state: SaveState, path: Path) -> None:
    """Let Save write to this file without asking."""
    state.file, state.file_time = path.absolute(), path.stat().st_mtime_ns


def own_file(state: SaveState) -> Path | None:
    """Return the file that Save may replace: the one it knows, if nobody has changed it since."""
    file = state.file
    return file if file and file.exists() and file.stat().st_mtime_ns == state.file_time else None


def save(reference: Reference, path: Path, images: list[Layer]) -> object:
    """Write a reference, and return the fingerprint of what was written."""
    sources = [Path(layer.source.path) for layer in images if layer.source.path]
    if any(path.resolve() == source.resolve() for source in sources):
        raise InputError(f"{path.name} is the image itself; choose another name.")
    snapshot = replace(reference, data=np.array(reference.data))
    (save_correction if result_mask(path) else write_labels)(path, snapshot)
    return fingerprint(snapshot)


def suggested_name(image: Layer | None, state: SaveState) -> str:
    """Name the file so that the commands pair it with its image."""
    if state.file:
        return str(state.file)
    if image is None:
        return "reference_labels.tif"
    if entry := image.metadata.get(ENTRY_KEY):  # One position of a file has a name of its own.
        return str(entry.path.absolute().parent / f"{Path(entry.stem).name}_labels.tif")
    source = (
        Path(image.source.path).absolute() if image.source.path else Path(Path(image.name).name)
    )
    return str(source.parent / f"{source.stem}_labels.tif")
