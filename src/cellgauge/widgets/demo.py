"""A viewer in which a sample is segmented and scored, and its mask then learns."""

import napari
from qtpy.QtCore import QTimer
from qtpy.QtGui import QGuiApplication

from cellgauge.core.reference import Reference
from cellgauge.simulation.demo import autofluorescent_section, drawn_patches
from cellgauge.widgets.common.layers import add_labels_on
from cellgauge.widgets.common.tabs import PURPOSES, show_dock


def open_demo(viewer: napari.Viewer) -> None:
    """Fill a viewer with the demo."""
    pixels, nuclei = autofluorescent_section()
    image = viewer.add_image(pixels, name="simulated section")
    reference = add_labels_on(viewer, image, Reference(nuclei), "reference")
    patches = add_labels_on(viewer, image, drawn_patches(nuclei), "three patches")
    reference.visible = patches.visible = False
    docks = {name: show_dock(viewer, name) for name in PURPOSES}
    docks["Metrics"].choices.use("reference", reference)
    docks["Reference"].correct(patches, image)
    # Both run in the background, so the window is alive while the kernels compile.
    docks["Segment"].segment()
    docks["Reference"].teaching.learn()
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
