"""Finding each open image's reference."""

import re
from pathlib import Path

from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.widgets.common import layers
from cellgauge.widgets.common.mislabelled_layers import looks_like_labels
from cellgauge.widgets.common.pairing import clear_pair, is_result


def open_pairs(viewer: ViewerModel) -> dict[Layer, Labels]:
    """Pair images with the references that were drawn on them or are named after them."""
    images = [one for one in reversed(layers.image_layers(viewer)) if not looks_like_labels(one)]
    candidates: dict[Layer, list[Labels]] = {image: [] for image in images}
    for labels in layers.labels_layers(viewer):
        if not is_result(labels) and (image := _image_under(labels, images)):
            candidates[image].append(labels)
    found = {
        image: own[0] if len(own) == 1 else clear_pair(own)[1] for image, own in candidates.items()
    }
    return {image: reference for image, reference in found.items() if reference is not None}


def _image_under(labels: Labels, images: list[Layer]) -> Layer | None:
    plane = layers.plain_shape(labels)[-2:]
    fitting = [image for image in images if layers.plain_shape(image)[-2:] == plane]
    parent = labels.metadata.get(layers.PARENT_KEY)
    # "well 1 mask" belongs to "well 1", and "well 10" or "well 1_2" does not.
    named = [
        one
        for one in fitting
        if re.fullmatch(rf"{re.escape(_stem(one))}([\W_]\D*)?", _stem(labels))
    ]
    made_on = [image for image in fitting if image.unique_id == parent]
    if made_on or not named:
        return next(iter(made_on), None)
    longest = max(len(_stem(image)) for image in named)
    best = [image for image in named if len(_stem(image)) == longest]
    return best[0] if len(best) == 1 else None


def _stem(layer: Layer) -> str:
    """Return a layer's name, without what napari adds to keep names apart."""
    name = Path(layer.source.path).stem if layer.source.path else layer.name
    return re.sub(r" \[\d+\]$", "", name).casefold()
