"""The lower part of the dock: the table, and what its rows show in the viewer and the plot."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from magicgui.widgets import ComboBox, Container, Widget
from napari.components import ViewerModel

from cellgauge.core.arrays import Array
from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import MASK_COLOUR, STATUS_STYLES, Style
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.live import Snapshot
from cellgauge.study.threshold_path import ThresholdPath
from cellgauge.widgets.common.controls import plot_theme, row
from cellgauge.widgets.compare import panels
from cellgauge.widgets.compare.canvas import CompareCanvas
from cellgauge.widgets.compare.field import ComparedImage
from cellgauge.widgets.compare.panel_viewer import PanelViewer
from cellgauge.widgets.compare.table import RankedTable


class View(Enum):
    """What the viewer shows."""

    SIDE_BY_SIDE = "Side by side"
    OUTLINES = "Outlines on one view"
    DISAGREEMENT = "Where they disagree"
    OWN = "My own layers"


class Plot(Enum):
    """What the plot shows."""

    OVERLAID = "Scatters overlaid"
    MULTIPLES = "A scatter each"
    PATH = "Threshold path"


@dataclass
class Sweep:
    """A threshold path, the example and cache behind it, and the point that the handle is on."""

    path: ThresholdPath
    example: int
    cache: StageCache
    index: int


class Display:
    """Shows a snapshot. It calls ``on_change`` after drawing, and ``say`` with a line to show."""

    def __init__(
        self,
        viewer: ViewerModel,
        buttons: Widget,
        on_change: Callable[[], object],
        say: Callable[[str], object],
    ) -> None:
        self._viewer, self._on_change, self._say = viewer, on_change, say
        self.table, self.canvas, self.panels = RankedTable(), CompareCanvas(), PanelViewer(viewer)
        self.view = ComboBox(choices=[(one.value, one) for one in View], tooltip=View.__doc__)
        self.plot = ComboBox(choices=[(one.value, one) for one in Plot], tooltip=Plot.__doc__)
        self.widget = Container(widgets=[buttons, row(self.view, self.plot)], labels=False)
        self.widget.margins = (0, 0, 0, 0)
        layout = self.widget.native.layout()
        layout.setSpacing(4)
        layout.insertWidget(0, self.table, 1)
        layout.addWidget(self.canvas, 1)
        self.field: ComparedImage | None = None
        self.snapshot: Snapshot | None = None
        self.sweep: Sweep | None = None
        self._plane: dict[str, int] = {}
        self._borrowed = View.SIDE_BY_SIDE
        self.table.chosen.connect(self._on_rows)
        self.view.changed.connect(lambda: self.draw_panels())
        self.plot.changed.connect(lambda: self.draw())
        self.canvas.picked.connect(self.go_to)
        self.canvas.dragged.connect(self.drag_to)
        self.clear()

    @property
    def shows_path(self) -> bool:
        """Whether the threshold path is in use, rather than the table's rows."""
        return self.plot.value is Plot.PATH

    @property
    def example(self) -> int:
        """The index of the example in view, or of the one nearest in time."""
        frame = self.field.position().get("T", 0) if self.field else 0
        examples = self.snapshot.examples if self.snapshot else ()
        return int(np.argmin([abs(one.frame - frame) for one in examples]))

    @property
    def chosen(self) -> tuple[str, Recipe | None]:
        """The name and the recipe of what is highlighted; a mask has no recipe."""
        if self.shows_path and self.sweep:
            path, index = self.sweep.path, self.sweep.index
            return f"threshold {path.levels[index]:.5g}", path.recipe(index)
        contestants = self.snapshot.comparison.contestants if self.snapshot else {}
        name = self.table.highlighted or ""
        return name, contestants[name].recipe if name in contestants else None

    def clear(self) -> None:
        """Forget the comparison, and give the viewer back."""
        self.leave()
        self.field = self.snapshot = self.sweep = None
        self.table.setRowCount(0)
        self.table.choose([], None)
        self.widget.hide()

    def show(self, field: ComparedImage, snapshot: Snapshot) -> None:
        """Fill the table."""
        if not (self.snapshot and self.snapshot.comparison.standings.cells):
            self.table.is_users_choice = False  # A first ranking outweighs earlier browsing.
        self.field, self.snapshot, self.sweep = field, snapshot, None
        self.table.fill(snapshot)
        has_cells = snapshot.comparison.standings.cells > 0
        if not has_cells:
            with self.plot.changed.blocked():
                self.plot.value = Plot.OVERLAID
        self.plot.enabled = has_cells
        self.canvas.setVisible(has_cells)
        self.widget.show()
        if self.canvas.plot is None:
            self.canvas.show_scatters({}, plot_theme(self._viewer.theme), True)

    def enter(self) -> None:
        """Take the viewer, in the view that was last used."""
        if self.view.value is View.OWN:
            with self.view.changed.blocked():
                self.view.value = self._borrowed

    def leave(self) -> None:
        """Give the viewer back."""
        with self.view.changed.blocked():
            self.view.value = View.OWN
        self.panels.close()

    def draw(self) -> None:
        """Draw the plot and the panels."""
        theme = plot_theme(self._viewer.theme)
        if self.shows_path and self.sweep:
            self.canvas.show_path(self.sweep.path, theme)
            self.canvas.mark(self.sweep.index)
        else:
            shown = [] if self.shows_path else self.table.shown
            cells = {style: self._cells(style.name) for style in shown}
            self.canvas.show_scatters(cells, theme, self.plot.value is Plot.OVERLAID)
        self.draw_panels()
        self._on_change()

    def draw_panels(self) -> None:
        """Show the chosen rows, or the threshold under the handle, on the plane in view."""
        if self.view.value is View.OWN or not (self.field and self.snapshot):
            self.panels.close()
            return
        self._borrowed, self._plane = self.view.value, self.field.position()
        index = self.sweep.example if self.shows_path and self.sweep else self.example
        example = self.snapshot.examples[index]

        def plane(values: Any) -> Array:
            return np.asarray(values[self._plane["Z"]] if "Z" in self._plane else values)

        reference, attempts = plane(example.reference), self.snapshot.attempts
        masks = {style: plane(attempts[style.name][index].labels) for style in self.table.shown}
        grey, view = panels.backdrop(plane(example.image), self.field.layer), self.view.value
        if self.shows_path and self.sweep:
            recipe = self.sweep.path.recipe(self.sweep.index)
            labels = plane(recipe.run(example.image, cache=self.sweep.cache))
            masks, view = {Style("threshold", MASK_COLOUR): labels}, View.SIDE_BY_SIDE
        pictures = {}
        if view is View.OUTLINES or not masks:
            pictures["outlines"] = panels.outlined(grey, masks, reference)
        elif view is View.SIDE_BY_SIDE:
            for style, labels in masks.items():
                pictures[style.name] = panels.outlined(grey, {style: labels}, reference)
        if view is View.DISAGREEMENT or (
            len(pictures) > 1 and not self.snapshot.comparison.standings.cells
        ):
            every = [plane(one[index].labels) for one in attempts.values()]
            voters = list(masks.values()) if len(masks) > 1 else every
            pictures[f"where {len(voters)} disagree"] = panels.disagreement(grey, voters)
        self.panels.show(self.field, pictures)

    def follow_sliders(self, event: object = None) -> None:
        """Show another frame or plane, if the sliders have moved to one."""
        is_live = self.panels.is_open and not self.panels.changing
        if is_live and self.field and self.field.position() != self._plane:
            self.draw_panels()

    def go_to(self, row: int) -> None:
        """Ring a cell in every scatter, and bring it into view in every panel."""
        if not (self.field and self.table.shown):
            return
        self.canvas.mark(row)
        if not self.panels.is_open:
            self.enter()
            self.draw_panels()
        cells = {style.name: self._cells(style.name) for style in self.table.shown}
        cell = {key: values[row] for key, values in next(iter(cells.values())).items()}
        point = {
            "T": cell["frame"],
            "Z": cell.get("plane", 0),
            "Y": cell["row"],
            "X": cell["column"],
        }
        side = cell["area"] ** (1 / (3 if "plane" in cell else 2))
        self.panels.go_to(self.field.to_world(point), side * abs(self.field.layer.scale[-1]))
        fates = (
            f"{name} {one['match_error'][row]:.2f} ({STATUS_STYLES[one['status'][row]].name})"
            for name, one in cells.items()
        )
        self._say(f"Cell {cell['label']}: {', '.join(fates)}.")

    def drag_to(self, index: int) -> None:
        """Move the handle along the threshold path, and the mask with it."""
        if (sweep := self.sweep) is None or (index == sweep.index and self.panels.is_open):
            return
        sweep.index = index
        self.canvas.mark(index)
        self.enter()
        self.draw_panels()
        rules = [name for name, at in sweep.path.marks.items() if at == index]
        level = f"{sweep.path.levels[index]:.5g}" + (f" ({', '.join(rules)})" if rules else "")
        self._say(f"Level {level}: match error {sweep.path.match_error[index]:.3f}.")
        self._on_change()

    def _cells(self, name: str) -> Columns:
        """Stack a contestant's cells over the frames."""
        assert self.snapshot is not None
        parts = [
            cells | {"frame": np.full(len(cells["tet"]), example.frame)}
            for example, scored in zip(
                self.snapshot.examples, self.snapshot.comparison.scores, strict=True
            )
            for cells in [scored.scores[name].cells]
        ]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def _on_rows(self) -> None:
        if self.shows_path:
            with self.plot.changed.blocked():
                self.plot.value = Plot.OVERLAID
        self.enter()
        self.draw()
