"""Showing panels side by side in the viewer, and restoring it afterwards."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer

from cellgauge.core.arrays import Array
from cellgauge.widgets.common.controls import timer
from cellgauge.widgets.common.layers import OVERLAY_KEY, make_canvas_current
from cellgauge.widgets.compare.compared_image import ComparedImage

#: A cell that is gone to takes about this share of a panel's shorter side.
_CELL_SHARE = 0.35
_GAP = 3
_SETTLE_MS = 100


@dataclass(frozen=True)
class _View:
    """What the user saw before the comparison."""

    visible: list[Layer]
    selected: list[Layer]
    grid: dict[str, Any]
    camera: dict[str, Any]
    point: tuple[float, ...]
    ndisplay: int


class PanelViewer:
    """Pictures side by side under one camera, as layers in napari's grid.

    The user's layers are only hidden meanwhile. ``changing`` is true while it adds or removes.
    """

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._before: _View | None = None
        self._panels: list[Image] = []
        self._placement = ""
        self._camera: dict[str, Any] = {}
        self._aim_again = timer(lambda: viewer.scene.camera.update(self._camera), _SETTLE_MS)
        self.changing = False

    @property
    def is_open(self) -> bool:
        """Whether the comparison has the viewer."""
        return self._before is not None

    def show(self, image: ComparedImage, pictures: Mapping[str, Array]) -> None:
        """Show RGB pictures of one plane of an image, each under its title."""
        placement = repr((image.shape[-2:], image.placement()))
        if self.is_open and placement != self._placement:
            self.close()
        self._placement = placement
        if len(pictures) != sum(panel.visible for panel in self._panels):
            with self._keeping_extent(image.shape[-2:]), self._rearranging():
                self._arrange(image, list(pictures.values()))
        for panel in self._panels:  # napari would number a title that another panel still has.
            panel.name = "▸"
        for panel, (title, picture) in zip(self._panels, pictures.items(), strict=False):
            panel.name = f"▸ {title}"
            if panel.data is not picture:
                panel.data = picture

    def go_to(self, position: Any, diameter: float) -> None:
        """Centre every panel on a point in the viewer's coordinates, about a cell of this width."""
        for axis in range(-len(position), -2):
            self._viewer.dims.set_point(axis, position[axis])
        self._aim(tuple(position[-2:]), _CELL_SHARE * self._panel_size().min() / diameter)

    def close(self) -> None:
        """Remove the panels, and restore the user's layers and view."""
        self._aim_again.stop()
        before, self._before = self._before, None
        if before is None:
            return
        viewer = self._viewer
        with self._rearranging():
            chosen = [one for one in viewer.layers.selection if not one.metadata.get(OVERLAY_KEY)]
            viewer.canvas.grid.update(before.grid)
            while self._panels:
                if (panel := self._panels.pop()) in viewer.layers:
                    viewer.layers.remove(panel)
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

    def _arrange(self, image: ComparedImage, pictures: Sequence[Array]) -> None:
        if self._before is None:
            self._open()
        for picture in pictures[len(self._panels) :]:
            options = {"metadata": {OVERLAY_KEY: True}, "contrast_limits": (0, 255)}
            panel = Image(picture, rgb=True, name="▸", **options, **image.placement())
            panel.name_overlay.update({"visible": True, "position": "top_left"})
            self._panels.append(self._viewer.add_layer(panel))
        # Spare panels are only hidden, since napari is slow to remove a layer.
        for index, panel in enumerate(self._panels):
            if panel.visible != (index < len(pictures)):
                panel.visible = not panel.visible
        layout = {"stride": 1, "shape": (-1, -1), "spacing": _GAP, "enabled": len(pictures) > 1}
        self._viewer.canvas.grid.update(layout)

    def _panel_size(self) -> Array:
        return np.asarray(self._viewer.canvas.viewbox_size(self._viewer.layers), float)

    @contextmanager
    def _keeping_extent(self, shape: tuple[int, ...]) -> Iterator[None]:
        """Show the same part of the image in each panel, however many there are after the block."""
        camera = self._viewer.scene.camera
        centre, zoom, fit = camera.center, camera.zoom, (self._panel_size() / shape).min()
        yield
        self._aim(centre, zoom * float((self._panel_size() / shape).min() / fit))
        # New panels have no size until they are drawn, and a resize before then spoils the zoom.
        self._aim_again.start()

    def _aim(self, centre: Sequence[float], zoom: float) -> None:
        self._camera = {"center": centre, "zoom": zoom}
        self._viewer.scene.camera.update(self._camera)

    @contextmanager
    def _rearranging(self) -> Iterator[None]:
        self.changing = True
        try:
            with self._viewer.layers.batched_update():  # One rebuild of the scene, not dozens.
                yield
                make_canvas_current(self._viewer)
        finally:
            self.changing = False
