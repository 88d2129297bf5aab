"""The docks as tabs of one panel: which is in front, and the way from one to another."""

from contextlib import ExitStack
from importlib import import_module
from typing import Any

import napari
from napari.components import ViewerModel
from psygnal import Signal
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QDockWidget, QWidget

#: What each dock is for, in the order of the work.
PURPOSES = {
    "Segment": "Find the cells in an image.",
    "Reference": "Draw or correct some cells, and teach the mask.",
    "Metrics": "Score a mask against a reference, cell by cell.",
    "Compare": "Rank and tune the methods.",
    "Experiment": "Run a recipe on a folder, and check the results.",
}


class Tab(QObject):
    """Notices when a widget's dock comes to the front or leaves it.

    Qt does not hide a dock that another tab covers, so only the dock's own signal tells.
    """

    raised = Signal()
    covered = Signal()

    def __init__(self, widget: QWidget, title: str) -> None:
        super().__init__(widget)
        self.is_in_front = True
        self._title = title
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Follow the dock that napari puts the widget in."""
        if (
            watched
            and event
            and event.type() == QEvent.Type.ParentChange
            and isinstance(frame := watched.parent(), QDockWidget)
        ):
            frame.visibilityChanged.connect(self._changed)
            frame.setWindowTitle(self._title)  # napari's longer titles do not fit on the tabs.
        return False

    def _changed(self, is_visible: bool) -> None:
        self.is_in_front = is_visible
        (self.raised if is_visible else self.covered).emit()


def find_dock(viewer: ViewerModel, name: str) -> Any:
    """Return one of the docks if it is open, else ``None``."""
    docks = viewer.window.dock_widgets.values() if has_window(viewer) else ()
    return next((one for one in docks if type(one).__name__ == f"{name}Dock"), None)


def dock_named(viewer: ViewerModel, name: str) -> Any:
    """Return one of the docks, opening it behind those in view if need be."""
    if (dock := find_dock(viewer, name)) is None:
        others = filter(None, (find_dock(viewer, other) for other in PURPOSES))
        in_front = [other for other in others if other.tab.is_in_front]
        kind = getattr(import_module(f"cellgauge.widgets.{name.lower()}.dock"), f"{name}Dock")
        dock = kind(viewer)
        with ExitStack() as unnoticed:
            for other in in_front:  # napari covers them for a moment.
                unnoticed.enter_context(other.tab.covered.blocked())
                unnoticed.callback(other.native.parent().raise_)
            # Under the name that the Plugins menu uses, or the menu would open a second one.
            viewer.window.add_dock_widget(dock, name=f"{name} (cellgauge)", tabify=True)
    return dock


def show_dock(viewer: ViewerModel, name: str) -> Any:
    """Bring one of the docks to the front, opening it if need be, and return it."""
    dock = dock_named(viewer, name)
    frame = dock.native.parent()
    frame.show()
    frame.raise_()
    return dock


def has_window(viewer: ViewerModel) -> bool:
    """Whether docks can be opened in this viewer."""
    return isinstance(viewer, napari.Viewer)
