"""Labels through napari's own open, drop and save."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
from napari.layers import Labels, Layer
from napari.utils.notifications import show_info

from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.io.geojson import is_geojson, zipped_geojson
from cellgauge.io.labels import read_labels, write_labels
from cellgauge.io.rois import holds_rois
from cellgauge.widgets.common.layers import (
    OPACITY,
    REFERENCE_KEY,
    LayerData,
    image_layers,
    image_of,
    labels_layers,
    placement,
    reference_facts,
    reference_of,
)
from cellgauge.widgets.common.preferred_writer import prefer_our_writer

Paths = str | list[str]

_GEOMETRY = ("metadata", "multiscale", "scale", "units", "axis_labels")


def labels_reader(path: Paths) -> Callable[[Paths], list[LayerData]] | None:
    """Offer to read the files that the manifest matched, but no ordinary zip or JSON file."""
    return _read_layers if all(map(_is_ours, _listed(path))) else None


def save_labels(path: str, data: Any, attributes: dict[str, Any]) -> list[str]:
    """Save a Labels layer with its origins, complete regions and pixel size."""
    layer = Labels(data, **{name: attributes[name] for name in _GEOMETRY if name in attributes})
    write_labels(path, reference_of(layer))
    return [path]


def _listed(path: Paths) -> list[Path]:
    return [Path(each) for each in (path if isinstance(path, list) else [path])]


def _is_ours(file: Path) -> bool:
    if file.suffix.lower() == ".json":
        return is_geojson(file)
    if file.suffix.lower() != ".zip":
        return file.is_file()
    try:
        with zipfile.ZipFile(file) as archive:
            return holds_rois(archive) or str(zipped_geojson(archive)).endswith(".geojson")
    except OSError, zipfile.BadZipFile:
        return "roi" in file.stem.lower()  # Reading will say that it is damaged.


def _read_layers(path: Paths) -> list[LayerData]:
    prefer_our_writer()
    layers = []
    for file in _listed(path):
        labels, target = _read_onto_a_layer(file)
        metadata = {REFERENCE_KEY: reference_facts(labels)}
        options = {"name": file.stem, "metadata": metadata, "opacity": OPACITY}
        if target is not None:
            options |= placement(target, labels.ndim)
        if labels.notes:
            show_info(f"{file.name}: {' '.join(labels.notes)}")
        layers.append((labels.data, options, "labels"))
    return layers


def _read_onto_a_layer(file: Path) -> tuple[Reference, Layer | None]:
    """Fit the labels to the selected layer or the topmost image; outlines have no size."""
    if viewer := napari.current_viewer():
        candidates = [*image_layers(viewer), *labels_layers(viewer)]
        candidates.sort(key=lambda layer: layer not in viewer.layers.selection)
        tried = set()
        for layer in candidates:
            image = image_of(layer)
            if image.shape not in tried:
                tried.add(image.shape)
                try:
                    return read_labels(file, image.shape, axes=image.axes), layer
                except InputError:
                    continue
    return read_labels(file), None
