import numpy as np
import pytest
from qtpy.QtCore import QEvent, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from cellgauge.widgets.reference.dock import ReferenceDock

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Hand:
    """Real Qt mouse and key events on the canvas, aimed at world coordinates."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.canvas = viewer.window._qt_viewer.canvas.native

    def on_screen(self, world):
        camera = self.viewer.scene.camera
        offset = (np.array(world, float) - camera.center[-2:]) * camera.zoom
        return QPointF(self.canvas.width() / 2 + offset[1], self.canvas.height() / 2 + offset[0])

    def send(self, kind, world, button, held):
        at = self.on_screen(world)
        QApplication.sendEvent(self.canvas, QMouseEvent(kind, at, at, button, held, PLAIN))

    def move(self, world, held=NO_BUTTON):
        self.qtbot.wait(20)  # napari drops moves that come too quickly.
        self.send(QEvent.Type.MouseMove, world, NO_BUTTON, held)
        self.qtbot.wait(40)

    def press(self, world, button=LEFT):
        self.send(QEvent.Type.MouseButtonPress, world, button, button)

    def release(self, world, button=LEFT):
        self.send(QEvent.Type.MouseButtonRelease, world, button, NO_BUTTON)

    def click(self, *points, button=LEFT):
        for world in points:
            self.press(world, button)
            self.release(world, button)

    def right_click(self, world):
        self.click(world, button=Qt.MouseButton.RightButton)

    def drag(self, *points):
        self.press(points[0])
        for world in points[1:]:
            self.move(world, LEFT)
        self.release(points[-1])

    def key(self, name, modifiers=PLAIN):
        QTest.keyClick(self.canvas, getattr(Qt.Key, f"Key_{name}"), modifiers)

    def undo(self):
        self.key("Z", Qt.KeyboardModifier.ControlModifier)

    def redo(self):
        self.key("Z", Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)


@pytest.fixture
def hand(viewer, qtbot):
    return Hand(viewer, qtbot)


@pytest.fixture
def ready(viewer, open_dock, qtbot):
    """Open the dock on the layers that are there, and wait until it has measured the image."""

    def open_():
        dock = open_dock(ReferenceDock)
        qtbot.waitUntil(lambda: not dock.cell_size.runner.busy, timeout=180_000)
        qtbot.wait(30)
        viewer.reset_view()
        return dock

    return open_
