"""A viewer with a sample, its reference and the docks, already scored."""

import napari
from qtpy.QtCore import QTimer
from qtpy.QtGui import QGuiApplication

from cellgauge.widgets.common.tabs import PURPOSES, show_dock


def open_demo(viewer: napari.Viewer) -> None:
    """Fill a viewer with the demo."""
    _, reference = viewer.open_sample("napari-cellgauge", "simulated")
    reference.visible = False
    docks = {name: show_dock(viewer, name) for name in PURPOSES}
    # Metrics takes up the mask by itself, so the window is alive while the kernels compile.
    docks["Segment"].segment()
    show_dock(viewer, "Metrics")


def run_demo() -> None:
    """Open the demo in a new window, and return when it is closed."""
    viewer = napari.Viewer(title="cellgauge")
    if screen := QGuiApplication.primaryScreen():
        left, top, width, height = screen.availableGeometry().getRect()
        viewer.window.set_geometry(left, top, min(width, 1500), min(height, 900))
    open_demo(viewer)
    QTimer.singleShot(200, viewer.reset_view)  # Once the docks have taken their room.
    napari.run()
