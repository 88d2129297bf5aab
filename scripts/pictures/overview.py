"""The pictures of the README and the Segment page."""

import napari
import numpy as np
from qtpy.QtCore import Qt

from scripts.pictures.screens import photograph, save, settle


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1700, 780)
    viewer.open_sample("napari-cellgauge", "simulated")[1].visible = False
    viewer.layers[0].contrast_limits = np.percentile(viewer.layers[0].data, (5, 99.7))
    left, segment = viewer.window.add_plugin_dock_widget("napari-cellgauge", "Segment")
    segment.segment()
    settle(segment)
    viewer.layers["auto"].contour = 2
    viewer.window.resize(1300, 700)
    settle(segment)
    viewer.reset_view()
    save(photograph(viewer), "segment-dock.png")

    viewer.window.resize(1760, 780)
    right, metrics = viewer.window.add_plugin_dock_widget("napari-cellgauge", "Metrics")
    window = left.parent()
    window.removeDockWidget(right)
    window.splitDockWidget(left, right, Qt.Orientation.Horizontal)
    right.show()
    window.resizeDocks([left, right], [330, 400], Qt.Orientation.Horizontal)
    settle(segment, metrics)
    viewer.reset_view()
    settle(segment, metrics)
    save(photograph(viewer), "overview.png")
    viewer.window.remove_dock_widget("all")
    viewer.close()
