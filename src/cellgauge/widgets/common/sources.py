"""What a layer's file says of it that napari's own reader dropped."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from napari.layers import Layer

from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.io.images import read_header
from cellgauge.io.labels import saved_facts

#: The ``layer.metadata`` key of a layer's file.
FILE_KEY = "cellgauge file"


def source_file(layer: Layer) -> str | None:
    """Return the file that a layer, or the layer that it was made from, was read from."""
    source = layer.source
    parent = source.parent() if source.parent else None
    return source.path or (parent and parent.source.path) or layer.metadata.get(FILE_KEY)


def remember_source(layer: Layer) -> None:
    """Note a layer's file in its metadata, which Split Stack and projections pass on."""
    if layer.source.path:
        layer.metadata[FILE_KEY] = layer.source.path


def file_header(layer: Layer) -> Image:
    """Return the axes, pixel size and channel names of a layer's file, with no pixels."""
    return _read(source_file(layer), layer.unique_id)[0]


def file_facts(layer: Layer, shape: tuple[int, ...]) -> dict[str, Any]:
    """Return the facts of a reference that a layer's file holds, if it has this shape."""
    facts = _read(source_file(layer), layer.unique_id)[1]
    return dict(facts.fields) if facts and tuple(facts.shape) == shape else {}


@lru_cache(maxsize=256)
def _read(path: str | None, layer_id: object) -> tuple[Image, Any]:
    """Keyed by the layer too, so that a file that is opened again is read again."""
    try:
        return (read_header(Path(path)), saved_facts(path)) if path else (Image(None), None)
    except InputError:  # Another plugin's format.
        return Image(None), None
