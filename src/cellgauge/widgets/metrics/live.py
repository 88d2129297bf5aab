"""An evaluation that keeps up with its layers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from time import monotonic
from typing import Any

from napari.components import ViewerModel
from napari.layers import Labels

from cellgauge.core.arrays import Box
from cellgauge.core.errors import InputError
from cellgauge.metrics.evaluation import Evaluation, evaluate
from cellgauge.plots.stamps import compile_stamps
from cellgauge.widgets.common.layers import REFERENCE_KEY, full_data, plain_shape
from cellgauge.widgets.common.runner import Runner
from cellgauge.widgets.common.slicing import LayerPart
from cellgauge.widgets.metrics.changes import Changes
from cellgauge.widgets.metrics.scored_parts import Scope, ScoredParts

#: The most pixels that are read on the UI thread at once: about a screen frame's worth of time.
_AT_ONCE = 2**24
#: Silent changes are looked for in this many pixels at a time, and at most this often.
_PER_POLL, _POLL_SECONDS = 2**23, 0.5
_WAIT_PIXELS = 2**22


@dataclass(frozen=True)
class Request:
    """What to score, and the options for :func:`cellgauge.evaluate`."""

    mask: Labels
    reference: Labels
    scope: Scope | None = None
    second: Labels | None = None
    options: dict[str, Any] = field(default_factory=dict)


class LiveEvaluation:
    """Scores in the background when the request changes, and locally after an edit.

    Parameters
    ----------
    on_change
        Called whenever ``evaluation`` or ``problem`` is new.
    """

    def __init__(
        self, viewer: ViewerModel, runner: Runner, on_change: Callable[[], object]
    ) -> None:
        self.evaluation: Evaluation | None = None
        self.scored: ScoredParts | None = None
        self.problem = ""
        #: Whether the evaluation comes from an edit, rather than from a new request.
        self.was_edited = False
        self._viewer, self._runner, self._on_change = viewer, runner, on_change
        self._request: Request | None = None
        self._changes = Changes(viewer, self.catch_up)
        self._basis: object = None
        self._is_scoring = False
        self._polls, self._last_poll = count(), 0.0

    def request(self, request: Request | None) -> None:
        """Score something else, or nothing."""
        if request == self._request:
            return
        self._request, self._basis = request, None
        layers = (request.mask, request.reference, request.second) if request else ()
        self._changes.watch(*(layer for layer in layers if layer is not None))
        if request:
            self.catch_up()
        else:
            self._clear("")

    def wait(self) -> None:
        """Finish the scoring that is under way, unless the layers are large enough to be felt."""
        request = self._request
        if self._is_scoring and request and math.prod(plain_shape(request.mask)) <= _WAIT_PIXELS:
            self._runner.wait()

    def extend(self, work: Callable[[Evaluation], Evaluation], message: str) -> None:
        """Add costly measures to the evaluation in the background, unless an edit comes first."""
        if self.evaluation is not None and not self._is_scoring:
            keep = partial(setattr, self, "evaluation")
            self._runner.submit(partial(work, self.evaluation), keep, message, self._on_change)

    def catch_up(self, event: object = None) -> None:
        """Bring the evaluation up to date with the layers and sliders, as cheaply as possible."""
        if (request := self._request) is None:
            return
        try:
            scored = ScoredParts.of(self._viewer, request.mask, request.reference, request.scope)
            if (basis := _basis(scored)) != self._basis:
                self._basis = basis
                self._changes.take()
                self._score(scored, request)
            elif not self._is_scoring:
                self._follow_edits(scored, request)
        except InputError as error:
            self._basis = None
            if str(error) != self.problem:
                self._clear(str(error))

    def _follow_edits(self, scored: ScoredParts, request: Request) -> None:
        edits, evaluation = self._changes.take(), self.evaluation
        # The second reference's region depends on both references.
        moves_region = request.second is not None and any(
            layer in (request.second, request.reference) for layer, _ in edits
        )
        if evaluation is None or moves_region:
            if edits:
                self._score(scored, request)
            return
        boxes = list(filter(None, (scored.box_of(layer, box) for layer, box in edits)))
        if not edits and scored.in_memory and monotonic() > self._last_poll + _POLL_SECONDS:
            self._last_poll = monotonic()
            boxes = [self._next_slab(scored)]
        if not boxes:
            return
        changed = tuple(
            slice(min(side.start for side in sides), max(side.stop for side in sides))
            for sides in zip(*boxes, strict=True)
        )
        arrays = scored.mask.data, scored.reference.data
        rescore = partial(evaluation.after_edit, *arrays, changed)
        if (
            scored.in_memory
            and _pixels_to_read(evaluation, scored, changed, bool(edits)) <= _AT_ONCE
        ):
            if (result := rescore()) is not evaluation:
                self._runner.abandon()
                self.was_edited = True
                self._show(result)
        elif edits:
            self._submit(rescore, scored, was_edited=True)

    def _next_slab(self, scored: ScoredParts) -> Box:
        sides, axis = [slice(0, size) for size in scored.mask.shape], 0
        if scored.frame is not None:
            time = scored.mask.axes.index("T")
            sides[time], axis = slice(scored.frame, scored.frame + 1), int(time == 0)
        size, turns = scored.mask.shape[axis], math.ceil(_pixels(sides) / _PER_POLL)
        turn = next(self._polls) % turns
        sides[axis] = slice(size * turn // turns, size * (turn + 1) // turns)
        return tuple(sides)

    def _score(self, scored: ScoredParts, request: Request) -> None:
        work = partial(
            evaluate,
            scored.mask.data,
            scored.described_reference(),
            second_reference=None
            if request.second is None
            else LayerPart.under(self._viewer, request.second, scored.mask.axes).data,
            frames=None if scored.frame is None else [scored.frame],
            axes=scored.mask.axes,
            **request.options,
        )
        self._submit(work, scored, was_edited=False)

    def _submit(
        self, work: Callable[[], Evaluation], scored: ScoredParts, was_edited: bool
    ) -> None:
        def deliver(evaluation: Evaluation) -> None:
            self._is_scoring, self.scored, self.was_edited = False, scored, was_edited
            self._show(evaluation)
            self.catch_up()

        def end() -> None:
            if self._is_scoring and not self._runner.busy:  # It failed, or was cancelled.
                self._is_scoring = False
                self.evaluation, self.problem = None, "There are no scores for these layers."
                self._on_change()

        def prepare() -> Evaluation:
            compile_stamps()
            return work()

        self._is_scoring = True
        self._runner.submit(prepare, deliver, "Scoring…", end)

    def _show(self, evaluation: Evaluation) -> None:
        self.evaluation, self.problem = evaluation, ""
        self._on_change()

    def _clear(self, problem: str) -> None:
        if self._is_scoring or self.evaluation is not None:
            self._runner.abandon()
        self.evaluation, self.scored, self.problem, self._is_scoring = None, None, problem, False
        self._on_change()


def _basis(scored: ScoredParts) -> object:
    """Gather all that, when it changes, calls for scoring afresh."""
    mask, reference = scored.mask.layer, scored.reference.layer
    facts = dict(reference.metadata.get(REFERENCE_KEY, {}))
    facts["origins"] = dict(facts.get("origins", {}))
    layers = [(id(full_data(one)), tuple(one.scale), one.units) for one in (mask, reference)]
    return scored, facts, layers


def _pixels_to_read(
    evaluation: Evaluation, scored: ScoredParts, changed: Box, is_edit: bool
) -> int:
    """Count whole rows; after an edit to a binary side, the frame is labelled afresh too."""
    sides = dict(zip(scored.mask.axes, changed, strict=True), X=slice(0, scored.mask.shape[-1]))
    if scored.frame is not None:
        del sides["T"]
    relabels = is_edit and any(p.binary_mask or p.binary_reference for p in evaluation.parts)
    frame = _pixels(evaluation.parts[0].matching.table.box)
    return _pixels(list(sides.values())) + 4 * frame * relabels


def _pixels(sides: Box | list[slice]) -> int:
    return math.prod(side.stop - side.start for side in sides)
