"""The measures that need the image or the contours, taken only while they are on show."""

from collections.abc import Callable

import numpy as np
from napari.layers import Labels

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.image import single_channel
from cellgauge.metrics.edges import edge_quality
from cellgauge.metrics.layout import matching_image
from cellgauge.metrics.result import Evaluation
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import plane_in_view, plane_index
from cellgauge.widgets.common.slicing import LayerPart
from cellgauge.widgets.metrics.figures import all_figures
from cellgauge.widgets.metrics.live import LiveEvaluation
from cellgauge.widgets.metrics.overlays import Overlays
from cellgauge.widgets.metrics.tabs import EDGES, SCORES, Tabs

#: No more than ``benchmarks/een.py`` shows.
_EEN_WORTH = "A high EEN hints at a poor outline; a low one is no proof of a good one."


class Measuring:
    """Fills the Edges and Scores tabs, and adds the columns that the chosen plot needs."""

    def __init__(self, dock: Dock, live: LiveEvaluation, tabs: Tabs) -> None:
        self._viewer, self._runner, self._live, self._tabs = dock.viewer, dock.runner, live, tabs
        self._taken: tuple[object, ...] = ()

    @property
    def is_due(self) -> bool:
        """Whether something on show needs measures that have not been asked for."""
        tabs = self._tabs
        on_show = tabs.plot_needs_image or tabs.currentIndex() in (EDGES, SCORES)
        return on_show and self._live.evaluation is not None and self._taken != self._subject()

    def update(self) -> None:
        """Start measuring if that is due; else show what was measured."""
        evaluation, tabs = self._live.evaluation, self._tabs
        if evaluation is None or self._runner.busy:
            return
        if self.is_due:
            self._taken = self._subject()
            self._live.extend(self.work(tabs.currentIndex() == SCORES), "Measuring…")
        elif tabs.currentIndex() == SCORES:
            tabs.figures.setText(all_figures(evaluation))
        elif "een_flag" in evaluation.columns:
            tabs.flagged.say(_sentence(evaluation.columns["een_flag"], "cells"))
        else:
            tabs.flagged.say("Edges are measured in the image, so open that too.")

    def work(self, distances: bool = False) -> Callable[[Evaluation], Evaluation]:
        """Return work for another thread that adds the image's measures, if there is an image."""
        part, channel = self._image_part(), self._tabs.chosen_channel
        pixels = None if part is None else part.data

        def measure(evaluation: Evaluation) -> Evaluation:
            if pixels is not None:
                layout = evaluation.scoring.layout
                evaluation = evaluation.with_image(matching_image(pixels, layout, None, channel))
            if distances:
                _ = evaluation.summary.hausdorff
            return evaluation

        return measure

    def flag_objects(self, mask: Labels, overlays: Overlays) -> None:
        """Outline the mask's objects whose EEN is over the cut-off, on the plane in view."""
        tabs, index = self._tabs, plane_index(self._viewer, mask)
        plane, image = (plane_in_view(self._viewer, layer) for layer in (mask, tabs.image.value))
        channel, cutoff = tabs.chosen_channel, tabs.een_cutoff.value

        def find() -> tuple[IntArray, BoolArray]:
            labels = np.asarray(plane)
            edges = edge_quality(labels, single_channel(image, channel=channel))
            flags = edges.een > cutoff
            return np.where(np.isin(labels, edges.label[flags]), labels, 0), flags

        def show(found: tuple[IntArray, BoolArray]) -> None:
            overlays.outline_objects(mask, index, found[0])
            tabs.flagged.say(_sentence(found[1], "objects"))

        self._runner.submit(find, show, "Measuring…")

    def _image_part(self) -> LayerPart | None:
        scored, image = self._live.scored, self._tabs.image.value
        if image is None or scored is None:
            return None
        return LayerPart.under(self._viewer, image, scored.mask.axes)

    def _subject(self) -> tuple[object, ...]:
        tabs, evaluation, part = self._tabs, self._live.evaluation, self._image_part()
        source = part and (part, id(part.layer.data))
        parts = evaluation and evaluation.parts
        return parts, source, tabs.chosen_channel, tabs.currentIndex() == SCORES


def _sentence(flags: BoolArray, things: str) -> str:
    return f"{np.count_nonzero(flags):,} of {len(flags):,} {things} are flagged. {_EEN_WORTH}"
