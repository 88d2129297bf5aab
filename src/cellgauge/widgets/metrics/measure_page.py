"""The Measure tab: a mask's measurements, its cells coloured by one, and a range to keep."""

from pathlib import Path

import numpy as np
from magicgui.widgets import ComboBox, Container, Label, LineEdit
from napari.layers import Labels, Layer
from qtpy.QtWidgets import QComboBox, QSizePolicy

from cellgauge.core.arrays import BoolArray
from cellgauge.core.errors import InputError
from cellgauge.io.tables import write_csv
from cellgauge.measurements.columns import data_frame
from cellgauge.measurements.ranges import Range, within
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.controls import Message, button, form, row
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.edits import write_patch
from cellgauge.widgets.common.measurements import LiveMeasurements
from cellgauge.widgets.common.tabs import find_dock
from cellgauge.widgets.metrics.colouring import Colouring, scale_gradient

_NO_COLUMN = ""


class MeasurePage(Container):
    """It needs no reference."""

    def __init__(self, dock: Dock) -> None:
        self._dock, self._colouring = dock, Colouring()
        self._image: Layer | None = None
        self.live = LiveMeasurements(dock, self._show_columns)
        self.nuclei = dock.layer_choice(
            "Nuclei",
            layers.labels_layers,
            "A mask of nuclei adds nucleus, cytoplasm and their ratio to each cell.",
            nullable=True,
        )
        self.column = ComboBox(
            label="Colour by", tooltip="The measurement to show.", choices=self._columns
        )
        self.column.native.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.low, self.high = (
            LineEdit(tooltip="Cells outside this range turn grey.") for _ in range(2)
        )
        self.low.native.setPlaceholderText("from")
        self.high.native.setPlaceholderText("to")
        self.drop = button(
            "Drop the rest",
            "Remove the grey cells. If Segment made this mask, its recipe keeps the range.",
            self.drop_the_rest,
        )
        self._range = row(self.low, self.high, self.drop)
        self._range.label = "Keep"
        self._ends, bar = (Label(), Label()), Label()
        bar.native.setStyleSheet(f"background: {scale_gradient()};")
        bar.native.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        bar.max_height = 10
        self._scale = row(self._ends[0], bar, self._ends[1])
        self.figures = Message()
        self._actions = row(
            button("Show table", "Open napari's table of this mask's features.", self._show_table),
            button("Save measurements…", "A row per cell, as CSV.", self._ask_table),
        )
        fields = form(self.column, self._range, self.nuclei)
        parts = [self.figures, self._scale, fields, self._actions, self.live.runner]
        super().__init__(widgets=parts, labels=False)
        self.margins = (0, 2, 0, 0)
        self.native.layout().setSpacing(2)
        self.native.layout().addStretch()
        self.nuclei.changed.connect(self._set_nuclei)
        self.column.changed.connect(self._forget_range)
        for end in (self.low, self.high):
            end.native.editingFinished.connect(self._show)

    def show_mask(self, mask: Labels | None, image: Layer | None) -> None:
        """Measure this mask from now on; with none, stop."""
        if mask is not self.live.mask:
            self._colouring.clear()
        self._image = image
        self.live.follow(mask, image)
        name = mask and mask.metadata.get(layers.NUCLEI_KEY)
        with self.nuclei.changed.blocked():
            self.nuclei.value = next((c for c in self.nuclei.choices if c and c.name == name), None)
        if not self.live.columns:
            self._show()

    def drop_the_rest(self) -> None:
        """Add the range to the recipe that made the mask; from any other, erase cells outside."""
        mask, subject = self.live.mask, self.live.subject
        if mask is None or subject is None:
            return
        with self._dock.reporting():
            segment = find_dock(self._dock.viewer, "Segment")
            if segment is not None and layers.RECIPE_KEY in mask.metadata:
                ranges = (*segment.recipe.keep, self._chosen_range())
                segment.recipe = segment.recipe.with_keep({r.column: r[1:] for r in ranges})
                segment.segment()
            else:
                dropped, labels = self.live.columns["label"][~self._kept()], subject.mask.data
                box = subject.mask.layer_box(tuple(slice(0, size) for size in labels.shape))
                write_patch(mask, box, np.where(np.isin(labels, dropped), 0, labels))

    def save_table(self, path: Path) -> None:
        """Write the measurements as CSV."""
        with self._dock.reporting():
            write_csv(data_frame(self.live.columns), path)
            self._dock.runner.message.say(f"Saved {path.name}.")

    def _columns(self, widget: object) -> list[tuple[str, str]]:
        # The ratio is what people with whole cells come for.
        names = sorted(list(self.live.columns)[1:], key=lambda name: "ratio" not in name)
        return [("nothing", _NO_COLUMN), *((name, name) for name in names)]

    def _chosen_range(self) -> Range:
        ends = (end.value.replace(",", ".") for end in (self.low, self.high))
        return Range.parse(self.column.value, tuple(ends))

    def _kept(self) -> BoolArray:
        return within(self.live.columns, [self._chosen_range()])

    def _set_nuclei(self, nuclei: Labels | None) -> None:
        mask = self.live.mask
        name = mask and mask.metadata.get(layers.NUCLEI_KEY)
        # The choice also empties when its layer is removed, which a rerun may bring back.
        if mask is not None and (nuclei or name in self._dock.viewer.layers):
            mask.metadata[layers.NUCLEI_KEY] = nuclei and nuclei.name
            self.live.follow(mask, self._image)

    def _show_columns(self) -> None:
        if tuple(self.column.choices) != tuple(value for _, value in self._columns(None)):
            chosen = self.column.value
            with self.column.changed.blocked():
                self.column.native.clear()
                self.column.reset_choices()
                self.column.value = chosen if chosen in self.live.columns else _NO_COLUMN
        self._show()

    def _forget_range(self) -> None:
        self.low.value = self.high.value = ""
        self._show()

    def _show(self) -> None:
        mask, columns, name = self.live.mask, self.live.columns, self.column.value
        self._range.enabled = is_coloured = name in columns
        self._scale.native.setVisible(is_coloured)
        self._actions.enabled = bool(columns)
        if mask is None or not is_coloured:
            self._colouring.clear()
            self.figures.say(f"{len(columns['label']):,} cells measured." if columns else "")
            return
        try:
            kept = self._kept()
        except InputError:
            self.figures.complain("Give the range as two numbers, the lower first.")
            return
        ends = self._colouring.show(mask, columns["label"], columns[name], kept)
        for label, value in zip(self._ends, ends, strict=True):
            label.value = _number(value)
        values = columns[name][kept].astype(float)
        count = f"{len(values):,}" + f" of {len(kept):,}" * (not kept.all())
        middle = (
            f": mean {_number(values.mean())}, median {_number(np.median(values))}"
            if kept.any()
            else ""
        )
        self.figures.say(f"{count} cells{middle}.")

    def _show_table(self) -> None:
        viewer = self._dock.viewer
        if self.live.mask is not None and (window := getattr(viewer, "window", None)):
            viewer.layers.selection.active = self.live.mask
            window.add_plugin_dock_widget("napari", "Features table widget", tabify=True)[0].show()

    def _ask_table(self) -> None:
        if path := self._dock.ask_save("Save the measurements", "measurements.csv", "CSV (*.csv)"):
            self.save_table(path)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
