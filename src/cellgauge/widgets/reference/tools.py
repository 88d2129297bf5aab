"""The tools: what each previews under the pointer, and what a click with it commits."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy import ndimage as ndi

from cellgauge.core.arrays import Box, FloatArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin
from cellgauge.editing import corrections
from cellgauge.editing.edit import Edit, Point, Region, box_around, cell_at, check_inside, corner
from cellgauge.editing.outline import add_outlined, find_edge
from cellgauge.editing.patches import empty_box
from cellgauge.editing.trace import add_traced, live_wire
from cellgauge.widgets.reference.guides import (
    NO_LINES,
    Lines,
    box_lines,
    edit_lines,
    path_lines,
    pixel_on_screen,
    region_lines,
)
from cellgauge.widgets.reference.tool_context import ToolContext

#: A click this many screen pixels from a trace's first point closes it.
_CLOSING_DISTANCE = 8


class Tool:
    """A tool that acts on one click. Those that need more keep the earlier ones in ``clicks``."""

    name: str
    key: str
    hint: str
    hint_in_3d = ""
    #: Whether it takes cells from the mask, which must then be seen.
    needs_mask = False
    #: Whether its clicks are points of the stack, and so outlast a move to another plane.
    spans_planes = False

    def __init__(self) -> None:
        self.clicks: list[Point] = []

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Return the edit that a click here would make."""
        raise NotImplementedError

    def origin(self, context: ToolContext, edit: Edit) -> Origin:
        """Return the origin of the edit's new cells."""
        return Origin()

    def preview(self, context: ToolContext, point: Point) -> Lines:
        """Return the lines that show what a click here would do."""
        try:
            return edit_lines(context.labels, Edit(*context.in_view(*self.plan(context, point))))
        except InputError:
            return NO_LINES

    def click(self, context: ToolContext, point: Point) -> None:
        """Act on a click."""
        try:
            edit = self.plan(context, point)
        finally:
            self.reset()
        context.commit(edit, self.origin(context, edit))

    def finish(self, context: ToolContext) -> None:
        """Act on Enter or a double click."""

    def step_back(self) -> None:
        """Forget the last click."""
        del self.clicks[-1:]

    def reset(self) -> None:
        """Forget all that is not committed."""
        self.clicks = []


class OutlineTool(Tool):
    """One click inside a cell."""

    name, key = "Outline", "O"
    hint = "Click inside a cell. Drag right to loosen, left to tighten; hold Space to pan."

    def __init__(self) -> None:
        super().__init__()
        self.slack = 0.0
        self._found: tuple[Point, FloatArray] | None = None

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Fill the edge around the point, which is found once however much it is adjusted."""
        if self._found is None or self._found[0] != point:
            self._found = point, find_edge(context.image, context.labels, point, context.diameter())
        return add_outlined(context.labels, self._found[1], context.edited.new_id(), self.slack)

    def origin(self, context: ToolContext, edit: Edit) -> Origin:
        """Mark the cell as outlined."""
        return Origin("outlined")

    def reset(self) -> None:
        """Start the next cell from the image's own edge."""
        self.slack, self._found = 0.0, None


class TraceTool(Tool):
    """Clicks along an edge."""

    name, key = "Trace", "T"
    hint = "Click along the edge, then on the first point or Enter. Right-click steps back."

    def __init__(self) -> None:
        super().__init__()
        self._wires: list[FloatArray] = []

    def preview(self, context: ToolContext, point: Point) -> Lines:
        """Show the wires so far, the live one and the point that closes them."""
        if not self.clicks:
            return NO_LINES
        end = self.clicks[0] if self._closes(context, point) else point
        live = live_wire(context.image, self.clicks[-1], end)
        mark = _mark(context, self.clicks[0])
        return np.concatenate([path_lines(np.vstack([*self._wires, live])), mark])

    def click(self, context: ToolContext, point: Point) -> None:
        """Fix the live wire, or close the loop."""
        image = context.image
        if self._closes(context, point):
            self.finish(context)
        elif point not in self.clicks[-1:]:
            self._wires += [live_wire(image, last, point) for last in self.clicks[-1:]]
            self.clicks.append(point)

    def finish(self, context: ToolContext) -> None:
        """Close the loop and fill it."""
        if self.clicks:
            wires = [*self._wires, live_wire(context.image, self.clicks[-1], self.clicks[0])]
            context.commit(
                add_traced(context.labels, wires, context.edited.new_id()), Origin("traced")
            )
            self.reset()

    def step_back(self) -> None:
        """Forget the last click and the wire to it."""
        del self.clicks[-1:], self._wires[-1:]

    def reset(self) -> None:
        """Forget the whole line."""
        self.clicks, self._wires = [], []

    def _closes(self, context: ToolContext, point: Point) -> bool:
        return len(self.clicks) > 2 and np.hypot(*np.subtract(point, self.clicks[0])) <= _near(
            context
        )


