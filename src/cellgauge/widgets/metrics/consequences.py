"""What the scores mean for the user: the bias of their measurements, and what learning changed."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from napari.layers import Layer

from cellgauge.core.arrays import FloatArray
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, single_channel
from cellgauge.metrics.bias import bias_sentence
from cellgauge.metrics.evaluation import evaluate
from cellgauge.metrics.result import Evaluation
from cellgauge.study.examples import Example
from cellgauge.study.learning.provenance import learnt_cells
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.channels import channel_axis, channels_of
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.measurements import Subject
from cellgauge.widgets.metrics.scored_parts import ScoredParts

_ONE_PATCH = " A second complete patch would show how sure that is."


class Consequences:
    """Works these out in the background whenever the evaluation has changed.

    Attributes
    ----------
    bias
        A sentence; empty where the reference is nowhere complete.
    before
        The scores of the mask before learning, if it has learnt.
    learnt
        How many of the reference's cells lie where the mask's model has learnt.
    """

    def __init__(self, dock: Dock, on_change: Callable[[], object]) -> None:
        self.bias = ""
        self.before: Evaluation | None = None
        self.learnt = 0
        self.runner = dock.new_runner()
        self._viewer, self._on_change = dock.viewer, on_change
        self._subject: object = None

    def update(
        self, evaluation: Evaluation | None, scored: ScoredParts | None, image: Layer | None
    ) -> None:
        """Start the work, unless it was done for this evaluation and these layers."""
        if evaluation is None or scored is None:
            self.runner.abandon()
            self._subject = None
            self._show(("", None, 0))
            return
        subject = Subject.of(self._viewer, scored.mask, image)
        old_mask = scored.mask.layer.metadata.get(layers.BEFORE_KEY)
        if (key := (evaluation.parts, subject, id(old_mask))) == self._subject:
            return
        self._subject = key
        picture, channel = subject.channels(self._viewer), self._channel(subject)
        nuclei, reference = subject.nuclei and subject.nuclei.data, scored.described_reference()

        recipe = scored.mask.layer.metadata.get(layers.RECIPE_KEY)

        def work() -> tuple[str, Evaluation | None, int]:
            lit, name, before, learnt = evaluation, "", None, 0
            if picture is not None:
                with suppress(InputError):  # No colour of an RGB image may be the obvious one.
                    pixels = single_channel(picture, channel=channel)
                    lit = evaluation.with_intensities(pixels.data, nuclei)
                    if recipe is not None and (recipe.model or recipe.cell_model):
                        seen = Example("", pixels, reference).fingerprint
                        centres = np.column_stack([lit.columns["row"], lit.columns["column"]])
                        learnt = int(learnt_cells(recipe, seen, centres).sum())
                name = channel if isinstance(channel, str) else ""
            if old_mask is not None:
                frames = {part.frame for part in evaluation.parts}
                before = evaluate(old_mask[scored.mask.index], reference, frames=frames)
            sentence = bias_sentence(lit.bias, name)
            sentence += _ONE_PATCH * (bool(sentence) and len(lit.patch_totals) < 2)
            return sentence, before, learnt

        self.runner.submit(work, self._show)

    def learning_note(self) -> str:
        """Explain the trails, and warn of cells that cannot judge a mask that learnt from them."""
        notes = []
        if (error := self.before and self.before.summary.match_error) is not None:
            notes.append(f"Grey trails lead from before learning (match error {error:.3f}).")
        if self.learnt:
            notes.append(f"The mask learnt from {self.learnt:,} of these cells; they flatter it.")
        return " ".join(notes)

    def moves(self, evaluation: Evaluation) -> FloatArray:
        """Return, as (cells, 2, 2), each cell's TET and TEE before learning and now."""
        sides = [one.columns for one in (self.before, evaluation) if one is not None]
        if len(sides) < 2 or not np.array_equal(sides[0]["label"], sides[1]["label"]):
            return np.empty((0, 2, 2))
        return np.stack([np.column_stack([side["tet"], side["tee"]]) for side in sides], axis=1)

    def _channel(self, subject: Subject) -> Channel | None:
        """Return the channel that the mask outlines, else that in view, if there is a choice."""
        if subject.image is None:
            return None
        channels = channels_of(self._viewer, subject.image.layer)
        recipe = subject.mask.layer.metadata.get(layers.RECIPE_KEY)
        outlined = getattr(recipe, "outlined_channel", None)
        if len(channels) == 1 or outlined in [each.name for each in channels]:
            return None if len(channels) == 1 else outlined
        axis = channel_axis(subject.image.layer)
        in_view = None if axis is None else subject.image.index[axis]
        shown = [c for c in channels if c.layer is subject.image.layer and c.index == in_view]
        return shown[0].name if shown else None

    def _show(self, result: tuple[str, Evaluation | None, int]) -> None:
        if result != (self.bias, self.before, self.learnt):
            self.bias, self.before, self.learnt = result
            self._on_change()
