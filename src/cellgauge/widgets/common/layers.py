"""Reading images and references from napari layers, and putting labels exactly on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import numpy as np
from napari import layers as napari_layers
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import ArrayValue, FloatArray, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.image import MAX_UNNAMED_CHANNELS, Image
from cellgauge.core.reference import Reference
from cellgauge.widgets.common.mislabelled_layers import looks_like_labels
from cellgauge.widgets.common.sources import file_facts, file_header

# The keys of ``layer.metadata``.
#: On an Image layer: the whole image that it shows, and which channel of that.
IMAGE_KEY, CHANNEL_KEY = "cellgauge image", "cellgauge channel"
#: The pixel size along Z, Y and X, once the user has given the z step.
SPACING_KEY = "cellgauge spacing"
#: A Reference's facts but for its pixels.
REFERENCE_KEY = "cellgauge reference"
#: On a Labels layer: the ``unique_id`` of the Image layer that it was made on.
PARENT_KEY = "cellgauge parent"
#: On a mask: its recipe, and the name of its nuclei's layer.
RECIPE_KEY, NUCLEI_KEY = "cellgauge recipe", "cellgauge nuclei"
#: On a learned mask: its labels from before any learning.
BEFORE_KEY = "cellgauge before"
#: On a mask that another dock keeps saved: a function of no arguments that saves it now.
SAVE_KEY = "cellgauge save"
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


def parent_image(viewer: ViewerModel, labels: Layer) -> Layer | None:
    """Return the Image layer that a Labels layer was made on, if it is known and still there."""
    parent = labels.metadata.get(PARENT_KEY)
    return next((layer for layer in viewer.layers if layer.unique_id == parent), None)


def is_learned(mask: Layer) -> bool:
    """Tell whether a mask came from a recipe that has learnt from somebody's cells."""
    recipe = mask.metadata.get(RECIPE_KEY)
    return recipe is not None and (recipe.model, recipe.cell_model) != (None, None)


def full_data(layer: Layer) -> Any:
    """Return a layer's data at full resolution, still lazy if it was."""
    data = layer.data[0] if layer.multiscale else layer.data
    return data.data if isinstance(data, ArrayValue) else data


def plain_shape(layer: Layer) -> tuple[int, ...]:
    """Return a layer's shape at full resolution, without the colours of an RGB layer."""
    return tuple(full_data(layer).shape[: layer.ndim])


def world_to_data(viewer: ViewerModel, layer: Layer, position: Any) -> FloatArray:
    """Turn a position in the viewer into a layer's coordinates, whatever units each is in."""
    own = np.r_[np.zeros(layer.ndim), position][-layer.ndim :]
    return layer.world_to_data(own * _unit_factors(viewer, layer))


def data_to_world(viewer: ViewerModel, layer: Layer, point: Any) -> FloatArray:
    """Turn a point of a layer into a position on the viewer's last axes."""
    return np.divide(layer.data_to_world(point), _unit_factors(viewer, layer))


def point_in_view(viewer: ViewerModel, layer: Layer) -> tuple[int, ...]:
    """Return the index on each of a layer's axes at which the sliders are."""
    position = np.rint(world_to_data(viewer, layer, viewer.dims.point))
    return tuple(np.clip(position, 0, np.subtract(plain_shape(layer), 1)).astype(int).tolist())


def plane_index(viewer: ViewerModel, layer: Layer) -> tuple[int, ...]:
    """Return the indices, on a layer's axes before the last two, of the plane in view."""
    return point_in_view(viewer, layer)[:-2] if layer.ndim > 2 else ()


def move_slider(viewer: ViewerModel, layer: Layer, axis: int, index: int) -> None:
    """Bring an index on one of a layer's axes into view."""
    position = data_to_world(viewer, layer, index * np.eye(layer.ndim)[axis])
    viewer.dims.set_point(axis - layer.ndim, position[axis])


def check_plane_in_view(viewer: ViewerModel) -> None:
    """Refuse a side view, in which no plane of rows and columns is shown."""
    if not {viewer.dims.ndim - 2, viewer.dims.ndim - 1} <= set(viewer.dims.displayed):
        raise InputError("This is a side view; turn back to the 2D view of rows and columns.")


def plane_in_view(viewer: ViewerModel, layer: Layer) -> Any:
    """Return the plane in view, still lazy if it was. An RGB plane keeps its last axis."""
    index = plane_index(viewer, layer)
    return full_data(layer)[index] if index else full_data(layer)


