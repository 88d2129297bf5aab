"""Which part of a layer a run covers: the plane in view, a z stack, or every frame."""

import math
from dataclasses import dataclass

import numpy as np
from magicgui.widgets import ComboBox
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.arrays import Box
from cellgauge.core.image import Image
from cellgauge.widgets.common.channels import channel_axis, put_channels_on_a_slider
from cellgauge.widgets.common.layers import check_plane_in_view, leading_axes, plain_shape
from cellgauge.widgets.common.slicing import IN_VIEW, LayerPart

#: A preview of a larger plane covers only what is on screen, and at most this much of that.
PREVIEW_PIXELS = 2048**2

_SCOPE_NAMES = {
    "T": "All frames",
    "Z": "Whole z stack",
    ".Z": "Z stack in view",
    "Z.": "Z stack in view",
    "TZ": "All frames, as z stacks",
    "ZT": "All frames, as z stacks",
}


@dataclass(frozen=True, eq=False)
class Selection:
    """A part of an Image layer, and where its labels go.

    Attributes
    ----------
    part, scope
        The part, and the scope that it was cut by.
    image
        The data of that part, ready for a recipe.
    shape, index
        The shape of a Labels layer for the whole image, and the part's place in it.
    key
        Equal for selections whose labels belong in one layer.
    """

    part: LayerPart
    scope: str
    image: Image
    channel: int | None
    shape: tuple[int, ...]
    index: tuple[int | slice, ...]
    key: tuple[object, ...]

    @property
    def layer(self) -> Layer:
        """The Image layer."""
        return self.part.layer


class ScopeChoice(ComboBox):
    """Lists a layer's scopes, and hides when there is only one."""

    def __init__(self, tooltip: str) -> None:
        self._layer: Layer | None = None
        super().__init__(label="Work on", tooltip=tooltip, choices=lambda _: _scopes(self._layer))

    def show_layer(self, layer: Layer | None) -> None:
        """List this layer's scopes."""
        self._layer = layer
        with self.changed.blocked():
            self.reset_choices()
        self.visible = len(self.choices) > 1


def _scopes(layer: Layer | None) -> list[tuple[str, str]]:
    """List a layer's scopes by name. A scope has T, Z or ``IN_VIEW`` for each leading axis."""
    letters = leading_axes(layer) if layer is not None else ""
    if layer is not None and channel_axis(layer) == layer.ndim - 1:
        letters = letters[:-1] + "C"  # As they will be once the channels are on a slider.
    elif letters == "C" and layer is not None:  # A few unnamed planes need not be channels.
        letters = leading_axes(layer, guess_channels=False)
    choices = [("Plane in view", IN_VIEW * len(letters))]
    others = letters.replace("C", "")
    for reading, name in _SCOPE_NAMES.items():
        fits = len(reading) == len(others) and all(
            read == IN_VIEW or known in (read, "?")
            for read, known in zip(reading, others, strict=True)
        )
        if fits and name not in dict(choices):
            remaining = iter(reading)
            choices.append(
                (name, "".join(IN_VIEW if a == "C" else next(remaining) for a in letters))
            )
    return choices


def select(viewer: ViewerModel, layer: Layer, scope: str, rgb_channel: int | None) -> Selection:
    """Return the part of a layer that a scope covers, with the sliders where they are now."""
    put_channels_on_a_slider(viewer, layer)
    if set(scope) == {IN_VIEW}:
        check_plane_in_view(viewer)
    part, letters = LayerPart.of(viewer, layer, scope), leading_axes(layer)
    has_channels = "C" in letters and scope[letters.index("C")] == IN_VIEW
    channel = part.index[letters.index("C")] if has_channels else rgb_channel
    # napari lines layers up by their last axes, so only a channel axis that leads can be dropped.
    first = int(has_channels and letters.startswith("C"))
    shape = plain_shape(layer)[first:]
    key = (layer.unique_id, scope, channel, shape)
    index = tuple(at if isinstance(at, int) else slice(None) for at in part.index[first:-2])
    return Selection(part, scope, part.image(), rgb_channel, shape, index, key)


def is_too_large_to_preview(layer: Layer) -> bool:
    """Whether a preview of this layer must keep to what is on screen."""
    return math.prod(plain_shape(layer)[-2:]) > PREVIEW_PIXELS


def visible_region(layer: Layer) -> Box:
    """Return the box of the plane that is on screen, or its middle if that is too large."""
    shape = np.array(plain_shape(layer)[-2:])
    factors = layer.downsample_factors[layer.data_level][-2:] if layer.multiscale else 1
    first, last = np.asarray(layer.corner_pixels)[:, -2:]
    start, stop = np.clip([first * factors, (last + 1) * factors], 0, shape)
    half = (stop - start) / 2 * min(1, math.sqrt(PREVIEW_PIXELS / max(np.prod(stop - start), 1)))
    middle = (start + stop) / 2
    return tuple(
        slice(int(a), math.ceil(b)) for a, b in zip(middle - half, middle + half, strict=True)
    )
