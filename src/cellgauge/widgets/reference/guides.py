"""Previews and patch boxes, drawn as line segments in a layer of their own."""

import math

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Vectors

from cellgauge.core.arrays import Array, Box, FloatArray
from cellgauge.editing.edit import Edit, Region, corner
from cellgauge.widgets.common.layers import (
    OVERLAY_KEY,
    data_to_world,
    keeping_selection,
    placement,
    remove_layer,
)

#: (n, 2, 2): the start of each segment, then its step, as napari's Vectors layer takes them.
Lines = FloatArray

NO_LINES: Lines = np.empty((0, 2, 2))
#: napari fails to draw an empty 2D Vectors layer in a 3D view, so one clear segment stays.
_UNSEEN = np.array([[(0, 0), (0, 0.1)]])
_COLOURS = {
    "complete": (0, 0.8, 0.5, 1),
    "empty": (1, 0.4, 0.2, 1),
    "patch": (0.35, 0.7, 1, 1),
    "preview": (1, 0.9, 0.1, 1),
}
_SCREEN_PIXELS = 2


def path_lines(points: Array) -> Lines:
    """Return the segments along a path."""
    return np.stack([points[:-1], np.diff(points, axis=0)], axis=1)


def box_lines(box: Box) -> Lines:
    """Return the segments around a box."""
    (top, bottom), (left, right) = ((side.start - 0.5, side.stop - 0.5) for side in box)
    corners = [(top, left), (top, right), (bottom, right), (bottom, left), (top, left)]
    return path_lines(np.array(corners))


def cross_lines(box: Box) -> Lines:
    """Return the diagonals of a box."""
    corners = box_lines(box)[:, 0]
    return np.stack([corners[:2], corners[2:] - corners[:2]], axis=1)


def region_lines(region: Region) -> Lines:
    """Return the pixel edges between the different values of a region."""
    values = np.pad(region.mask, 1)
    level = np.argwhere(values[1:, 1:-1] != values[:-1, 1:-1])
    upright = np.argwhere(values[1:-1, 1:] != values[1:-1, :-1])
    steps = np.repeat([(0, 1), (1, 0)], [len(level), len(upright)], axis=0)
    return np.stack([np.vstack([level, upright]) + corner(region.box) - 0.5, steps], axis=1)


def edit_lines(labels: Array, edit: Edit) -> Lines:
    """Return the edges of what an edit would change."""
    return region_lines(Region(edit.box, (edit.patch + 1) * (edit.patch != labels[edit.box])))


class Guides:
    """Keeps a Vectors layer on the labels, from the first time that there is something to show."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._layer: Vectors | None = None
        self._over: Labels | None = None
        self.lines = dict.fromkeys(_COLOURS, NO_LINES)

    def show(self, over: Labels, **lines: Lines) -> None:
        """Replace the ``preview``, the open ``patch``, or the ``complete`` or ``empty`` boxes."""
        is_placed = self._layer in self._viewer.layers and over is self._over
        if is_placed and all(np.array_equal(self.lines[kind], lines[kind]) for kind in lines):
            return
        self.lines |= lines
        if is_placed or any(map(len, self.lines.values())):
            layer = self._layer if is_placed else self.place(over)
            assert layer is not None
            counts = [len(part) for part in self.lines.values()]
            layer.data = np.concatenate([_UNSEEN, *self.lines.values()])
            layer.edge_color = np.repeat([(0, 0, 0, 0), *_COLOURS.values()], [1, *counts], axis=0)

    def clear_preview(self) -> None:
        """Take the preview away, without bringing back a layer that was removed."""
        if self._over is not None and self._layer in self._viewer.layers:
            self.show(self._over, preview=NO_LINES)
        self.lines["preview"] = NO_LINES

    def place(self, over: Labels) -> Vectors:
        """Put the layer exactly on some labels and above all others, and keep the selection."""
        layers = self._viewer.layers
        with keeping_selection(self._viewer):
            if self._layer not in layers:
                self._layer = self._viewer.add_vectors(
                    _UNSEEN,
                    name="reference guides",
                    edge_color="transparent",
                    vector_style="line",
                    opacity=1,
                    blending="translucent_no_depth",
                    metadata={OVERLAY_KEY: True},
                )
            layers.move(layers.index(self._layer), len(layers))
        for name, value in placement(over, 2).items():
            setattr(self._layer, name, value)
        self._over = over
        self.fit_to_zoom()
        return self._layer

    def fit_to_zoom(self, event: object = None) -> None:
        """Keep the lines equally thin on screen."""
        if self._layer is not None:
            self._layer.edge_width = _SCREEN_PIXELS / pixel_on_screen(self._viewer, self._layer)

    def remove(self) -> None:
        """Take the layer out of the viewer."""
        layer, self._layer, self._over = self._layer, None, None
        self.lines = dict.fromkeys(_COLOURS, NO_LINES)
        if layer in self._viewer.layers:
            remove_layer(self._viewer, layer)


def pixel_on_screen(viewer: ViewerModel, layer: Labels | Vectors) -> float:
    """Return how many screen pixels one of a layer's pixels spans."""
    ends = [data_to_world(viewer, layer, np.full(layer.ndim, at))[-2:] for at in (0, 1)]
    return float(viewer.scene.camera.zoom * math.dist(*ends) / math.sqrt(2))
