"""A viewer with a sample, its reference and the docks, already scored."""

import napari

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
    open_demo(napari.Viewer(title="cellgauge"))
    napari.run()
