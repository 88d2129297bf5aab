"""The dock's own tab, and its neighbour's."""

from collections.abc import Callable

from napari.components import ViewerModel
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QDockWidget, QWidget

from cellgauge.widgets.segment.dock import SegmentDock


class Tab(QObject):
    """Notices when a widget's dock comes to the front or leaves it.

    Qt does not hide a dock that another tab covers, so only the dock's own signal tells.
    """

    def __init__(
        self, widget: QWidget, on_front: Callable[[], object], on_back: Callable[[], object]
    ) -> None:
        super().__init__(widget)
        self.is_in_front = True
        self._on_front, self._on_back = on_front, on_back
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Follow the dock that napari puts the widget in."""
        if event.type() == QEvent.Type.ParentChange and isinstance(watched.parent(), QDockWidget):
            watched.parent().visibilityChanged.connect(self._changed)
        return False

    def _changed(self, is_visible: bool) -> None:
        self.is_in_front = is_visible
        (self._on_front if is_visible else self._on_back)()


def segment_dock(viewer: ViewerModel) -> SegmentDock:
    """Bring the Segment dock to the front, opening it if need be."""
    docks = viewer.window.dock_widgets.values()
    segment = next((dock for dock in docks if isinstance(dock, SegmentDock)), None)
    if segment is None:
        segment = viewer.window.add_plugin_dock_widget("napari-cellgauge", "Segment", tabify=True)[
            1
        ]
    frame = segment.native.parent()
    frame.show()
    frame.raise_()
    return segment
