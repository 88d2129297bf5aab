"""What a tool works with: the planes in view, and the way to commit an edit to them."""

from collections.abc import Callable
from dataclasses import dataclass

from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import Array, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import single_channel
from cellgauge.core.reference import Origin
from cellgauge.editing.edit import Edit
from cellgauge.widgets.common.layers import plane_in_view
from cellgauge.widgets.common.slicing import LayerPart
from cellgauge.widgets.reference.edited_layer import EditedLayer


@dataclass(frozen=True)
class ToolContext:
    """The dock's choices at one moment. Asking for a plane that is lacking says what to choose."""

    viewer: ViewerModel
    edited: EditedLayer
    image_layer: Layer | None
    mask_layer: Labels | None
    channel: Callable[[], int | None]
    diameter: Callable[[], float]

    def check_view(self) -> None:
        """Refuse a 3D view, or one of other axes than the last two."""
        dims = self.viewer.dims
        if sorted(dims.displayed) != [dims.ndim - 2, dims.ndim - 1]:
            raise InputError("The tools work in the 2D view of rows and columns; turn back to it.")

    @property
    def plane(self) -> LayerPart:
        """The labels' plane in view."""
        self.check_view()
        return LayerPart.of(self.viewer, self.edited.layer)

    @property
    def labels(self) -> Array:
        """The pixels of that plane."""
        return self.plane.data

    @property
    def image(self) -> Array:
        """The image under it, still lazy if it was."""
        if self.image_layer is None:
            raise InputError("Open the image first: this tool follows its edges.")
        return self._matching(image_plane(self.viewer, self.image_layer, self.channel()), "image")

    @property
    def image_if_any(self) -> Array | None:
        """The image, for the tools that can go by shape alone."""
        return None if self.image_layer is None else self.image

    @property
    def mask(self) -> Array:
        """The plane of the mask to accept cells from."""
        if self.mask_layer is None or self.mask_layer is self.edited.layer:
            raise InputError("Choose the mask to take cells from, under Mask.")
        return self._matching(plane_in_view(self.viewer, self.mask_layer), "mask")

    def commit(self, edit: Edit, origin: Origin) -> None:
        """Make an edit; any new cells get this origin."""
        self.edited.apply(Edit(self.plane.layer_box(edit.box), edit.patch), origin)

    def _matching(self, plane: Array, name: str) -> Array:
        if tuple(plane.shape) != self.labels.shape:
            raise InputError(
                f"The {name} is {format_shape(plane.shape)} but the reference is "
                f"{format_shape(self.labels.shape)}; choose the {name} that belongs to it."
            )
        return plane


def image_plane(viewer: ViewerModel, layer: Layer, channel: int | None) -> Array:
    """Return one channel of an Image layer's plane in view."""
    plane = plane_in_view(viewer, layer)
    return single_channel(plane, "YXC", channel=channel).data if layer.rgb else plane
