"""Borrowing the viewer to show panels, and giving it back as it was."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from napari.utils import DirectLabelColormap

from cellgauge.core.arrays import Array
from cellgauge.widgets.common.layers import OVERLAY_KEY
from cellgauge.widgets.compare.field import Field
from cellgauge.widgets.compare.panels import Panel

#: A cell that is gone to takes about this share of a panel's shorter side.
_CELL_SHARE = 0.35
_GAP = 3


@dataclass(frozen=True)
class _View:
    """What the user saw before the comparison."""

    visible: list[Layer]
    selected: list[Layer]
    grid: dict[str, Any]
    camera: dict[str, Any]
    point: tuple[float, ...]
    ndisplay: int


class Stage:
    """Panels side by side under one camera, each a copy of the image below its own marks.

    The user's layers are only hidden meanwhile. ``changing`` is true while it adds or removes.
    """

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._before: _View | None = None
        self._pairs: list[tuple[Image, Labels]] = []
        self.changing = False

    @property
    def is_open(self) -> bool:
        """Whether the comparison has the viewer."""
        return self._before is not None

    def show(self, field: Field, pixels: Array, panels: Sequence[Panel]) -> None:
        """Show panels over one plane of the field."""
        viewer, grid = self._viewer, self._viewer.canvas.grid
        with self._changing(), self._keeping_extent():
            if self._before is None:
                self._open()
            while len(self._pairs) > len(panels):
                self._remove(self._pairs.pop())
            while len(self._pairs) < len(panels):
                self._pairs.append(self._add(field, pixels))
            for (image, marks), panel in zip(self._pairs, panels, strict=True):
                if image.data.__array_interface__ != pixels.__array_interface__:
                    image.data = pixels
                colours = dict([(None, "transparent"), *enumerate(panel.colours, 1)])
                marks.colormap, marks.data = DirectLabelColormap(color_dict=colours), panel.codes
                marks.name, marks.editable = f"▸ {panel.title}", False
            # A negative stride counts its pairs from the top, however many layers lie below.
            grid.update(
                {"stride": -2, "shape": (-1, -1), "spacing": _GAP, "enabled": len(panels) > 1}
            )
            viewer.layers.selection.active = self._pairs[0][0]

    def go_to(self, position: Any, diameter: float) -> None:
        """Centre every panel on a point in the viewer's coordinates, about a cell of this width."""
        dims, camera = self._viewer.dims, self._viewer.scene.camera
        for axis in range(-len(position), -2):
            dims.set_point(axis, position[axis])
        camera.center = tuple(position[-2:])
        camera.zoom = _CELL_SHARE * self._panel_size().min() / diameter

    def close(self) -> None:
        """Remove the panels, and restore the user's layers and view."""
        before, self._before = self._before, None
        if before is None:
            return
        viewer = self._viewer
        with self._changing():
            chosen = [one for one in viewer.layers.selection if not one.metadata.get(OVERLAY_KEY)]
            viewer.canvas.grid.update(before.grid)
            while self._pairs:
                self._remove(self._pairs.pop())
            for layer in before.visible:
                layer.visible = True
            viewer.layers.selection = chosen or [
                one for one in before.selected if one in viewer.layers
            ]
            viewer.dims.ndisplay = before.ndisplay
            if len(before.point) == viewer.dims.ndim:
                viewer.dims.point = before.point
            viewer.scene.camera.update(before.camera)

    def _open(self) -> None:
        viewer, camera = self._viewer, self._viewer.scene.camera
        self._before = _View(
            [layer for layer in viewer.layers if layer.visible],
            list(viewer.layers.selection),
            viewer.canvas.grid.model_dump(),
            {name: getattr(camera, name) for name in ("center", "zoom", "angles")},
            viewer.dims.point,
            viewer.dims.ndisplay,
        )
        viewer.dims.ndisplay = 2
        for layer in self._before.visible:
            layer.visible = False

    def _add(self, field: Field, pixels: Array) -> tuple[Image, Labels]:
        source, options = field.layer, field.placement()
        names = ("contrast_limits", "gamma", *(() if source.rgb else ("colormap",)))
        look = {name: getattr(source, name) for name in names}
        image = Image(pixels, name="▸ image", metadata={OVERLAY_KEY: True}, **look, **options)
        blank = np.zeros(pixels.shape, np.uint8)
        marks = Labels(blank, name="▸", opacity=1, metadata={OVERLAY_KEY: True}, **options)
        marks.name_overlay.update({"visible": True, "position": "top_left"})
        layers = self._viewer.layers
        below = len(layers) - 2 * len(self._pairs)
        layers.insert(below, image)
        layers.insert(below + 1, marks)
        return image, marks

    def _remove(self, pair: tuple[Layer, ...]) -> None:
        for layer in pair:
            if layer in self._viewer.layers:
                self._viewer.layers.remove(layer)

    def _panel_size(self) -> Array:
        return np.asarray(self._viewer.canvas.viewbox_size(self._viewer.layers), float)

    @contextmanager
    def _keeping_extent(self) -> Iterator[None]:
        """Show the same part of the image in each panel, however many there are after the block."""
        camera = self._viewer.scene.camera
        centre, zoom, size = camera.center, camera.zoom, self._panel_size()
        yield
        camera.center = centre
        camera.zoom = zoom * float(np.sqrt(np.prod(self._panel_size() / size)))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self.changing = True
        try:
            yield
        finally:
            self.changing = False