def leading_axes(layer: Layer, guess_channels: bool = True) -> str:
    """Name the axes before a layer's last two with T, Z or C, and ``?`` where nothing says.

    With ``guess_channels``, an image's last short axis that has no name holds its channels.
    """
    stated = stated_geometry(layer).axes or stated_facts(layer).get("axes")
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
    stated = stated_geometry(layer)
    axes = leading_axes(layer) + ("YXC" if getattr(layer, "rgb", False) else "YX")
    if str(stated.axes).endswith("YXC"):
        axes = str(stated.axes)
    spacing, unit = _pixel_size(layer, axes, stated)
    known = None if "?" in axes else axes
    return Image(full_data(layer), known, spacing, unit, stated.channel_names, stated.notes)


def reference_of(layer: Labels) -> Reference:
    """Return a Labels layer's live array, not a copy, with the facts that the layer carries."""
    image = image_of(layer)
    geometry: dict[str, Any] = {"axes": image.axes, "spacing": image.spacing, "unit": image.unit}
    return Reference(image.data, **stated_facts(layer) | geometry)


def stated_geometry(layer: Layer) -> Image:
    """Return what a layer's data, reader or file says of its axes, pixel size and channels."""
    if isinstance(layer.data, Image):
        return layer.data
    if isinstance(layer, Labels) and (facts := stated_facts(layer)):
        return Image(None, facts.get("axes"), facts.get("spacing"), facts.get("unit"))
    whole = layer.metadata.get(IMAGE_KEY) or file_header(layer)
    shape = tuple(full_data(layer).shape)
    if whole.data is None or whole.shape == shape:
        return whole
    # The layer is one channel of the whole, or Split Stack or a projection took its first axes.
    letters = whole.axes or "?" * (whole.ndim - 2) + "YX"
    sizes = list(zip(letters, whole.shape, strict=True))
    one_channel = [(axis, size) for axis, size in sizes if axis != "C"]
    for kept in [one_channel] if CHANNEL_KEY in layer.metadata else [sizes, one_channel]:
        axes, kept_shape = zip(*kept[-len(shape) :], strict=True)
        if kept_shape == shape and "Y" in axes:
            spacing = whole.spacing if "Z" in axes else whole.spacing and whole.spacing[-2:]
            names = whole.channel_names if "C" in axes else ()
            return Image(
                None, whole.axes and "".join(axes), spacing, whole.unit, names, whole.notes
            )
    return Image(None)


def stated_facts(layer: Layer) -> dict[str, Any]:
    """Return the facts of a reference that a layer, its data or its file states."""
    if REFERENCE_KEY in layer.metadata:
        return dict(layer.metadata[REFERENCE_KEY])
    if isinstance(layer.data, Reference):
        return reference_facts(layer.data)
    return file_facts(layer, full_data(layer).shape)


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
    where = {}
    if target is not None:
        where = placement(target, labels.ndim)
        parent = target.metadata.get(PARENT_KEY) if isinstance(target, Labels) else target.unique_id
        options["metadata"] = {PARENT_KEY: parent, **options.get("metadata", {})}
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


def _users_layers(viewer: ViewerModel, kind: type[Layer]) -> list[Layer]:
    return [
        layer
        for layer in reversed(viewer.layers)
        if isinstance(layer, kind) and not layer.metadata.get(OVERLAY_KEY)
    ]


def _pixel_size(
    layer: Layer, axes: str, stated: Image
) -> tuple[tuple[float, ...] | None, str | None]:
    """Return the size along (Z,) Y and X in one unit: the layer's own if it has one."""
    depth = axes.find("Z") if "Z" in axes else axes.rfind("?")
    columns = axes.index("X")
    unit = layer.units[columns]
    spatial = [depth] * (depth >= 0) + [columns - 1, columns]
    own = tuple(
        abs(float((layer.scale[axis] * layer.units[axis]).m_as(unit)))
        for axis in spatial
        if layer.units[axis].dimensionality == unit.dimensionality
    )
    symbol = None if str(unit) == "pixel" else f"{unit:~P}"
    if symbol is None and set(own) == {1.0}:
        own = ()
    # napari cannot show an unknown z step, so one that equals the pixel width defers to the source.
    is_as_stated = own and stated.spacing and np.allclose(own, stated.spacing[-1:], rtol=1e-4)
    spacing, symbol = (stated.spacing, stated.unit) if is_as_stated or not own else (own, symbol)
    if stated.spacing and symbol is None and np.allclose(own[-1:], stated.spacing[-1]):
        symbol = stated.unit  # Split Stack keeps the scale, but drops its unit.
    return (layer.ndim > 2 and layer.metadata.get(SPACING_KEY)) or spacing, symbol


def _unit_factors(viewer: ViewerModel, layer: Layer) -> FloatArray:
    """Return how many of a layer's units make one of the viewer's, on each axis."""
    shared = viewer.dims.units or ()
    if len(shared) < layer.ndim:
        return np.ones(layer.ndim)
    pairs = zip(shared[-layer.ndim :], layer.units, strict=True)
    return np.array([1.0 if world == own else (1 * world).m_as(own) for world, own in pairs])
