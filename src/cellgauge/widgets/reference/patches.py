"""The part of the dock that says where the reference is complete, and how sure the score is."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from cellgauge.core.arrays import Array, Box
from cellgauge.core.errors import InputError
from cellgauge.editing.edit import Point
from cellgauge.editing.patches import PatchScore, holds, next_patch, score_patches
from cellgauge.widgets.common.completeness import PartialSwitch
from cellgauge.widgets.common.controls import Message
from cellgauge.widgets.common.layers import data_to_world, full_data, update_reference
from cellgauge.widgets.common.runner import Runner
from cellgauge.widgets.reference.guides import NO_LINES, Guides, box_lines
from cellgauge.widgets.reference.tool_context import ToolContext

#: The view shows a patch with this much around it, for the cells that cross its edge.
_VIEW_MARGIN = 1.7
_HINT = "Draw every cell that reaches into the blue box, then press Complete."


class PatchControls:
    """Random patches, the user's own boxes, and the score within them.

    Attributes
    ----------
    current
        The patch being drawn, with a side for every axis of the layer.
    partial
        Ticked unless the whole plane in view is complete.
    runner
        Scores the patches; its message shows the result.
    """

    def __init__(self, context: Callable[[], ToolContext], guides: Guides, runner: Runner) -> None:
        self._context, self._guides = context, guides
        self.current: Box | None = None
        self.random = np.random.default_rng()
        self.runner = runner
        self.hint = Message()
        self.partial = PartialSwitch(
            "Untick it once every cell of the image, or of the plane in view, is drawn."
        )
        self.partial.value = True

    def go_to_next(self, side: int) -> None:
        """Show a random patch that is not complete yet."""
        context = self._context()
        if not self.partial.value:
            raise InputError(
                "The image is complete; tick “Only some cells are drawn” to sample it."
            )
        box = next_patch(context.labels.shape, side, self._boxes_in_view(), self.random)
        self.current = context.plane.layer_box(box)
        layer, camera = context.edited.layer, context.viewer.scene.camera
        ends = product(*((side.start - 0.5, side.stop - 0.5) for side in box))
        corners = np.array(
            [data_to_world(context.viewer, layer, context.plane.to_layer(end)) for end in ends]
        )
        corners = corners[:, np.subtract(context.viewer.dims.displayed, context.viewer.dims.ndim)]
        camera.center = tuple(corners.mean(axis=0))
        camera.zoom = min(context.viewer.canvas.size / np.ptp(corners, axis=0)) / _VIEW_MARGIN
        self.show()

    def complete_current(self) -> None:
        """Mark the patch being drawn as complete."""
        if self.current is None:
            raise InputError("Press Next patch first, and draw every cell in it.")
        box, self.current = self.current, None
        self._store([*self._boxes(), box])

    def mark(self, box: Box) -> None:
        """Mark a box of the plane in view as complete. It narrows a reference complete all over."""
        self._store([*self._boxes(), self._context().plane.layer_box(box)])

    def unmark(self, point: Point) -> None:
        """Take back the newest complete box under a click."""
        boxes = self._boxes()
        clicked = [box for box in boxes if holds(box, self._context().plane.to_layer(point))]
        if not clicked:
            raise InputError("There is no complete box here.")
        boxes.remove(clicked[-1])
        self._store(boxes)

    def mark_whole(self, is_complete: bool) -> None:
        """Mark the plane in view as complete or not. Patches within it are kept either way."""
        context = self._context()
        whole = context.plane.layer_box(tuple(slice(0, size) for size in context.labels.shape))
        boxes = self._boxes()
        if context.edited.reference.complete is True:
            planes = np.ndindex(context.edited.reference.shape[:-2])
            boxes = [(*(slice(at, at + 1) for at in plane), *whole[-2:]) for plane in planes]
        self._store([box for box in boxes if box != whole] + [whole] * is_complete)

    def show(self) -> None:
        """Draw the boxes of the plane in view."""
        context, boxes = self._context(), self._boxes_in_view()
        whole = tuple(slice(0, size) for size in context.labels.shape)
        with self.partial.changed.blocked():
            self.partial.value = (
                context.edited.reference.complete is not True and whole not in boxes
            )
        is_in_view = self.current is not None and self.current == context.plane.layer_box(
            self.current[-2:]
        )
        self.hint.say(_HINT if is_in_view else "")
        self._guides.show(
            context.edited.layer,
            complete=np.concatenate([NO_LINES, *(box_lines(box) for box in boxes if box != whole)]),
            patch=box_lines(self.current[-2:]) if self.current and is_in_view else NO_LINES,
        )

    def score(self) -> None:
        """Score the mask in the complete boxes, and say how sure that is."""
        context, boxes = self._context(), self._boxes()
        count = f"{len(boxes)} complete patch{'es' * (len(boxes) != 1)}"
        labels, layer = context.edited.reference.data, context.mask_layer
        self.runner.abandon()
        if not boxes and self.partial.value:
            self.runner.submit(partial(_drawn_cells, context.labels), self.runner.message.say)
        elif not boxes or not (self.partial.value or labels.ndim > 2):
            self.runner.message.say("")
        elif (
            layer is None or layer is context.edited.layer or full_data(layer).shape != labels.shape
        ):
            self.runner.message.say(f"{count}. Choose a mask to see its score in them.")
        else:
            by_plane, mask = defaultdict(list), full_data(layer)
            for box in boxes:
                for plane in product(*(range(side.start, side.stop) for side in box[:-2])):
                    by_plane[plane].append(box[-2:])
            self.runner.submit(
                lambda: score_patches(
                    [(mask[p], labels[p].copy(), b) for p, b in by_plane.items()]
                ),
                lambda score: self.runner.message.say(_sentence(count, layer.name, score)),
                "Scoring the patches…",
            )

    def _boxes(self) -> list[Box]:
        complete = self._context().edited.reference.complete
        return [] if isinstance(complete, bool) else list(complete)

    def _boxes_in_view(self) -> list[Box]:
        plane = self._context().plane
        return list(filter(None, map(plane.box_of, self._boxes())))

    def _store(self, boxes: list[Box]) -> None:
        edited = self._context().edited
        everything = tuple(slice(0, size) for size in edited.reference.shape)
        complete = True if boxes == [everything] else tuple(boxes) or False
        update_reference(edited.layer, complete=complete)
        self.show()


def _drawn_cells(labels: Array) -> str:
    plane = np.asarray(labels)
    count = len(np.unique(plane[plane > 0]))
    return f"{count:,} {'cell is' if count == 1 else 'cells are'} drawn." if count else ""


def _sentence(count: str, mask: str, score: PatchScore) -> str:
    start = f"{count}, {score.cells} cells."
    if score.interval is None:
        return f"{start} Complete another to see how sure the score is."
    mean, low, high = score.interval
    return f"{start} Match error of {mask}: {mean:.2f} (95% interval {low:.2f} to {high:.2f})."
