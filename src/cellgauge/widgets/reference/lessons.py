"""The cells that were drawn on each image, kept for learning after their layers are closed."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.arrays import format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.core.reference import Reference
from cellgauge.editing.recovery import image_key
from cellgauge.study.experiment.corrections import checked_cells
from cellgauge.widgets.common.channels import all_channels
from cellgauge.widgets.common.layers import full_data, plain_shape
from cellgauge.widgets.common.slicing import LayerPart
from cellgauge.widgets.reference.edited_layer import EditedLayer


@dataclass(frozen=True, eq=False)
class Lesson:
    """The planes or z stacks of one image on which something is drawn, with copies of that.

    Attributes
    ----------
    image_id, reference_id
        The ``unique_id`` of the layers that they came from.
    """

    images: list[Image]
    references: list[Reference]
    image_id: object
    reference_id: object


class Lessons:
    """A lesson per image, which is known by its pixels however often it is opened."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._by_image: dict[str, Lesson] = {}

    def __len__(self) -> int:
        return len(self._by_image)

    def arguments(self) -> tuple[list[Image], list[Reference]]:
        """Return all images and references, as :func:`cellgauge.learn` takes them."""
        lessons = self._by_image.values()
        return (
            [image for lesson in lessons for image in lesson.images],
            [reference for lesson in lessons for reference in lesson.references],
        )

    def update(
        self,
        image: Layer,
        edited: EditedLayer,
        scope: str,
        in_all_channels: bool,
        unchecked: Collection[int],
    ) -> None:
        """Take an image's lesson from its reference as it is now, less some unchecked cells."""
        layer, whole = edited.layer, edited.reference
        if plain_shape(image)[-layer.ndim :] != whole.shape:
            raise InputError(
                f"{image.name} is {format_shape(plain_shape(image))} but {layer.name} is "
                f"{format_shape(whole.shape)}; choose the image that belongs to it."
            )
        drawn, pixels = (LayerPart.of(self._viewer, each, scope) for each in (layer, image))
        images, references = [], []
        for position in _drawn_positions(drawn, whole):
            reference = drawn.at(position).reference()
            if edited.is_a_mask and reference.complete is not True:
                reference = checked_cells(reference)
            data = np.asarray(reference.data)
            ids = np.setdiff1d(data[data > 0], list(unchecked))
            if len(ids) or (reference.complete and not isinstance(reference.complete, bool)):
                part = pixels.at(position)
                images.append(all_channels(self._viewer, part) if in_all_channels else part.image())
                references.append(replace(reference, data=data * np.isin(data, ids)))
        key = image_key(full_data(image), image.ndim - 2)
        if images:
            self._by_image[key] = Lesson(images, references, image.unique_id, layer.unique_id)
        elif key in self._by_image and self._by_image[key].reference_id == layer.unique_id:
            del self._by_image[key]

    def forget_discarded(self) -> None:
        """Drop the lesson of a reference that was removed while its image stayed."""
        present = {layer.unique_id for layer in self._viewer.layers}
        self._by_image = {
            key: lesson
            for key, lesson in self._by_image.items()
            if lesson.reference_id in present or lesson.image_id not in present
        }

    def clear(self) -> None:
        """Forget all lessons."""
        self._by_image.clear()


def _drawn_positions(part: LayerPart, whole: Reference) -> list[dict[int, int]]:
    """List the positions of the part's sliders at which a cell is drawn or a box is marked."""
    axes = range(-whole.ndim, 0)
    sliders = [axis for axis in axes if isinstance(part.index[axis], int)]
    has_cells = np.asarray(whole.data.any(axis=tuple(a for a in axes if a not in sliders)))
    positions = set(map(tuple, np.argwhere(has_cells).tolist()))
    for box in () if isinstance(whole.complete, bool) else whole.complete:
        positions.update(product(*(range(box[axis].start, box[axis].stop) for axis in sliders)))
    return [dict(zip(sliders, position, strict=True)) for position in sorted(positions)]
