"""What a layer's file says of it that napari's own reader dropped."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from napari.layers import Layer

from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.io.images import read_header
from cellgauge.io.labels import saved_facts


def file_facts(layer: Layer, shape: tuple[int, ...]) -> tuple[Image, dict[str, Any]]:
    """Return the header and the saved reference facts of a layer's file, if it has this shape."""
    source = layer.source
    parent = source.parent() if source.parent else None
    path = source.path or (parent.source.path if parent is not None else None)
    # Keyed by the layer too, so that a file that is opened again is read again.
    return _read(path, shape, layer.unique_id) if path else (Image(None), {})


@lru_cache(maxsize=256)
def _read(path: str, shape: tuple[int, ...], layer_id: object) -> tuple[Image, dict[str, Any]]:
    try:
        header, facts = read_header(Path(path)), saved_facts(path)
    except InputError:  # Another plugin's format.
        return Image(None), {}
    if header.shape != shape:
        return Image(None), {}
    return header, dict(facts.fields) if facts and tuple(facts.shape) == shape else {}
