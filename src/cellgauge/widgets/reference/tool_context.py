"""What a tool works with: the planes in view, and the way to commit an edit to them."""

from collections.abc import Callable
from dataclasses import dataclass

from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.arrays import Array, Box, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import single_channel
from cellgauge.core.reference import Origin
from cellgauge.editing.edit import Edit, Point
from cellgauge.widgets.common.layers import leading_axes, plain_shape, plane_in_view
from cellgauge.widgets.common.slicing import IN_VIEW, LayerPart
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
    #: The scope that spans the labels' depth, if the tools are to act on whole 3D cells.
    depth: str = ""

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

    @property
    def stack(self) -> LayerPart:
        """The labels' z stack if the tools act on whole 3D cells, else their plane."""
        return LayerPart.of(self.viewer, self.edited.layer, self.depth)

    def in_stack(self, point: Point) -> Point:
        """Return where a pixel of the plane in view lies in :attr:`stack`."""
        return self.stack.from_layer(self.plane.to_layer(point))

    def stack_of(self, layer: Layer | None) -> Array | None:
        """Return the image's or the mask's pixels in :attr:`stack`, if it has them all."""
        if layer is None:
            return None
        part = LayerPart.of(self.viewer, layer, self.depth)
        fits = part.shape == self.stack.shape and not getattr(layer, "rgb", False)
        return part.data if fits else None

    def in_view(self, box: Box, values: Array) -> tuple[Box, Array]:
        """Return what the plane in view shows of a box of values, which may span planes."""
        if len(box) == 2:
            return box, values
        z = self.in_stack((0, 0))[0] - box[0].start
        if not 0 <= z < len(values):
            raise InputError("That cell is not in this plane.")
        return box[1:], values[z]

    def commit(self, edit: Edit, origin: Origin) -> None:
        """Make an edit to the plane or the stack; any new cells get this origin."""
        part = self.plane if len(edit.box) == 2 else self.stack
        self.edited.apply(Edit(part.layer_box(edit.box), edit.patch), origin)

    def _matching(self, plane: Array, name: str) -> Array:
        if tuple(plane.shape) != self.labels.shape:
            raise InputError(
                f"The {name} is {format_shape(plane.shape)} but the reference is "
                f"{format_shape(self.labels.shape)}; choose the {name} that belongs to it."
            )
        return plane


def depth_scope(labels: Labels, image: Layer | None) -> str:
    """Return the scope that spans a layer's z axis, or an axis that nothing names; else ``""``."""
    letters = leading_axes(labels)
    if letters and image is not None and plain_shape(image)[-labels.ndim :] == plain_shape(labels):
        theirs = leading_axes(image, guess_channels=False)[-len(letters) :]
        letters = "".join(b if a == "?" else a for a, b in zip(letters, theirs, strict=True))
    axis = letters.find("Z") if "Z" in letters else letters.rfind("?")
    return "" if axis < 0 else "Z".ljust(len(letters) - axis, IN_VIEW)


def image_plane(viewer: ViewerModel, layer: Layer, channel: int | None) -> Array:
    """Return one channel of an Image layer's plane in view."""
    plane = plane_in_view(viewer, layer)
    return single_channel(plane, "YXC", channel=channel).data if layer.rgb else plane
