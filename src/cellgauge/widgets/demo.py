"""A viewer with a sample, its reference and the docks, already scored."""

import napari

import cellgauge as cg
from cellgauge.widgets.common.layers import RECIPE_KEY

PLUGIN = "napari-cellgauge"


def open_demo(viewer: napari.Viewer) -> None:
    """Fill a viewer with the demo."""
    image, reference = viewer.open_sample(PLUGIN, "simulated")
    reference.visible = False
    docks = {
        name: viewer.window.add_plugin_dock_widget(PLUGIN, name, tabify=name != "Segment")
        for name in ("Segment", "Reference", "Compare", "Metrics")
    }
    recipe = cg.Recipe.create()
    mask = viewer.add_labels(recipe.run(image.data), name="auto", metadata={RECIPE_KEY: recipe})
    frame, metrics = docks["Metrics"]
    metrics.mask.value, metrics.reference.value = mask, reference
    frame.raise_()


def run_demo() -> None:
    """Open the demo in a new window, and return when it is closed."""
    open_demo(napari.Viewer(title="cellgauge"))
    napari.run()
