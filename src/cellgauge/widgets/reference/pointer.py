"""Passing the mouse and the keys to the tool in hand."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

import numpy as np
from napari.layers import Labels
from napari.utils.key_bindings import coerce_keybinding

from cellgauge.core.errors import InputError
from cellgauge.editing.edit import Point
from cellgauge.widgets.common.controls import timer
from cellgauge.widgets.common.layers import world_to_data
from cellgauge.widgets.reference.guides import NO_LINES, Guides, pixel_on_screen
from cellgauge.widgets.reference.tool_context import ToolContext
from cellgauge.widgets.reference.tools import MarkBoxTool, OutlineTool, Tool

_LEFT, _RIGHT = 1, 2
#: A press that moves further than this many screen pixels is a drag.
_CLICK_SLOP = 5
#: Dragging moves an outline this share of the way, for a fine adjustment.
_DRAG_GEARING = 0.2
_HOVER_MS = 10


def bind(stack: ExitStack, owner: Any, key: str, action: Callable[[Any], object]) -> None:
    """Bind a key on a viewer or a layer until the stack closes, unless the user has bound it."""
    if coerce_keybinding(key) not in owner.keymap:
        owner.bind_key(key, action)
        stack.callback(owner.keymap.pop, coerce_keybinding(key), None)


class Pointer:
    """One tool in hand, on one layer. Dragging still pans, and the wheel still zooms."""

    def __init__(
        self,
        tool: Tool,
        context: Callable[[], ToolContext],
        guides: Guides,
        acting: Callable[[], AbstractContextManager[None]],
        can_preview: Callable[[], bool],
        put_down: Callable[[], object],
    ) -> None:
        self.tool, self._context, self._guides = tool, context, guides
        self._acting, self._can_preview, self._put_down = acting, can_preview, put_down
        self._viewer, self._layer = context().viewer, context().edited.layer
        self._stack = context().stack
        self._point: Point | None = None
        self._is_pressed = False
        # Moves that arrive while a preview is being made are dropped, not queued.
        self._hover = timer(self._preview, _HOVER_MS)
        # Docks select a layer for a moment when they add one, so look a little later.
        self._check = timer(self._put_down_if_left)
        self._undo = ExitStack()
        self._take_over()

    def release(self) -> None:
        """Give the mouse and the keys back to napari."""
        self._hover.stop()
        self._check.stop()
        self._undo.close()
        self.tool.reset()

    def _take_over(self) -> None:
        layer, undo = self._layer, self._undo
        layer.mode = "pan_zoom"
        self._viewer.layers.selection.active = layer
        for callbacks, callback in (
            (layer.mouse_move_callbacks, self._on_move),
            (layer.mouse_drag_callbacks, self._on_press),
            (layer.mouse_wheel_callbacks, self._on_wheel),
            (layer.mouse_double_click_callbacks, self._finish),
        ):
            callbacks.append(callback)
            undo.callback(callbacks.remove, callback)
        for emitter, handler in (
            (layer.events.mode, self._check_soon),
            (self._viewer.layers.selection.events.active, self._check_soon),
            (self._viewer.dims.events.point, self._follow_slider),
            (layer.events.set_data, self._follow_undo),
        ):
            emitter.connect(handler)
            undo.callback(emitter.disconnect, handler)
        # Two quick clicks would otherwise zoom.
        double_clicks = self._viewer.mouse_double_click_callbacks
        for zoom in [
            c for c in double_clicks if getattr(c, "__name__", "") == "double_click_to_zoom"
        ]:
            double_clicks.remove(zoom)
            undo.callback(double_clicks.append, zoom)
        bind(undo, layer, "Enter", self._finish)
        bind(undo, layer, "Escape", self._escape)
        if isinstance(self.tool, OutlineTool):
            layer.mouse_pan = False
            undo.callback(self._restore_panning)
            bind(undo, layer, "Space", self._pan_while_held)
        layer.cursor = "crosshair" if layer.cursor == "standard" else layer.cursor
        undo.callback(self._restore_cursor)

    def _on_move(self, layer: Labels, event: Any) -> None:
        if not self._is_pressed:
            self._point = self._pixel(event)
            if not self._hover.isActive():
                self._hover.start()

    def _on_press(self, layer: Labels, event: Any) -> Iterator[None]:
        if "Alt" in event.modifiers:  # napari's zoom box.
            return
        point, button, start = self._pixel(event), event.button, np.array(event.pos)
        adjusted = self.tool if isinstance(self.tool, OutlineTool) and not layer.mouse_pan else None
        self._point, self._is_pressed, is_drag, across = point, True, False, 0.0
        self._hover.start()
        while event.type != "mouse_release":  # Its place counts too, as napari drops quick moves.
            yield
            is_drag |= math.dist(event.pos, start) > _CLICK_SLOP
            if adjusted and is_drag:
                moved, across = event.pos[0] - start[0] - across, event.pos[0] - start[0]
                adjusted.slack += _DRAG_GEARING * moved / pixel_on_screen(self._viewer, layer)
                self._preview()
        self._is_pressed = False
        if button in (_LEFT, _RIGHT) and (not is_drag or (adjusted and button == _LEFT)):
            with self._acting():
                self._click(point, button)
            self._preview()

    def _click(self, point: Point, button: int) -> None:
        if button == _LEFT:
            self.tool.click(self._context(), point)
        elif isinstance(self.tool, MarkBoxTool) and not self.tool.clicks:
            self.tool.unmark(point)
        else:
            self.tool.step_back()

    def _on_wheel(self, layer: Labels, event: Any) -> None:
        if isinstance(self.tool, OutlineTool) and (self._is_pressed or "Shift" in event.modifiers):
            self.tool.slack += 0.5 * float(np.sum(event.delta))
            event.handled = True
            self._preview()

    def _finish(self, layer: Labels, event: object = None) -> None:
        with self._acting():
            self.tool.finish(self._context())
        self._preview()

    def _escape(self, layer: Labels) -> None:
        if self.tool.clicks:
            self._start_over()
        else:
            self._put_down()

    def _pan_while_held(self, layer: Labels) -> Iterator[None]:
        layer.mouse_pan = True
        yield
        layer.mouse_pan = (
            layer.mode == "pan_zoom" and self._on_press not in layer.mouse_drag_callbacks
        )

    def _start_over(self, event: object = None) -> None:
        self.tool.reset()
        self._hover.start()

    def _follow_slider(self, event: object) -> None:
        stack, self._stack = self._stack, self._context().stack
        if not (self.tool.spans_planes and stack == self._stack):
            self.tool.reset()
        self._hover.start()

    def _follow_undo(self, event: object) -> None:
        if not self.tool.clicks:
            self._start_over()

    def _preview(self) -> None:
        lines = NO_LINES
        if self._point is not None and self._can_preview():
            with suppress(InputError):
                lines = self.tool.preview(self._context(), self._point)
        self._guides.show(self._layer, preview=lines)

    def _pixel(self, event: Any) -> Point:
        row, column = np.rint(world_to_data(self._viewer, self._layer, event.position))[-2:]
        return int(row), int(column)

    def _check_soon(self, event: object) -> None:
        self._check.start()

    def _put_down_if_left(self) -> None:
        if (
            self._viewer.layers.selection.active is not self._layer
            or self._layer.mode != "pan_zoom"
        ):
            self._put_down()

    def _restore_panning(self) -> None:
        self._layer.mouse_pan = self._layer.mode == "pan_zoom"

    def _restore_cursor(self) -> None:
        if self._layer.mode == "pan_zoom":
            self._layer.cursor = "standard"