class AcceptTool(Tool):
    """One click on a cell of the mask."""

    name, key = "Accept", "A"
    hint = "Click a cell of the mask to copy it in."
    needs_mask = True

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Copy the mask's cell, through the stack if the mask has one."""
        plane, stack = context.mask, context.stack_of(context.mask_layer)
        new_id = context.edited.new_id()
        if stack is None:
            return corrections.accept(context.labels, plane, point, new_id)
        return corrections.accept(context.stack.data, stack, context.in_stack(point), new_id)

    def origin(self, context: ToolContext, edit: Edit) -> Origin:
        """Name the mask."""
        assert context.mask_layer is not None
        return Origin("copied", context.mask_layer.name)


class CutTool(Tool):
    """One click deep in a clump, or two on its edge; in 3D, one deep in each of its cells."""

    name, key = "Cut", "C"
    hint = "Click the middle of a clump to split it, or its edge and then the opposite edge."
    hint_in_3d = (
        "Click the middle of one cell, then of the other, in any plane. Or click two edges."
    )
    spans_planes = True

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Cut from the first click, or else split the clump automatically."""
        stack, here, new_id = context.stack.data, context.in_stack(point), context.edited.new_id()
        if not self.clicks:
            if not self._splits_at_once(context, point):
                raise InputError("A click here starts a cut.")
            diameter = context.diameter()
            return corrections.split_clump(context.image_if_any, stack, point, diameter, new_id)
        first = self.clicks[0]
        if not context.depth:
            return corrections.cut(context.image_if_any, stack, first, point, new_id)
        image = context.stack_of(context.image_layer)
        if first[0] != here[0] or _is_deep(context, first[1:]):
            return corrections.cut_between(image, stack, first, here, new_id)
        made = corrections.cut(context.image_if_any, context.labels, first[1:], point, new_id)
        return corrections.extend_cut(image, stack, here[0], made, new_id)

    def origin(self, context: ToolContext, edit: Edit) -> Origin:
        """Pass the clump's origin on, since its pieces keep its outer edge."""
        before = context.stack.data[edit.box]
        return context.edited.origin(int(before[before != edit.patch][0]))

    def preview(self, context: ToolContext, point: Point) -> Lines:
        """Show the piece that would be cut off, or a straight line until there is one."""
        lines = super().preview(context, point)
        if not self.clicks:
            return lines
        first = self.clicks[0][-2:]
        lines = lines if len(lines) else path_lines(np.array([first, point], float))
        return np.concatenate([lines, _mark(context, first)])

    def click(self, context: ToolContext, point: Point) -> None:
        """Cut, or keep the click as the start of a cut."""
        if self.clicks or self._splits_at_once(context, point):
            super().click(context, point)
        else:
            self.clicks.append(context.in_stack(point))

    def _splits_at_once(self, context: ToolContext, point: Point) -> bool:
        return not context.depth and _is_deep(context, point)


