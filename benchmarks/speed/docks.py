"""The docks in a real viewer."""

import time
from collections.abc import Iterator

from benchmarks import stroke
from benchmarks.peers import skimage_recipe
from benchmarks.speed.fields import Field
from benchmarks.speed.timing import Row, race


def segment_dock(fields: list[Field]) -> Iterator[Row]:
    """Time a press of Segment until its layer is there, against a script that adds the peer's."""
    import napari
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer(show=False)  # A software renderer would take longer than either.
    _, dock = viewer.window.add_plugin_dock_widget("napari-cellgauge", "Segment")

    def press() -> None:
        dock.segment_button.native.click()
        while dock.runner.busy:
            QApplication.processEvents()
            time.sleep(0.001)

    for field in fields:
        viewer.layers.clear()
        viewer.add_image(field.image)
        press()
        layer = viewer.add_labels(field.truth)

        def script(field: Field = field, layer: napari.layers.Labels = layer) -> None:
            layer.data = skimage_recipe(field.image, field.diameter)

        yield Row("Segment dock / scikit-image recipe", field.name, *race(press, script))
    viewer.close()


def metrics_dock(fields: list[Field]) -> Iterator[Row]:
    for name, shape, cells in stroke.CASES:
        timing = stroke.measure(shape, cells)
        allowed = 6 if shape[0] * shape[1] > 10**7 else 3
        work = f"Brush stroke to scatter / {allowed} dock repaints"
        yield Row(work, name, timing.stroke, allowed * timing.repaint, 1)
