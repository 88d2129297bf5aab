"""Microscope files and plate folders through napari's own open and drop."""

from collections.abc import Callable
from pathlib import Path

import napari
from napari.utils.notifications import show_info

from cellgauge.core.errors import InputError
from cellgauge.io.sources import list_images
from cellgauge.widgets.common.channel_layers import channel_layers
from cellgauge.widgets.common.layers import LayerData
from cellgauge.widgets.common.tabs import find_dock, show_dock

Paths = str | list[str]


def image_reader(path: Paths) -> Callable[[Paths], list[LayerData]] | None:
    """Offer to read the files that the manifest matched, and any folder."""
    paths = path if isinstance(path, list) else [path]
    return _read_first_image if all(Path(each).exists() for each in paths) else None


def _read_first_image(path: Paths) -> list[LayerData]:
    """Open the first image that can be read, and offer any others in the Images dock."""
    listing = list_images(path, channel_files="auto")
    errors = []
    for entry in listing.images:
        try:
            image = entry.read()
            layers = channel_layers(entry, image)
        except InputError as error:
            errors.append(error)
        else:
            break
    is_read = len(errors) < len(listing.images)
    viewer = napari.current_viewer()
    open_dock = show_dock if len(listing.images) > 1 or errors else find_dock
    if viewer and (dock := open_dock(viewer, "Images")) is not None:
        dock.offer(path, listing, entry if is_read else None)
    if not is_read:
        raise errors[0]
    if notes := [*map(str, errors[:1]), *image.notes]:
        show_info(f"{entry.name}: {' '.join(notes)}")
    return layers
