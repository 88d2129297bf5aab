"""What the dock draws on the image: a cell's two outlines, and the pixels in error."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from napari.components import ViewerModel
from napari.layers import Labels, Layer, Vectors
from napari.utils import DirectLabelColormap

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.metrics.lookup import (
    ADDED_PIXEL,
    MISSED_PIXEL,
    SHARED_PIXEL,
    Item,
    error_pixels,
    pixels_of,
)
from cellgauge.metrics.parts import Part
from cellgauge.metrics.result import Evaluation
from cellgauge.plots.colours import MASK_COLOUR, REFERENCE_COLOUR
from cellgauge.widgets.common.layers import (
    OVERLAY_KEY,
    data_to_world,
    full_data,
    keeping_selection,
    placement,
    remove_layer,
)
from cellgauge.widgets.metrics.scored_parts import ScoredParts

#: Grey covers the labels' own colours, among which the errors would not show.
_PIXEL_COLOURS = {
    None: "transparent",
    MISSED_PIXEL: REFERENCE_COLOUR,
    ADDED_PIXEL: MASK_COLOUR,
    SHARED_PIXEL: "#484848",
}
#: The zoom changes only if a chosen cell would be outside this range of screen pixels.
_SIZE_ON_SCREEN = (120, 400)
#: Smaller objects are shown as if this many pixels wide, to keep their surroundings in view.
_SPECK = 20


class Overlays:
    """Two layers that come and go without taking the selection from the user's own."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._layers: dict[type, tuple[Layer, Layer]] = {}
        self._painted: tuple[Part, ...] = ()

    def layer(self, kind: type) -> Layer | None:
        """Return the overlay of outlines (Vectors) or of errors (Labels), if it is on show."""
        layer, _ = self._layers.get(kind, (None, None))
        return layer if layer is not None and layer in self._viewer.layers else None

    def outline(self, scored: ScoredParts, evaluation: Evaluation, item: Item, go_to: bool) -> None:
        """Outline an item in both layers, and bring it into view if asked."""
        pixels = pixels_of(evaluation, item)
        corner = np.array([side.start for side in pixels.box])

        def place(points: Array) -> FloatArray:
            return scored.to_anchor(item.frame, points + corner)

        # The mask's outline lies a little outside, so that both show where they coincide.
        width = max(0.5, max(pixels.cell.shape[-2:]) / 70)
        outlines = {
            MASK_COLOUR: _edges(pixels.estimate, place, width / 2),
            REFERENCE_COLOUR: _edges(pixels.cell, place, -width / 2),
        }
        self._draw(scored.anchor.layer, outlines, width, "chosen cell")
        if go_to:
            own = np.argwhere(pixels.estimate if item.added else pixels.cell)
            self._go_to(
                scored.anchor.layer, place(own.mean(axis=0)[None])[0], pixels.cell.shape[-2:]
            )

    def outline_objects(self, layer: Labels, index: tuple[int, ...], chosen: Array) -> None:
        """Outline the labels of one plane of a layer; ``index`` says which plane."""
        edges = _edges(chosen, lambda at: np.hstack([np.tile(index, (len(at), 1)), at]), 0)
        self._draw(layer, {MASK_COLOUR: edges}, 1.5, "flagged by EEN")

    def show_errors(self, scored: ScoredParts, evaluation: Evaluation) -> None:
        """Colour the missed pixels as the reference, and the added ones as the mask."""
        if self.layer(Labels) is not None and evaluation.parts == self._painted:
            return
        self._painted = evaluation.parts
        errors = np.zeros(full_data(scored.anchor.layer).shape, np.uint8)
        part_of_errors = errors[scored.anchor.index]
        for part in evaluation.parts:
            frame = evaluation.scoring.layout.frame(part_of_errors, part.frame)
            frame[part.matching.table.box] = error_pixels(part)
        if (layer := self._reusable(Labels, scored.anchor.layer)) is None:
            colormap = DirectLabelColormap(color_dict=dict(_PIXEL_COLOURS))
            layer = self._add(
                Labels, scored.anchor.layer, errors, name="errors", colormap=colormap, opacity=1
            )
        else:
            layer.data = errors
        layer.editable = False

    def remove(self, *kinds: type) -> None:
        """Take these overlays out of the viewer."""
        for kind in kinds:
            layer = self.layer(kind)
            self._layers.pop(kind, None)
            if layer is not None:
                with keeping_selection(self._viewer):
                    remove_layer(self._viewer, layer)

    def _draw(
        self, anchor: Layer, outlines: dict[str, FloatArray], width: float, name: str
    ) -> None:
        vectors = np.concatenate(list(outlines.values()))
        if not len(vectors):
            self.remove(Vectors)
            return
        layer = self._reusable(Vectors, anchor)
        if layer is None:
            layer = self._add(Vectors, anchor, vectors, name=name, vector_style="line", opacity=1)
        layer.data, layer.edge_width, layer.name = vectors, width, name
        layer.edge_color = np.repeat(
            to_rgba_array(list(outlines)), [len(edges) for edges in outlines.values()], axis=0
        )

    def _reusable(self, kind: type, anchor: Layer) -> Layer | None:
        if kind in self._layers and self._layers[kind][1] is not anchor:
            self.remove(kind)
        return self.layer(kind)

    def _add(self, kind: type, anchor: Layer, data: Array, **options: Any) -> Layer:
        layer = kind(
            data, metadata={OVERLAY_KEY: True}, **placement(anchor, anchor.ndim), **options
        )
        self._layers[kind] = layer, anchor
        with keeping_selection(self._viewer):
            layers, outlines = self._viewer.layers, self.layer(Vectors)
            layers.insert(len(layers) if outlines is None else layers.index(outlines), layer)
        return layer

    def _go_to(self, anchor: Layer, centre: FloatArray, extent: tuple[int, ...]) -> None:
        dims, camera = self._viewer.dims, self._viewer.scene.camera
        point = np.array(dims.point)
        point[-anchor.ndim :] = data_to_world(
            self._viewer, anchor, [*np.rint(centre[:-2]), *centre[-2:]]
        )
        for axis in dims.not_displayed:
            dims.set_point(axis, point[axis])
        camera.center = tuple(point[list(dims.displayed)])
        corner = np.r_[np.zeros(anchor.ndim - 2), np.maximum(extent, _SPECK)]
        far, near = (data_to_world(self._viewer, anchor, at) for at in (corner, 0 * corner))
        size = np.abs(far - near).max()
        camera.zoom = float(np.clip(camera.zoom, *np.divide(_SIZE_ON_SCREEN, size)))


def _edges(labels: Array, place: Callable[[Array], FloatArray], outwards: float) -> FloatArray:
    """Return the sides of pixels that bound each label within its plane, as napari's vectors."""
    padded = np.pad(labels, [(0, 0)] * (labels.ndim - 2) + [(1, 1), (1, 1)])
    steps, vectors = np.eye(labels.ndim)[-2:], []
    for axis, sign in ((-2, -1), (-2, 1), (-1, -1), (-1, 1)):
        neighbour = np.roll(padded, -sign, axis)[..., 1:-1, 1:-1]
        pixels = np.argwhere((labels != 0) & (labels != neighbour))
        middle, along = pixels + steps[axis] * sign * (0.5 + outwards), steps[-3 - axis]
        start = place(middle - along / 2)
        vectors.append(np.stack([start, place(middle + along / 2) - start], axis=1))
    return np.concatenate(vectors)
