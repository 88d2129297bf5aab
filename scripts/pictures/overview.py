"""The pictures of the README and the Segment page."""

import napari
import numpy as np

from cellgauge.widgets.common.tabs import find_dock, show_dock
from cellgauge.widgets.demo import open_demo
from scripts.pictures.screens import photograph, save, settle


def segment_dock() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1300, 700)
    viewer.open_sample("napari-cellgauge", "simulated")[1].visible = False
    viewer.layers[0].contrast_limits = np.percentile(viewer.layers[0].data, (5, 99.7))
    segment = show_dock(viewer, "Segment")
    segment.segment()
    settle(segment)
    viewer.layers["auto"].contour, viewer.layers["auto"].opacity = 2, 1
    viewer.reset_view()
    settle(segment)
    save(photograph(viewer), "segment-dock.png")
    viewer.window.remove_dock_widget("all")
    viewer.close()


def demo() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1500, 820)
    open_demo(viewer)
    docks = [find_dock(viewer, name) for name in ("Segment", "Metrics")]
    settle(find_dock(viewer, "Reference").teaching, *docks)
    viewer.reset_view()
    settle(*docks)
    save(photograph(viewer), "overview.png")
    viewer.window.remove_dock_widget("all")
    viewer.close()


def main() -> None:
    segment_dock()
    demo()
