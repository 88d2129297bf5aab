"""The pictures of the README and the Segment page."""

import napari
import numpy as np
from qtpy.QtCore import Qt

from cellgauge.widgets.common.tabs import show_dock
from scripts.pictures.screens import photograph, save, settle


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1700, 780)
    viewer.open_sample("napari-cellgauge", "simulated")[1].visible = False
    viewer.layers[0].contrast_limits = np.percentile(viewer.layers[0].data, (5, 99.7))
    segment = show_dock(viewer, "Segment")
    segment.segment()
    settle(segment)
    viewer.layers["auto"].contour, viewer.layers["auto"].opacity = 2, 1
    viewer.window.resize(1300, 700)
    settle(segment)
    viewer.reset_view()
    save(photograph(viewer), "segment-dock.png")

    viewer.window.resize(1760, 780)
    metrics = show_dock(viewer, "Metrics")
    left, right = segment.native.parent(), metrics.native.parent()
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
