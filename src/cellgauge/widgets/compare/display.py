"""The lower part of the dock: the table, and what its rows show in the viewer and the plot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from magicgui.widgets import ComboBox, Container, Widget
from napari.components import ViewerModel
from napari.layers import Layer
from qtpy.QtWidgets import QSizePolicy

from cellgauge.core.arrays import Array
from cellgauge.measurements.columns import stacked
from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import MASK_COLOUR, STATUS_STYLES, Style
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.disputes import DisputedObject
from cellgauge.study.comparison.live import Snapshot
from cellgauge.study.threshold_path import ThresholdPath
from cellgauge.widgets.common.controls import plot_theme, row
from cellgauge.widgets.compare import panels
from cellgauge.widgets.compare.canvas import CompareCanvas
from cellgauge.widgets.compare.compared_image import ComparedImage
from cellgauge.widgets.compare.panel_viewer import PanelViewer
from cellgauge.widgets.compare.table import RankedTable

#: The ring around a disputed object is this many times as wide as the object.
_RING = 1.5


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
        for choice in (self.view, self.plot):  # Their longest entries must not widen the dock.
            choice.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.widget = Container(widgets=[buttons, row(self.view, self.plot)], labels=False)
        self.widget.margins = (0, 0, 0, 0)
        layout = self.widget.native.layout()
        layout.setSpacing(3)
        layout.insertWidget(0, self.table)
        layout.addWidget(self.canvas, 1)
        #: Called when the panels are about to show something else, and with the layer gone to.
        self.on_panels: Callable[[], object] = lambda: None
        self.on_image: Callable[[Layer], object] = lambda layer: None
        self.image: ComparedImage | None = None
        self._image_of: Mapping[str, ComparedImage] = {}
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
        frame = self.image.position().get("T", 0) if self.image else 0
        examples = self.snapshot.examples if self.snapshot else ()
        places = [
            (self._image_of[one.name] is not self.image, abs(one.frame - frame)) for one in examples
        ]
        return places.index(min(places))

    @property
    def chosen(self) -> tuple[str, Recipe | None]:
        """The name and the recipe of what is highlighted; a mask has no recipe."""
        if self.shows_path and self.sweep:
            path, index = self.sweep.path, self.sweep.index
            channel = self.image.channel if self.image else None
            return f"threshold {path.levels[index]:.5g}", replace(
                path.recipe(index), channel=channel
            )
        contestants = self.snapshot.comparison.contestants if self.snapshot else {}
        name = self.table.highlighted or ""
        return name, contestants[name].recipe if name in contestants else None

    def clear(self) -> None:
        """Forget the comparison, and give the viewer back."""
        self.leave()
        self.image = self.snapshot = self.sweep = None
        self.table.empty()
        self.widget.hide()

    def show(self, snapshot: Snapshot, image_of: Mapping[str, ComparedImage], layer: Layer) -> None:
        """Take new results, with the image of each example by its name, and the layer to show."""
        if not (self.snapshot and self.snapshot.comparison.standings.cells):
            self.table.is_users_choice = False  # A first ranking outweighs earlier browsing.
        images = [image_of[example.name] for example in snapshot.examples]
        self.image = next((one for one in images if one.layer is layer), images[0])
        self._image_of, self.sweep = image_of, None
        self.update(snapshot)

    def show_image(self, image: ComparedImage) -> None:
        """Show another of the compared images."""
        examples = self.snapshot.examples if self.snapshot else ()
        if image is not self.image and any(self._image_of[one.name] is image for one in examples):
            self.image, self.sweep = image, None
            self.draw()

    def update(self, snapshot: Snapshot) -> None:
        """Fill the table."""
        self.snapshot = snapshot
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
        self.on_panels()
        self.panels.close()

    def draw(self) -> None:
        """Draw the plot and the panels."""
        self._draw_plot()
        self.draw_panels()
        self._on_change()

    def _draw_plot(self) -> None:
        theme = plot_theme(self._viewer.theme)
        if self.shows_path and self.sweep:
            self.canvas.show_path(self.sweep.path, theme)
            self.canvas.mark(self.sweep.index)
        else:
            shown = [] if self.shows_path else self.table.shown
            cells = {style: self._cells(style.name) for style in shown}
            self.canvas.show_scatters(cells, theme, self.plot.value is Plot.OVERLAID)

    def draw_panels(self, ringed: DisputedObject | None = None) -> None:
        """Show the chosen rows, or the threshold under the handle, on the plane in view."""
        self.on_panels()
        if self.view.value is View.OWN or not (self.image and self.snapshot):
            self.panels.close()
            return
        self._borrowed, self._plane = self.view.value, self.image.position()
        index = self.sweep.example if self.shows_path and self.sweep else self.example
        example = self.snapshot.examples[index]

        def plane(values: Any) -> Array:
            return np.asarray(values[self._plane["Z"]] if "Z" in self._plane else values)

        reference, attempts = plane(example.reference), self.snapshot.attempts
        masks = {style: plane(attempts[style.name][index].labels) for style in self.table.shown}
        cells, view = reference > 0, self.view.value
        for labels in list(masks.values())[:1]:
            cells = cells | (labels > 0)
        grey = panels.backdrop(plane(example.image), self.image.layer, cells)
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
        if ringed:
            for picture in pictures.values():
                panels.draw_ring(picture, ringed.centre[-2:], _RING * ringed.radius + 2)
        self.panels.show(self.image, pictures)

    def follow_sliders(self, event: object = None) -> None:
        """Show another frame or plane, if the sliders have moved to one."""
        is_live = self.panels.is_open and not self.panels.changing
        if is_live and self.image and self.image.position() != self._plane:
            self.draw_panels()

    def go_to(self, row: int) -> None:
        """Ring a cell in every scatter, and bring it into view in every panel."""
        if not (self.image and self.table.shown):
            return
        self.canvas.mark(row)
        cells = {style.name: self._cells(style.name) for style in self.table.shown}
        cell = {key: values[row] for key, values in next(iter(cells.values())).items()}
        centre = [cell[axis] for axis in ("plane", "row", "column") if axis in cell]
        self._look_at(cell["example"], centre, cell["area"] ** (1 / (3 if "plane" in cell else 2)))
        fates = (
            f"{name} {one['match_error'][row]:.2f} ({STATUS_STYLES[one['status'][row]].name})"
            for name, one in cells.items()
        )
        self._say(f"Cell {cell['label']}: {', '.join(fates)}.")

    def ring(self, disputed: DisputedObject) -> None:
        """Show an object under the contestant that finds it and the one that does not."""
        order = self.snapshot.comparison.advice.order if self.snapshot else ()
        self.table.choose([n for n in order if n in (disputed.found_by, disputed.missed_by)], None)
        with self.plot.changed.blocked():
            self.plot.value = Plot.OVERLAID
        self._draw_plot()
        self._look_at(disputed.image, disputed.centre, 2 * _RING * disputed.radius + 8, disputed)
        self._on_change()

    def locate(
        self, example: str, centre: Sequence[float]
    ) -> tuple[ComparedImage, dict[str, float]]:
        """Return an example's image, and a point of it by the letters of its axes."""
        assert self.snapshot is not None
        frame = next(one.frame for one in self.snapshot.examples if one.name == example)
        return self._image_of[example], {"T": frame, **dict(zip("XYZ", centre[::-1], strict=False))}

    def _look_at(
        self,
        example: str,
        centre: Sequence[float],
        width: float,
        ringed: DisputedObject | None = None,
    ) -> None:
        self.image, point = self.locate(example, centre)
        self.on_image(self.image.layer)
        self.enter()
        self.draw_panels()
        self.panels.go_to(self.image.to_world(point), width * abs(self.image.layer.scale[-1]))
        if ringed:  # Only now are the sliders on its plane.
            self.draw_panels(ringed)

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
        """Stack a contestant's cells over the images."""
        assert self.snapshot is not None
        standings, parts = self.snapshot.comparison.standings, []
        for scored in standings.scores:
            cells = scored.scores[name].cells
            names = np.full(len(cells["tet"]), scored.image, object)
            parts.append(cells | {"example": names})
        return stacked(parts)

    def _on_rows(self) -> None:
        if self.shows_path:
            with self.plot.changed.blocked():
                self.plot.value = Plot.OVERLAID
        self.enter()
        self.draw()
