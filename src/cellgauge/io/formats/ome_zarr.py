"""OME-Zarr images and plates, of any version, through zarr."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from cellgauge.core.arrays import Array
from cellgauge.core.lazy import LazyArray
from cellgauge.io.formats.raw_image import RawImage, StoredImage
from cellgauge.io.units import Length, pixel_size
from cellgauge.io.unreadable import one_line_errors

_LETTERS = {"time": "T", "channel": "C", **{letter.lower(): letter for letter in "TCZYX"}}


def open_images(path: Path) -> list[StoredImage]:
    """List an image, the fields of a plate or well, or the series that bioformats2raw wrote."""
    root = zarr.open(path, mode="r")
    return [
        StoredImage(name, (path / inner,), partial(_open, path, root, inner))
        for name, inner in _image_paths(root)
    ]


def _attributes(node: Any) -> dict[str, Any]:
    attributes = node.attrs.asdict()
    return dict(attributes.get("ome", attributes))  # They moved under "ome" in version 0.5.


def _image_paths(root: Any) -> Iterator[tuple[str, str]]:
    attributes = _attributes(root)
    if isinstance(root, zarr.Array) or "multiscales" in attributes:
        yield "", ""
    elif "plate" in attributes:
        for well in (str(each["path"]) for each in attributes["plate"]["wells"]):
            name = well.replace("/", "")
            try:
                fields = [field for field, _ in _image_paths(root[well])]
            except LookupError, ValueError:  # It fails when it is read, and the others go on.
                yield name, well
            else:
                yield from ((f"{name}_{field}", f"{well}/{field}") for field in fields)
    elif "well" in attributes:
        yield from ((str(each["path"]),) * 2 for each in attributes["well"]["images"])
    else:  # Series from bioformats2raw, a plate's row, or a well that does not list its fields.
        for name, group in sorted(root.groups(), key=lambda each: (len(each[0]), each[0])):
            if name not in ("labels", "tables"):
                for field, inner in _image_paths(group):
                    yield f"{name}_{field}".rstrip("_"), f"{name}/{inner}".rstrip("/")


def _open(path: Path, root: Any, inner: str) -> RawImage:
    node = root[inner] if inner else root
    attributes = _attributes(node)
    if isinstance(node, zarr.Array):
        array, scale = node, np.ones(node.ndim)
        unnamed = [*"q" * (node.ndim - 2), "y", "x"]
        stated: Any = getattr(node.metadata, "dimension_names", None) or unnamed
    else:
        pyramid = attributes["multiscales"][0]
        finest = pyramid["datasets"][0]
        array = node[str(finest["path"])]
        scale = _scale(pyramid, array.ndim) * _scale(finest, array.ndim)
        # Before version 0.3 every image had the same five axes.
        stated = pyramid.get("coordinateSystems", [pyramid])[0].get("axes", "tczyx"[-array.ndim :])
    axes = [axis if isinstance(axis, dict) else {"name": axis or "q"} for axis in stated]
    letters = [_letter(axis, str(at)) for at, axis in enumerate(axes)]
    lengths: dict[str, Length] = {
        letter: (size, axis.get("unit"))
        for letter, size, axis in zip(letters, scale, axes, strict=True)
    }

    def read(region: tuple[slice, ...]) -> Array:
        with one_line_errors(path):
            return np.asarray(array[region])

    raw = RawImage(
        LazyArray.of(read, array.shape, array.dtype),
        "".join(letters),
        *pixel_size(*(lengths.get(letter, (None, None)) for letter in "ZYX")),
        [each.get("label") for each in attributes.get("omero", {}).get("channels", ())],
        axis_names={str(at): axis["name"] for at, axis in enumerate(axes)},
    )
    for letter, size in zip(letters, array.shape, strict=True):
        if size == 1 and letter not in "YXQ":
            raw = raw.at(letter, 0)
    return raw


def _letter(axis: dict[str, Any], otherwise: str) -> str:
    name = axis["name"].lower()
    return (
        "Q" if name == "q" else _LETTERS.get(axis.get("type", "")) or _LETTERS.get(name, otherwise)
    )


def _scale(level: dict[str, Any], ndim: int) -> Array:
    scale = np.ones(ndim)
    for transform in level.get("coordinateTransformations") or ():
        for step in transform.get("transformations", [transform]):
            scale *= step.get("scale", 1)
    return scale