class MergeTool(Tool):
    """A click on each of two cells."""

    name, key = "Merge", "J"
    hint = "Click a cell, then the one to join to it."
    hint_in_3d = "Click a cell, then the one to join to it, in this plane or another."
    spans_planes = True

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Keep the first id, unless only the second is copied: its edge is still the mask's."""
        labels, ends = context.stack.data, [self.clicks[0], context.in_stack(point)]
        ends.sort(key=lambda end: context.edited.origin(int(labels[end])).kind != "copied")
        return corrections.merge(labels, *ends)

    def preview(self, context: ToolContext, point: Point) -> Lines:
        """Show the first cell and the one under the pointer."""
        lines = [NO_LINES]
        for end in (*self.clicks, context.in_stack(point)):
            with suppress(InputError):
                cell = cell_at(context.stack.data, end)
                lines.append(region_lines(Region(*context.in_view(*cell))))
        return np.concatenate(lines)

    def click(self, context: ToolContext, point: Point) -> None:
        """Choose the first cell, or merge."""
        cell_at(context.labels, point)
        if self.clicks:
            super().click(context, point)
        else:
            self.clicks.append(context.in_stack(point))


class DeleteTool(Tool):
    """One click on a cell."""

    name, key = "Delete", "D"
    hint = "Click a cell to remove it."
    hint_in_3d = "Click a cell to remove it from every plane."

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Remove the cell."""
        return corrections.delete(context.stack.data, context.in_stack(point))


class NotACellTool(Tool):
    """One click on a false object, wherever it is."""

    name, key = "Not a cell", "Q"
    hint = "Click an object of the mask that is not a cell, anywhere in the image."
    needs_mask = True

    def __init__(self, mark_empty: Callable[[Box], object]) -> None:
        super().__init__()
        self._mark_empty = mark_empty

    def preview(self, context: ToolContext, point: Point) -> Lines:
        """Show the object under the pointer."""
        return region_lines(self._object(context, point))

    def click(self, context: ToolContext, point: Point) -> None:
        """Delete the object if it is drawn, and mark its place as holding no cell."""
        found = self._object(context, point)
        with context.edited.one_undo_step():
            if context.labels[point]:
                context.commit(DeleteTool().plan(context, point), Origin())
            others = [] if context.mask_layer is None else [context.mask]
            self._mark_empty(empty_box(found, context.labels, *others))

    def _object(self, context: ToolContext, point: Point) -> Region:
        check_inside(point, context.labels.shape)
        return cell_at(context.labels if context.labels[point] else context.mask, point)


class FillTool(Tool):
    """One click inside a painted outline."""

    name, key = "Fill", "I"
    hint = "Click inside an outline that you painted with the brush."

    def plan(self, context: ToolContext, point: Point) -> Edit:
        """Fill the outline."""
        return corrections.fill(context.labels, point)


class MarkBoxTool(Tool):
    """Two corners of a box in which every cell is drawn."""

    name, key = "Own box", "W"
    hint = "Click two corners of a box in which every cell is drawn. Right-click one to unmark it."

    def __init__(self, mark: Callable[[Box], object], unmark: Callable[[Point], object]) -> None:
        super().__init__()
        self._mark, self.unmark = mark, unmark

    def preview(self, context: ToolContext, point: Point) -> Lines:
        """Show the box from the first corner."""
        if not self.clicks:
            return NO_LINES
        return box_lines(box_around([*self.clicks, point], 0, context.labels.shape))

    def click(self, context: ToolContext, point: Point) -> None:
        """Keep the first corner, or mark the box."""
        self.clicks.append(point)
        if len(self.clicks) == 2:
            box = box_around(self.clicks, 0, context.labels.shape)
            self.reset()
            if min(side.stop - side.start for side in box) < 2:
                raise InputError("That box is empty; click two opposite corners.")
            self._mark(box)


def _near(context: ToolContext) -> float:
    """Return the distance, in the labels' pixels, that counts as a hit on a point."""
    return max(_CLOSING_DISTANCE / pixel_on_screen(context.viewer, context.edited.layer), 1.5)


def _mark(context: ToolContext, point: Point) -> Lines:
    diamond = np.array([(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 0)])
    return path_lines(point + 0.7 * _near(context) * diamond)


def _is_deep(context: ToolContext, point: Point) -> bool:
    """Tell a click in the middle of a cell from one that is meant for its edge."""
    try:
        box, mask = cell_at(context.labels, point)
    except InputError:
        return False
    depth = ndi.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    return bool(depth[tuple(point - corner(box))] > max(0.35 * depth.max(), 2))
