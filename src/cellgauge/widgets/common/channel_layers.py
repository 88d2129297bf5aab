"""An image as napari layers: one per channel, with its scale."""

import re
from itertools import cycle
from typing import Any

import numpy as np

from cellgauge.core.geometry import MICROMETRE
from cellgauge.core.image import Image, channel_names, reordered
from cellgauge.io.entries import ImageEntry
from cellgauge.widgets.common.layers import CHANNEL_KEY, IMAGE_KEY, LayerData

#: The ``layer.metadata`` key of the :class:`ImageEntry` that a layer shows.
ENTRY_KEY = "cellgauge entry"

_USUAL_COLOURS = {
    "blue": "dapi|hoechst|405",
    "green": "gfp|fitc|488",
    "magenta": "rfp|tritc|cherry|cy3|555|561|568|594",
    "gray": r"\bbf\b|bright|phase|\bdic\b|trans|mono",
}
_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")
#: Of more channels than this, only the first is shown at the start.
_MAX_SHOWN = 6


def channel_layers(entry: ImageEntry, image: Image) -> list[LayerData]:
    """Return a layer for each channel. Lazy pixels stay lazy, and colour photographs whole."""
    name = entry.stem.rpartition("/")[2].removesuffix(".ome")
    letters = image.axes or "?" * (image.ndim - 2) + "YX"
    axes = "".join(axis for axis in "TZYX" if axis in letters) if image.axes else letters
    shared = {"multiscale": False, **_placement(image, axes)}
    metadata = {IMAGE_KEY: image, ENTRY_KEY: entry}
    is_rgb = letters == axes + "C" and image.channel_names == ("red", "green", "blue")
    if is_rgb or "C" not in letters:
        data = image.data if is_rgb or not image.axes else reordered(image.data, letters, axes)
        options = {"name": name, "rgb": is_rgb, "metadata": metadata}
        if not is_rgb:
            options["contrast_limits"] = _contrast_limits(data)
        return [(data, shared | options, "image")]
    names = channel_names(image)
    stack = reordered(image.data, letters, "C" + axes)
    layers = []
    for index, (channel, colour) in enumerate(zip(names, _colours(names), strict=True)):
        options = {
            "name": f"{name} {channel}",
            "rgb": False,
            "colormap": colour,
            "blending": "additive",
            "opacity": 0.4 if colour == "gray" else 1.0,  # Bright field would drown the dyes.
            "visible": index == 0 or len(names) <= _MAX_SHOWN,
            "contrast_limits": _contrast_limits(stack[index]),
            "metadata": metadata | {CHANNEL_KEY: index},
        }
        layers.append((stack[index], shared | options, "image"))
    return layers


def _placement(image: Image, axes: str) -> dict[str, Any]:
    placement: dict[str, Any] = {"axis_labels": tuple(axes.lower())} if image.axes else {}
    if not image.spacing:
        return placement
    # An unknown z step is shown as one pixel's width; the image itself still says unknown.
    sizes = dict(zip("ZYX", (image.z_step or image.spacing[-1], *image.spacing[-2:]), strict=True))
    placement["scale"] = [sizes.get(axis, 1) for axis in axes]
    if image.unit == MICROMETRE:
        placement["units"] = [MICROMETRE if axis in sizes else "pixel" for axis in axes]
    return placement


def _colours(names: tuple[str, ...]) -> list[str]:
    """Give known dyes their usual colours, and other channels the colours that are left."""
    usual: dict[int, str] = {}
    for colour, dyes in _USUAL_COLOURS.items():
        matching = (at for at, name in enumerate(names) if re.search(dyes, name, re.IGNORECASE))
        if (index := next((at for at in matching if at not in usual), None)) is not None:
            usual[index] = colour
    spare = cycle(colour for colour in _COLOURS if colour not in usual.values())
    return [usual.get(index) or next(spare) for index in range(len(names))]


def _contrast_limits(data: Any) -> tuple[float, float]:
    """Judge the range from one plane; napari would read several."""
    middle = tuple(0 if axis < data.ndim - 3 else n // 2 for axis, n in enumerate(data.shape[:-2]))
    step = 1 + max(data.shape[-2:]) // 1024
    sample = np.asarray(data[(*middle, slice(None, None, step), slice(None, None, step))], float)
    finite = sample[np.isfinite(sample)]
    low, high = np.percentile(finite, (0, 99.9)) if finite.size else (0, 1)
    return float(low), float(high if high > low else low + 1)
