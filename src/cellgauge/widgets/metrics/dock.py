"""The Metrics dock."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from magicgui.widgets import CheckBox
from napari.components import ViewerModel
from napari.layers import Labels, Vectors

from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.io.labels import read_labels
from cellgauge.io.tables import write_csv
from cellgauge.metrics.result import Evaluation
from cellgauge.metrics.verdict import copying_note, looks_partial, verdict
from cellgauge.plots.export import save_figure
from cellgauge.plots.scatter import scatter_figure
from cellgauge.plots.series import TET_TEE
from cellgauge.widgets.common.controls import Message, button, plot_theme, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import add_labels_on, plain_shape
from cellgauge.widgets.metrics.choices import Choices
from cellgauge.widgets.metrics.consequences import Consequences
from cellgauge.widgets.metrics.live import LiveEvaluation, Request
from cellgauge.widgets.metrics.measuring import Measuring
from cellgauge.widgets.metrics.overlays import Overlays
from cellgauge.widgets.metrics.panel import ResultPanel
from cellgauge.widgets.metrics.selection import CellSelection
from cellgauge.widgets.metrics.tabs import Tabs

_FIGURE_FILES = "PNG (*.png);;SVG (*.svg);;PDF (*.pdf)"
_TRY_PARTIAL = "Most of the mask lies outside the drawn cells. If you drew only some, tick the box."
_BIAS_HELP = (
    "How far this mask's count and means are from the reference's, with 95% intervals. "
    "It comes from where the reference is complete."
)
#: Slower views wait for a pause this long, so that they never hold up the brush.
_PAUSE_MS = 120


class MetricsDock(Dock):
    """Scores a mask against a reference, and follows every edit to either.

    Attributes
    ----------
    mask, reference
        The choices of layer.
    file_runner
        Reads and writes files. It is apart from ``runner``, whose job any edit replaces.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.choices = Choices(self, self._request, self._ask_labels)
        self.mask, self.reference = self.choices.mask, self.choices.reference
        self.headline, self.bias, self.notes = Message(bold=True), Message(), Message()
        self.bias.tooltip = _BIAS_HELP
        self.panel, self.tabs = ResultPanel(plot_theme(self.viewer.theme)), Tabs(self)
        self.errors = CheckBox(
            text="Error pixels", tooltip="Show missed pixels in blue, added ones in orange."
        )
        self.file_runner = self.new_runner()
        self.overlays = Overlays(self.viewer)
        self._live = LiveEvaluation(self.viewer, self.runner, self._show)
        self._measuring = Measuring(self, self._live, self.tabs)
        self.selection = CellSelection(self._live, self.overlays, self.panel, self.tabs.worst)
        self._pause = timer(self._show_slower_views, _PAUSE_MS, self.native)
        self.consequences = Consequences(self, self._show)
        self._arrange()
        self._connect()
        self.layers_changed()

    @property
    def evaluation(self) -> Evaluation | None:
        """The result that is plotted now, or ``None``.

        For layers of up to 4 Mpx it waits for scoring that is under way, so a script need not.
        """
        self._live.wait()
        return self._live.evaluation

    def open(self, path: Path, role: str = "reference") -> None:
        """Read a file into a new layer on the others, as the ``"mask"`` or the ``"reference"``."""
        other = self.mask.value if role == "reference" else self.reference.value
        under = other or self.tabs.image.value
        shape = under and plain_shape(under)

        def show(labels: Reference) -> None:
            self.choices.use(role, add_labels_on(self.viewer, under, labels, path.stem))

        self.file_runner.submit(lambda: read_labels(path, shape), show, f"Reading {path.name}…")

    def save_table(self, path: Path) -> None:
        """Write a row per cell as CSV, with the image's measures if there is an image."""
        self._save(path, lambda result: write_csv(result.cells, path), with_image=True)

    def save_figure(self, path: Path) -> None:
        """Write the plot as PNG, SVG or PDF, on white."""
        chosen = self.tabs.chosen_plot

        def write(result: Evaluation) -> None:
            view, colour_by = _plottable(result, *chosen)
            cutoff = result.scoring.een_cutoff
            figure = scatter_figure(
                result.columns, colour_by, view, region=result.region, een_cutoff=cutoff
            )
            save_figure(figure, path)

        self._save(path, write, self.tabs.plot_needs_image)

    def layers_changed(self) -> None:
        """Choose the layers that the user has not, where the choice is clear."""
        self.choices.choose_clear_layers()

    def shut_down(self) -> None:
        """Let go of the layers, and take the overlays away."""
        super().shut_down()
        self._pause.stop()
        self._live.request(None)
        self.tabs.measure.show_mask(None, None)
        self.viewer.mouse_drag_callbacks.remove(self.selection.on_viewer_click)
        self.overlays.remove(Vectors, Labels)

    def _arrange(self) -> None:
        self._actions = row(
            self.errors,
            button("Save table…", "A row per cell, as CSV.", self._ask_table),
            button("Save figure…", "The plot as PNG, SVG or PDF.", self._ask_figure),
        )
        self._links = self.links("Segment", "Reference")
        top = (
            self.choices.form,
            self.choices.partial,
            self.headline,
            self.bias,
            self.notes,
            self._links,
        )
        self.lay_out(*top, self._actions, stretch=False)
        self.append(self.file_runner)
        self.native.layout().setSpacing(0)
        layout = self.body.native.layout()
        layout.setSpacing(3)
        layout.insertWidget(len(top), self.panel, 1)
        layout.insertWidget(len(top) + 1, self.tabs)
        layout.insertStretch(len(top) + 2, 0)

    def _connect(self) -> None:
        tabs = self.tabs
        for control in (tabs.second, tabs.include_border, tabs.een_cutoff, tabs.image):
            control.changed.connect(self._request)
        for control in (self.errors, tabs.view, tabs.colour_by, tabs.image, tabs.channel):
            control.changed.connect(self._show)
        tabs.currentChanged.connect(lambda _: self._pause.start())
        tabs.find_flagged.clicked.connect(
            lambda: self._measuring.flag_objects(self.mask.value, self.overlays)
        )
        self.follow(self.viewer.events.theme, self._on_theme)
        self.follow(self.viewer.dims.events.point, self._on_slider)
        self.viewer.mouse_drag_callbacks.append(self.selection.on_viewer_click)

    def _request(self) -> None:
        mask, reference, tabs = self.mask.value, self.reference.value, self.tabs
        request = None
        if not self.closed and mask is not None and reference is not None:
            options = {
                "include_border": tabs.include_border.value,
                "een_cutoff": tabs.een_cutoff.value,
            }
            request = Request(mask, reference, self.choices.scope.value, tabs.second.value, options)
        self._live.request(request)
        tabs.measure.show_mask(None if self.closed else mask, tabs.image.value)
        if self._live.evaluation is None:
            self._show()

    def _on_theme(self, event: object) -> None:
        self.panel.canvas.scatter.theme = plot_theme(self.viewer.theme)
        self._show()

    def _on_slider(self, event: object) -> None:
        self._pause.start()  # It may have changed the image's channel.

    def _show(self) -> None:
        if self.closed:
            return
        evaluation, scored = self._live.evaluation, self._live.scored
        self.choices.partial.show_layer(self.reference.value)
        self._show_parts(is_scored=evaluation is not None)
        self._pause.start()
        self.bias.say("" if evaluation is None else self.consequences.bias)
        if evaluation is None or scored is None:
            self.tabs.worst.show_evaluation(None, None)
            headline, advice = self.choices.next_step()
            if problem := self._live.problem:
                self.headline.complain(problem)
            else:
                self.headline.say(headline)
            self.notes.say(advice)
        elif self.tabs.plot_needs_image and self._measuring.is_due and not self.runner.busy:
            self._measuring.update()  # The last plot stays until the measures arrive.
        else:
            self.headline.say(verdict(evaluation.summary))
            self.notes.say(
                self._notes(evaluation, scored.mask.layer.name, scored.reference.layer.name)
            )
            marked, plot = self.selection.row, _plottable(evaluation, *self.tabs.chosen_plot)
            moves = self.consequences.moves(evaluation)
            self.panel.show_evaluation(evaluation, *plot, marked, self._live.was_edited, moves)
            self.tabs.worst.show_evaluation(evaluation, marked)

    def _show_parts(self, is_scored: bool) -> None:
        self.panel.setVisible(is_scored)
        self._actions.native.setVisible(is_scored)
        self._links.native.setVisible(self.mask.value is None or self.reference.value is None)
        is_alone = self.mask.value is not None and self.reference.value is None
        self.tabs.setVisible(is_scored or is_alone)
        self.tabs.offer_scores(is_scored)

    def _notes(self, evaluation: Evaluation, mask: str, reference: str) -> str:
        if not evaluation.summary.cells:
            return f"Paint a cell in {reference}, and its point appears here."
        notes = [_TRY_PARTIAL * looks_partial(evaluation), *evaluation.notes]
        notes += [copying_note(evaluation, mask), self.consequences.learning_note()]
        if _plottable(evaluation, *self.tabs.chosen_plot) != self.tabs.chosen_plot:
            notes.append("These layers lack the measure that you chose to plot.")
        return " ".join(filter(None, notes))

    def _show_slower_views(self) -> None:
        self.selection.refresh_outline()
        if self._live.evaluation is not None and self._live.scored and self.errors.value:
            self.overlays.show_errors(self._live.scored, self._live.evaluation)
        else:
            self.overlays.remove(Labels)
        self._measuring.update()
        self.consequences.update(self._live.evaluation, self._live.scored, self.tabs.image.value)

    def _save(self, path: Path, write: Callable[[Evaluation], object], with_image: bool) -> None:
        evaluation, measure = self.evaluation, self._measuring.work()
        say = self.file_runner.message.say

        def work(result: Evaluation) -> None:
            with suppress(InputError):  # An image that does not fit costs only its own columns.
                result = measure(result) if with_image else result
            write(result)

        if evaluation is not None:
            self.file_runner.submit(
                partial(work, evaluation), lambda _: say(f"Saved {path.name}."), "Saving…"
            )

    def _ask_labels(self, role: str) -> None:
        if path := self.ask_labels(f"Open a {role}"):
            self.open(path, role)

    def _ask_table(self) -> None:
        if path := self.ask_save("Save the table", "cells.csv", "CSV (*.csv)"):
            self.save_table(path)

    def _ask_figure(self) -> None:
        if path := self.ask_save("Save the figure", "scatter.png", _FIGURE_FILES):
            self.save_figure(path)


def _plottable(
    result: Evaluation, view: tuple[str, str], colour_by: str
) -> tuple[tuple[str, str], str]:
    """Fall back from a view or colouring that the evaluation has no column for."""
    columns = result.columns
    return view if view[0] in columns else TET_TEE, colour_by if colour_by in columns else "status"
