"""The part of the dock that leads from patch to patch, and marks them complete."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from cellgauge.core.arrays import Array, Box, box_within, grow_box
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin, Reference
from cellgauge.editing.edit import Edit, Point
from cellgauge.editing.patches import PatchScore, copy_cells, holds, next_patch, score_patches
from cellgauge.widgets.common.completeness import PartialSwitch
from cellgauge.widgets.common.controls import Message
from cellgauge.widgets.common.layers import data_to_world, full_data, is_learned, update_reference
from cellgauge.widgets.common.runner import Runner
from cellgauge.widgets.reference.guides import NO_LINES, Guides, box_lines, cross_lines
from cellgauge.widgets.reference.tool_context import ToolContext

#: The view shows a patch with this much around it, for the cells that cross its edge.
_VIEW_MARGIN = 1.5
_NEXT = "Next patch goes to a random box of about ten cells. Two or three usually do."
_DRAW = "Draw every cell that reaches into the blue box, then press Complete."
_CORRECT = (
    "Check each cell that reaches into the blue box: fix, delete or add, then press Complete."
)


@dataclass(frozen=True, eq=False)
class OpenPatch:
    """The patch that is being drawn. Its boxes have a side for every axis of the layer.

    Attributes
    ----------
    is_picked
        Whether it was picked for what it shows, rather than at random.
    around, found
        A larger box, and the cells that the mask had there when the patch was opened.
    copied, copied_ids
        The edit that copied the mask's cells in, and their ids.
    """

    box: Box
    is_picked: bool
    around: Box
    found: Array | None
    copied: Edit | None
    copied_ids: range


class PatchControls:
    """Random patches, the user's own boxes, and the score within them.

    Attributes
    ----------
    open
        The patch being drawn, if there is one.
    scores
        The mask's score on each completed random patch, as it was when the patch was opened.
    partial
        Ticked unless the whole plane in view is complete.
    runner
        Scores the patches; its message shows the result.
    """

    def __init__(self, context: Callable[[], ToolContext], guides: Guides, runner: Runner) -> None:
        self._context, self._guides = context, guides
        self.open: OpenPatch | None = None
        self.scores: list[PatchScore] = []
        self.random = np.random.default_rng()
        self.runner = runner
        self.hint = Message(lines=2)
        self.partial = PartialSwitch(
            "Untick it once every cell of the image, or of the plane in view, is drawn."
        )
        self.partial.value = True

    @property
    def current(self) -> Box | None:
        """The box of the patch being drawn."""
        return self.open.box if self.open else None

    def random_box(self, side: int) -> Box:
        """Choose a box of the plane in view that is not complete yet."""
        shape = self._context().labels.shape
        if self._is_plane_complete():
            raise InputError(
                "The image is complete; under More, tick “Only some cells are drawn” to sample it."
            )
        return next_patch(shape, side, self._boxes_in_view(), self.random)

    def go_to(self, box: Box, copy_mask: bool, is_picked: bool = False) -> None:
        """Open a patch in the plane in view, as one undo step, and zoom to it."""
        context = self._context()
        edited, plane = context.edited, context.plane
        around = grow_box(box, box[0].stop - box[0].start, plane.shape)
        source = None if context.mask_layer is edited.layer else context.mask_layer
        mask = None if source is None else context.mask
        judged = context.labels if edited.is_a_mask else mask
        found = None if judged is None else np.array(judged[around])
        with edited.one_undo_step():
            self._withdraw_copies()
            first, copied = edited.new_id(), None
            if copy_mask and source is not None and not edited.is_a_mask:
                edit = copy_cells(context.labels, context.mask, box, self._boxes_in_view(), first)
                context.commit(edit, Origin("copied", source.name))
                copied = Edit(plane.layer_box(edit.box), edit.patch)
            boxes = plane.layer_box(box), is_picked, plane.layer_box(around)
            self._set_open(OpenPatch(*boxes, found, copied, range(first, edited.new_id())))
        self.zoom_to(box)

    def zoom_to(self, box: Box) -> None:
        """Fill the view with a box of the plane in view."""
        context = self._context()
        viewer, plane = context.viewer, context.plane
        ends = plane.to_layer(list(product(*((side.start - 0.5, side.stop - 0.5) for side in box))))
        corners = np.array([data_to_world(viewer, plane.layer, end) for end in ends])
        corners = corners[:, np.subtract(viewer.dims.displayed, viewer.dims.ndim)]
        viewer.scene.camera.center = tuple(corners.mean(axis=0))
        viewer.scene.camera.zoom = min(viewer.canvas.size / np.ptp(corners, axis=0)) / _VIEW_MARGIN

    def complete_current(self) -> bool:
        """Mark the patch being drawn as complete, and tell whether it or the mask had a cell."""
        if (patch := self.open) is None:
            raise InputError("Press Next patch first, and draw every cell in it.")
        edited = self._context().edited
        drawn = full_data(edited.layer)[patch.around]
        drawn = drawn.reshape(drawn.shape[-2:])
        found = 0 * drawn if patch.found is None else patch.found
        score = score_patches([(found, drawn, [box_within(patch.box, patch.around)[-2:]])])
        has_cells = not np.isnan(score.error)
        with edited.one_undo_step():
            self._store([*self._boxes(), patch.box], picked=patch.is_picked)
            self._set_open(None)
            if has_cells and patch.found is not None and not patch.is_picked:
                edited.undoably(partial(self.scores.append, score), partial(self._forget, score))
        return has_cells

    def mark(self, box: Box, is_picked: bool = False) -> None:
        """Mark a box of the plane in view as complete. It narrows a reference complete all over."""
        self._store([*self._boxes(), self._context().plane.layer_box(box)], is_picked)

    def mark_empty(self, box: Box) -> None:
        """Mark a false object's box as complete, unless it lies in a patch or a complete plane."""
        plane = self._context().plane
        centre = [(side.start + side.stop - 1) / 2 for side in box]
        boxes = [*self._boxes_in_view(), self.current and plane.box_of(self.current)]
        if not self._is_plane_complete() and not any(holds(b, centre) for b in boxes if b):
            self.mark(box, is_picked=True)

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
        whole, boxes = self._whole_plane(), self._boxes()
        if self._reference.complete is True:
            planes = np.ndindex(self._reference.shape[:-2])
            boxes = [(*(slice(at, at + 1) for at in plane), *whole[-2:]) for plane in planes]
        self._store([box for box in boxes if box != whole] + [whole] * is_complete)

    def show(self) -> None:
        """Draw the boxes of the plane in view; a picked one that holds no cell gets a cross."""
        context, whole = self._context(), self._whole_plane()[-2:]
        with self.partial.changed.blocked():
            self.partial.value = not self._is_plane_complete()
        current = self.current and context.plane.box_of(self.current)
        has_cells = current and context.labels[current].any()
        self.hint.say(_NEXT if not current else _CORRECT if has_cells else _DRAW)
        picked = context.plane.reference().picked
        crossed = [box for box in picked if not context.labels[box].any()]
        framed = [box for box in self._boxes_in_view() if box not in (whole, *crossed)]
        self._guides.show(
            context.edited.layer,
            complete=np.concatenate([NO_LINES, *map(box_lines, framed)]),
            empty=np.concatenate([NO_LINES, *map(cross_lines, crossed)]),
            patch=box_lines(current) if current else NO_LINES,
        )

    def score(self) -> None:
        """Score the mask in the complete boxes that were not picked, and say how sure that is."""
        context, reference = self._context(), self._reference
        boxes = [box for box in self._boxes() if box not in reference.picked]
        count = f"{len(boxes)} complete patch{'es' * (len(boxes) != 1)}"
        labels, layer = reference.data, context.mask_layer
        self.runner.abandon()
        if not boxes and self.partial.value and not context.edited.is_a_mask:
            self.runner.submit(partial(_drawn_cells, context.labels), self.runner.message.say)
        elif not boxes or not (self.partial.value or labels.ndim > 2):
            self.runner.message.say("")
        elif layer in (None, context.edited.layer) or full_data(layer).shape != labels.shape:
            self.runner.message.say(f"{count}.")
        elif is_learned(layer):  # Its score on the patches that taught it would mean nothing.
            self.runner.message.say("")
        else:
            by_plane, mask = defaultdict(list), full_data(layer)
            for box in boxes:
                for plane in product(*(range(side.start, side.stop) for side in box[:-2])):
                    by_plane[plane].append(box[-2:])
            is_copied = Origin("copied", layer.name) in reference.origins.values()
            self.runner.submit(
                lambda: score_patches(
                    [(mask[p], labels[p].copy(), b) for p, b in by_plane.items()]
                ),
                lambda score: self.runner.message.say(
                    _sentence(count, layer.name, score, is_copied)
                ),
                "Scoring the patches…",
            )

    @property
    def _reference(self) -> Reference:
        return self._context().edited.reference

    def _boxes(self) -> list[Box]:
        complete = self._reference.complete
        return [] if isinstance(complete, bool) else list(complete)

    def _boxes_in_view(self) -> list[Box]:
        return list(filter(None, map(self._context().plane.box_of, self._boxes())))

    def _whole_plane(self) -> Box:
        plane = self._context().plane
        return plane.layer_box(tuple(slice(0, size) for size in plane.shape))

    def _is_plane_complete(self) -> bool:
        return self._reference.complete is True or self._whole_plane() in self._boxes()

    def _store(self, boxes: list[Box], picked: bool = False) -> None:
        """Replace the complete boxes, as one undo step; ``picked`` describes the last of them."""
        edited, before = self._context().edited, self._reference
        everything = tuple(slice(0, size) for size in before.shape)
        update = partial(update_reference, edited.layer)
        edited.undoably(
            partial(
                update,
                complete=True if boxes == [everything] else tuple(boxes) or False,
                picked=(*(box for box in before.picked if box in boxes), *boxes[-1:] * picked),
            ),
            partial(update, complete=before.complete, picked=before.picked),
        )
        self.show()

    def _set_open(self, patch: OpenPatch | None) -> None:
        set_open = partial(setattr, self, "open")
        self._context().edited.undoably(partial(set_open, patch), partial(set_open, self.open))
        self.show()

    def _forget(self, score: PatchScore) -> None:
        self.scores[:] = [other for other in self.scores if other is not score]

    def _withdraw_copies(self) -> None:
        """Take the cells that nobody touched out of a patch that is left unfinished."""
        if self.open is None or self.open.copied is None:
            return
        edited, (box, copied) = self._context().edited, self.open.copied
        now = np.array(full_data(edited.layer)[box], np.int64).reshape(copied.shape)
        touched = np.union1d(now[now != copied], copied[now != copied])
        now[np.isin(now, np.setdiff1d(self.open.copied_ids, touched))] = 0
        edited.apply(Edit(box, now), Origin())


def _drawn_cells(labels: Array) -> str:
    plane = np.asarray(labels)
    count = len(np.unique(plane[plane > 0]))
    return f"{count:,} {'cell is' if count == 1 else 'cells are'} drawn." if count else ""


def _sentence(count: str, mask: str, score: PatchScore, is_copied: bool) -> str:
    start = f"{count}, {score.cells} cells."
    if score.interval is None:
        return f"{start} Complete another to see how sure the score is."
    mean, low, high = score.interval
    caveat = " Cells that you kept from it count as perfect." * is_copied
    interval = f"95% interval {low:.2f} to {high:.2f}"
    return f"{start} Match error of {mask}: {mean:.2f} ({interval}).{caveat}"
