"""The base of every dock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import ComboBox, Container, Widget
from napari.components import ViewerModel
from napari.layers import Layer
from qtpy.QtCore import QEvent, QObject, QSize, Qt
from qtpy.QtWidgets import QComboBox, QFileDialog, QFrame, QScrollArea, QSizePolicy

from cellgauge.core.errors import InputError
from cellgauge.widgets.common.channels import is_from_another_file
from cellgauge.widgets.common.controls import StableChoice, button, row
from cellgauge.widgets.common.conversion_offer import ConversionOffer
from cellgauge.widgets.common.layers import (
    NUCLEI_KEY,
    image_layers,
    labels_layers,
    make_canvas_current,
)
from cellgauge.widgets.common.mislabelled_layers import looks_like_labels
from cellgauge.widgets.common.preferred_writer import prefer_our_writer
from cellgauge.widgets.common.runner import Runner
from cellgauge.widgets.common.sources import remember_source
from cellgauge.widgets.common.tabs import PURPOSES, Tab, has_window, show_dock

#: The widest dock fits in this, so that opening one never shifts the image under the mouse.
_MIN_WIDTH = 368
_LABEL_FILES = "Labels and outlines (*.tif *.tiff *.png *.zip *.roi *.geojson *.geojson.gz *.json)"


class Dock(Container):
    """A body that scrolls on a small screen, over a status line with progress and Cancel.

    A subclass names its argument ``napari_viewer``, calls :meth:`lay_out` once, connects to
    napari through :meth:`follow`, and extends :meth:`shut_down`.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(labels=False)
        # napari's proxy would wrap every layer anew, so that no two were the same object.
        self.viewer: ViewerModel = getattr(napari_viewer, "__wrapped__", napari_viewer)
        prefer_our_writer()
        self._runners: list[Runner] = []
        self.runner = self.new_runner()
        self.tab = Tab(self.native, type(self).__name__.removesuffix("Dock"))
        self.conversion_offer = ConversionOffer(self.viewer)
        self.closed = False
        self._followed: list[tuple[Any, Callable[..., object]]] = []
        self._layer_choices: list[ComboBox] = []
        self._close_filter = _CloseFilter(self)
        self.tab.raised.connect(self.conversion_offer.refresh)
        changes = self.viewer.layers.events
        for emitter in (changes.inserted, changes.removed, changes.reordered, changes.renamed):
            self.follow(emitter, self._refresh_choices)
        for emitter in (changes.removing, changes.removed):  # The user's own removals, too.
            self.follow(emitter, lambda: make_canvas_current(self.viewer))
        self._names: dict[object, str] = {}
        self._keep_metadata_true()

    def lay_out(self, *widgets: Widget, stretch: bool = True) -> None:
        """Fill the dock from the top; ``stretch=False`` lets a widget take the spare height."""
        self.body = Container(widgets=widgets, labels=False)
        self.body.margins = (0, 0, 0, 0)
        if stretch:
            self.body.native.layout().addStretch()
        scroll = _TallScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self.body.native)
        self.append(self.runner)
        self.insert(0, self.conversion_offer)
        self.conversion_offer.refresh()
        self.native.layout().insertWidget(1, scroll, 1)
        self.margins = (6, 4, 6, 4)
        self.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def new_runner(self) -> Runner:
        """Make a runner that stops with the dock, for work that other requests must not replace."""
        self._runners.append(runner := Runner())
        self.native.destroyed.connect(runner.stop_work)
        return runner

    def links(self, *names: str) -> Container:
        """Make a row of buttons that lead to other docks."""
        links = row(
            *(button(f"{n} →", PURPOSES[n], partial(show_dock, self.viewer, n)) for n in names)
        )
        links.enabled = has_window(self.viewer)
        return links

    def layer_choice(
        self,
        label: str,
        layers: Callable[[ViewerModel], list[Layer]],
        tooltip: str,
        nullable: bool = False,
        nothing: str = "None",
    ) -> ComboBox:
        """Make a choice of layers that keeps up with the viewer; ``nothing`` names no layer."""
        choice = StableChoice(
            label=label,
            tooltip=tooltip,
            nullable=nullable,
            choices=lambda _: [(layer.name, layer) for layer in layers(self.viewer)],
        )
        choice.null_string = nothing
        choice.reset_choices()
        # A long layer name must not widen the dock.
        choice.native.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._layer_choices.append(choice)
        return choice

    def follow_new_images(self, choice: ComboBox) -> None:
        """Move a choice on to each image file that is opened, since that covers the last one."""

        def take(event: Any) -> None:
            layer, chosen = event.value, choice.value
            is_image = layer in image_layers(self.viewer) and not looks_like_labels(layer)
            # The channels of one file arrive as layers, of which the first stays chosen.
            if is_image and chosen and is_from_another_file(layer, chosen):
                choice.reset_choices()
                choice.value = layer

        self.follow(self.viewer.layers.events.inserted, take)

    def follow_new_pixels(self, choice: ComboBox, callback: Callable[[], object]) -> None:
        """Call back when the chosen layer is given other data, which makes it another image."""

        def notice(event: Any) -> None:
            if event.type == "data" and event.sources[0] is choice.value:
                callback()

        self.follow(self.viewer.layers.events, notice)

    def follow(self, emitter: Any, callback: Callable[..., object]) -> None:
        """Connect to one of napari's events for as long as the dock is open."""
        emitter.connect(callback)
        self._followed.append((emitter, callback))

    def layers_changed(self) -> None:
        """React to layers that came, went, moved or were renamed; the choices are fresh."""

    def shut_down(self) -> None:
        """Stop all work and let go of the viewer. It runs once, when the dock is closed."""
        self.closed = True
        for runner in self._runners:
            runner.abandon()
        for emitter, callback in self._followed:
            emitter.disconnect(callback)
        self._followed.clear()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show bad input in the block as a sentence on the status line."""
        try:
            yield
        except InputError as error:
            self.runner.report(error)

    def ask_open(self, title: str, filters: str) -> Path | None:
        """Ask for a file to read."""
        path, _ = QFileDialog.getOpenFileName(self.native, title, str(self._folder()), filters)
        return Path(path) if path else None

    def ask_labels(self, title: str) -> Path | None:
        """Ask for a file of labels or outlines to read."""
        return self.ask_open(title, _LABEL_FILES)

    def ask_save(self, title: str, name: str, filters: str) -> Path | None:
        """Ask for a file to write; the dialog adds a missing suffix and asks before replacing."""
        dialog = QFileDialog(self.native, title, str(self._folder() / name), filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)
        dialog.filterSelected.connect(
            lambda chosen: dialog.setDefaultSuffix(chosen.split("*")[1].strip(" )"))
        )
        return Path(dialog.selectedFiles()[0]) if dialog.exec() else None

    def ask_folder(self, title: str) -> Path | None:
        """Ask for a folder."""
        path = QFileDialog.getExistingDirectory(self.native, title, str(self._folder()))
        return Path(path) if path else None

    def _folder(self) -> Path:
        """Return where dialogs start: beside the open files."""
        layers = (*image_layers(self.viewer), *labels_layers(self.viewer))
        files = (Path(layer.source.path) for layer in layers if layer.source.path)
        return next((file.parent for file in files if file.exists()), Path()).absolute()

    def _keep_metadata_true(self) -> None:
        """Note each image's file, and keep masks pointing at nuclei whose layer was renamed."""
        for layer in image_layers(self.viewer):
            remember_source(layer)
        masks = labels_layers(self.viewer)
        renamed = {self._names.get(each.unique_id, each.name): each.name for each in masks}
        for mask in masks:
            if (nuclei := mask.metadata.get(NUCLEI_KEY)) in renamed:
                mask.metadata[NUCLEI_KEY] = renamed[nuclei]
        self._names = {mask.unique_id: mask.name for mask in masks}

    def _refresh_choices(self, event: object = None) -> None:
        if len({layer.name for layer in self.viewer.layers}) < len(self.viewer.layers):
            return  # A layer was given a name that is taken, and napari is about to change it.
        self._keep_metadata_true()
        self.conversion_offer.refresh()
        for choice in self._layer_choices:
            choice.reset_choices()
        self.layers_changed()


class _TallScrollArea(QScrollArea):
    """Scrolls only up and down, and asks for the width at which nothing is cut off."""

    def minimumSizeHint(self) -> QSize:
        body, bar = self.widget(), self.verticalScrollBar()
        needed = body.minimumSizeHint().width() + bar.sizeHint().width() if body and bar else 0
        return QSize(max(needed, _MIN_WIDTH), super().minimumSizeHint().height())

    def event(self, event: QEvent | None) -> bool:
        # Only a new width is passed on, since that lays out the whole window again.
        if event and event.type() == QEvent.Type.LayoutRequest and self.widget():
            self.setMinimumWidth(self.minimumSizeHint().width())
        return bool(super().event(event))


class _CloseFilter(QObject):
    """Notices that a dock was closed: napari sends no close event, and only takes its parent."""

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock.native)
        self._dock = dock
        dock.native.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if watched is None or event is None:
            return False
        orphaned = event.type() == QEvent.Type.ParentChange and watched.parent() is None
        if (orphaned or event.type() == QEvent.Type.DeferredDelete) and not self._dock.closed:
            self._dock.shut_down()
        return False
