"""Reading images and references from napari layers, and putting labels exactly on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import numpy as np
from napari import layers as napari_layers
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import ArrayValue, IntArray
from cellgauge.core.image import MAX_UNNAMED_CHANNELS, Image
from cellgauge.core.reference import Reference
from cellgauge.widgets.common.mislabelled_layers import looks_like_labels
from cellgauge.widgets.common.sources import file_facts

#: ``layer.metadata`` keys: a Reference's facts but for its pixels, and the recipe behind a mask.
REFERENCE_KEY = "cellgauge reference"
RECIPE_KEY = "cellgauge recipe"
#: Marks a layer that a dock shows for its own ends; such layers are never offered as choices.
OVERLAY_KEY = "cellgauge overlay"
#: The image must show through its labels, or nobody can judge them.
OPACITY = 0.4

LayerData = tuple[Any, dict[str, Any], str]

_AXIS_LETTERS = {
    **dict.fromkeys(("t", "time", "frame", "frames"), "T"),
    **dict.fromkeys(("z", "depth", "slice", "plane"), "Z"),
    **dict.fromkeys(("c", "ch", "channel", "channels"), "C"),
}


def image_layers(viewer: ViewerModel) -> list[Layer]:
    """List the user's Image layers, topmost first, but those that look like labels last."""
    return sorted(_users_layers(viewer, napari_layers.Image), key=looks_like_labels)


def labels_layers(viewer: ViewerModel) -> list[Labels]:
    """List the user's Labels layers, topmost first."""
    return _users_layers(viewer, Labels)


def full_data(layer: Layer) -> Any:
    """Return a layer's data at full resolution, still lazy if it was."""
    data = layer.data[0] if layer.multiscale else layer.data
    return data.data if isinstance(data, ArrayValue) else data


def plain_shape(layer: Layer) -> tuple[int, ...]:
    """Return a layer's shape at full resolution, without the colours of an RGB layer."""
    return tuple(full_data(layer).shape[: layer.ndim])


def plane_index(viewer: ViewerModel, layer: Layer) -> tuple[int, ...]:
    """Return the indices, on a layer's axes before the last two, of the plane in view."""
    position = np.rint(layer.world_to_data(viewer.dims.point))[:-2]
    sizes = full_data(layer).shape[: len(position)]
    return tuple(int(np.clip(at, 0, size - 1)) for at, size in zip(position, sizes, strict=True))


def plane_in_view(viewer: ViewerModel, layer: Layer) -> Any:
    """Return the plane in view, still lazy if it was. An RGB plane keeps its last axis."""
    index = plane_index(viewer, layer)
    return full_data(layer)[index] if index else full_data(layer)


def leading_axes(layer: Layer, guess_channels: bool = True) -> str:
    """Name the axes before a layer's last two with T, Z or C, and ``?`` where nothing says.

    With ``guess_channels``, an image's last short axis that has no name holds its channels.
    """
    stated = _stated_geometry(layer).axes or stated_facts(layer).get("axes")
    count = layer.ndim - 2
    if stated and stated[count : count + 2] == "YX":
        return str(stated[:count])
    letters = "".join(_AXIS_LETTERS.get(str(name).lower(), "?") for name in layer.axis_labels[:-2])
    if isinstance(layer, Labels) or layer.rgb or "C" in letters or not guess_channels:
        return letters
    sizes = full_data(layer).shape
    short = [
        i for i, axis in enumerate(letters) if axis == "?" and sizes[i] <= MAX_UNNAMED_CHANNELS
    ]
    return letters[: short[-1]] + "C" + letters[short[-1] + 1 :] if short else letters


def image_of(layer: Layer) -> Image:
    """Return a layer's data with its geometry. ``axes`` is None unless the layer names them all."""
    axes = leading_axes(layer) + ("YXC" if getattr(layer, "rgb", False) else "YX")
    stated = _stated_geometry(layer)
    spacing, unit = _pixel_size(layer, axes)
    return Image(
        full_data(layer),
        None if "?" in axes else axes,
        spacing or stated.spacing,
        unit if spacing else stated.unit,
        stated.channel_names,
    )


def reference_of(layer: Labels) -> Reference:
    """Return a Labels layer's live array, not a copy, with the facts that the layer carries."""
    facts = dict(stated_facts(layer))
    geometry = image_of(layer)
    facts["axes"] = geometry.axes
    if geometry.spacing:
        facts.update(spacing=geometry.spacing, unit=geometry.unit)
    return Reference(geometry.data, **facts)


