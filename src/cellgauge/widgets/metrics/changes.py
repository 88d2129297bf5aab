"""Where the layers may have changed, so that a stroke rescans only its own rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels
from qtpy.QtCore import QTimer

from cellgauge.core.arrays import Box
from cellgauge.widgets.common.edits import EditWatcher
from cellgauge.widgets.common.layers import full_data, plane_index


class Changes:
    """Collects a box for each edit that napari announces, and calls back soon after."""

    def __init__(self, viewer: ViewerModel, callback: Callable[[], object]) -> None:
        self._viewer, self._callback = viewer, callback
        self._watcher = EditWatcher(callback)
        self._connections: list[tuple[Any, Callable[[Any], None]]] = []
        self._boxes: list[tuple[Labels, Box]] = []
        self._point = viewer.dims.point

    def watch(self, *layers: Labels) -> None:
        """Follow these layers and no others; with none, stop."""
        for emitter, handler in self._connections:
            emitter.disconnect(handler)
        self._connections = [
            connection
            for layer in set(layers)
            for connection in (
                (layer.events.paint, self._on_paint),
                (layer.events.labels_update, self._on_drag),
                (layer.events.set_data, self._on_refresh),
                (layer.events.data, self._on_new_data),
            )
        ]
        if layers:  # A hidden layer says nothing when a slider moves.
            self._connections.append((self._viewer.dims.events.point, self._on_slider))
        for emitter, handler in self._connections:
            emitter.connect(handler)
        self._boxes.clear()
        self._watcher.watch(*set(layers))

    def take(self) -> list[tuple[Labels, Box]]:
        """Return the boxes noted since the last call."""
        boxes, self._boxes, self._point = self._boxes, [], self._viewer.dims.point
        return boxes

    def _on_slider(self, event: Any) -> None:
        QTimer.singleShot(0, self._callback)

    def _on_paint(self, event: Any) -> None:
        for atom in event.value:
            box = getattr(atom, "slice_key", None)
            if box is None and all(np.size(at) and np.min(at) >= 0 for at in atom[0]):
                box = tuple(slice(int(np.min(at)), int(np.max(at)) + 1) for at in atom[0])
            self._note(event.source, box)

    def _on_drag(self, event: Any) -> None:
        dims, box = self._viewer.dims, None
        if dims.displayed == (dims.ndim - 2, dims.ndim - 1):
            corner = (*plane_index(self._viewer, event.source), *event.offset)
            sizes = (1,) * (len(corner) - 2) + event.data.shape
            box = tuple(slice(at, at + size) for at, size in zip(corner, sizes, strict=True))
        self._note(event.source, box)

    def _on_refresh(self, event: Any) -> None:
        # This is all that undo sends, but sliders send it too, and so does zooming a pyramid.
        layer = event.source
        is_read_only = layer.multiscale or hasattr(layer.data, "dask")
        if self._viewer.dims.point == self._point and not is_read_only:
            self._note(layer, None)

    def _on_new_data(self, event: Any) -> None:
        self._note(event.source, None)

    def _note(self, layer: Labels, box: Box | None) -> None:
        shape = full_data(layer).shape
        sides = box if box and len(box) == len(shape) else (slice(None),) * len(shape)
        ends = (side.indices(size)[:2] for side, size in zip(sides, shape, strict=True))
        self._boxes.append((layer, tuple(slice(*end) for end in ends)))
