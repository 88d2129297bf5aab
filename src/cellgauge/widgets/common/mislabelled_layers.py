"""Label files that napari opened as pictures, as it does with most 8- and 16-bit masks."""

import math
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Layer

_SAMPLED_ROWS = 512
#: Inside a cell of six pixels or more, at least this share of pixels repeat their neighbour.
_FLAT = 0.75
_VERDICTS: WeakKeyDictionary[Layer, bool] = WeakKeyDictionary()


def looks_like_labels(layer: Layer) -> bool:
    """Tell whether an Image layer from a file holds flat patches on a background of 0."""
    if layer not in _VERDICTS:
        path = layer.source.path
        is_read = path is not None and Path(path).is_file() and isinstance(layer.data, np.ndarray)
        _VERDICTS[layer] = is_read and _has_flat_patches(layer)
    return _VERDICTS[layer]


def keep_as_image(layer: Layer) -> None:
    """Take the user's word that a layer is an image."""
    _VERDICTS[layer] = False


def _has_flat_patches(layer: Layer) -> bool:
    data = layer.data[..., :3] if layer.rgb else layer.data[..., np.newaxis]
    count = math.prod(data.shape[:-2])
    sample = np.linspace(0, count - 1, min(count, _SAMPLED_ROWS), dtype=int)
    rows = data[np.unravel_index(sample, data.shape[:-2])]
    is_cell = rows[:, 1:].any(axis=-1)
    repeats = (rows[:, 1:] == rows[:, :-1]).all(axis=-1)
    return bool(0 < is_cell.mean() < 0.98 and repeats[is_cell].mean() >= _FLAT)
