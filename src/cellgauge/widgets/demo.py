"""A viewer with a sample, its reference and the docks, already scored."""

import napari

PLUGIN = "napari-cellgauge"


def open_demo(viewer: napari.Viewer) -> None:
    """Fill a viewer with the demo."""
    _, reference = viewer.open_sample(PLUGIN, "simulated")
    reference.visible = False
    docks = {
        name: viewer.window.add_plugin_dock_widget(PLUGIN, name, tabify=name != "Segment")
        for name in ("Segment", "Metrics", "Reference", "Compare")
    }
    # Metrics takes up the mask by itself, so the window is alive while the kernels compile.
    docks["Segment"][1].segment()
    docks["Metrics"][0].raise_()


def run_demo() -> None:
    """Open the demo in a new window, and return when it is closed."""
    open_demo(napari.Viewer(title="cellgauge"))
    napari.run()