def stated_facts(layer: Layer) -> dict[str, Any]:
    """Return the facts of a reference that a layer, its data or its file states."""
    if REFERENCE_KEY in layer.metadata:
        return dict(layer.metadata[REFERENCE_KEY])
    if isinstance(layer.data, Reference):
        return reference_facts(layer.data)
    return file_facts(layer, full_data(layer).shape)[1]


def reference_facts(reference: Reference) -> dict[str, Any]:
    """Return what a layer keeps under ``REFERENCE_KEY`` to carry a reference."""
    return {f.name: getattr(reference, f.name) for f in fields(reference) if f.name != "data"}


def update_reference(layer: Labels, **facts: Any) -> None:
    """Change facts of a layer's reference, such as ``complete``, and tell whoever watches it."""
    known = reference_facts(reference_of(layer))
    layer.metadata = {**layer.metadata, REFERENCE_KEY: {**known, **facts}}


def add_labels_on(
    viewer: ViewerModel,
    target: Layer | None,
    labels: IntArray | Reference,
    name: str,
    **options: Any,
) -> Labels:
    """Add a Labels layer that sits exactly on the last axes of another layer, if there is one."""
    if isinstance(labels, Reference):
        metadata = {REFERENCE_KEY: reference_facts(labels), **options.pop("metadata", {})}
        labels, options = labels.data, {**options, "metadata": metadata}
    where = {} if target is None else placement(target, labels.ndim)
    return viewer.add_labels(labels, name=name, **{"opacity": OPACITY, **where, **options})


def remove_layer(viewer: ViewerModel, layer: Layer) -> None:
    """Take a layer out of the viewer."""
    make_canvas_current(viewer)
    viewer.layers.remove(layer)


@contextmanager
def keeping_selection(viewer: ViewerModel) -> Iterator[None]:
    """Keep the user's layer selected, so that Ctrl+Z still reaches it, as overlays come and go."""
    selected = list(viewer.layers.selection)
    yield
    if kept := [layer for layer in selected if layer in viewer.layers]:
        viewer.layers.selection = kept


def make_canvas_current(viewer: ViewerModel) -> None:
    """Guard against a crash in napari, which frees GPU objects in whatever context is current.

    After another widget has painted, that is Qt's own, and the next draw can end the process.
    """
    if window := getattr(viewer, "window", None):
        window._qt_viewer.canvas.native.makeCurrent()


def placement(layer: Layer, ndim: int) -> dict[str, Any]:
    """Return the arguments that put a new layer on the last ``ndim`` axes of this one."""
    kept = np.arange(layer.ndim)[-ndim:]
    shear = np.eye(layer.ndim)
    if np.ndim(layer.shear) == 1:
        shear[np.triu_indices(layer.ndim, 1)] = layer.shear
    else:
        shear = np.asarray(layer.shear)
    return {
        "scale": layer.scale[-ndim:],
        "translate": layer.translate[-ndim:],
        "rotate": np.asarray(layer.rotate)[np.ix_(kept, kept)],
        "shear": shear[np.ix_(kept, kept)],
        "affine": layer.affine.set_slice(list(kept)).affine_matrix,
        "units": layer.units[-ndim:],
        "axis_labels": layer.axis_labels[-ndim:],
    }


def _stated_geometry(layer: Layer) -> Image:
    if isinstance(layer.data, Image):
        return layer.data
    return file_facts(layer, full_data(layer).shape)[0]


def _users_layers(viewer: ViewerModel, kind: type[Layer]) -> list[Layer]:
    return [
        layer
        for layer in reversed(viewer.layers)
        if isinstance(layer, kind) and not layer.metadata.get(OVERLAY_KEY)
    ]


def _pixel_size(layer: Layer, axes: str) -> tuple[tuple[float, ...] | None, str | None]:
    depth = axes.find("Z") if "Z" in axes else axes.rfind("?")
    spatial = ([depth] if depth >= 0 else []) + [-2, -1]
    spacing = tuple(abs(float(layer.scale[axis])) for axis in spatial)
    unit = None if str(layer.units[-1]) == "pixel" else f"{layer.units[-1]:~P}"
    return (spacing, unit) if unit or set(spacing) != {1.0} else (None, None)
