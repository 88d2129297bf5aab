"""From a brush stroke to the redrawn scatter, in repaints of the Metrics dock.

Run it with a display, or as ``xvfb-run -a python -m benchmarks.stroke``.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

CASES = (
    ("256×256, 16 cells", (256, 256), 16),
    ("1.4 Mpx, 100 cells", (1030, 1349), 100),
    ("1.4 Mpx, 20,000 cells", (1030, 1349), 20_000),
    ("14 Mpx, 1,000 cells", (3742, 3742), 1_000),
    ("14 Mpx, 20,000 cells", (3742, 3742), 20_000),
)
#: Qt puts off a repaint that comes within a screen frame of the last.
_FRAME = 0.02


class Timing(NamedTuple):
    """Medians, in seconds."""

    stroke: float
    repaint: float

    @property
    def repaints(self) -> float:
        return self.stroke / self.repaint


def disc_field(shape: tuple[int, int], cells: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask and a reference of discs on a grid; the mask's are moved and resized."""
    pitch = int(np.sqrt(shape[0] * shape[1] / cells))
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    ids = (rows // pitch * (shape[1] // pitch + 1) + columns // pitch + 1).astype(np.int32)
    errors = np.random.default_rng(seed).normal(0, 0.03 * pitch, (3, ids.max() + 1))
    down, across = rows % pitch - pitch / 2, columns % pitch - pitch / 2
    moved = np.hypot(down + errors[0][ids], across + errors[1][ids]) + errors[2][ids]
    return ids * (moved < 0.35 * pitch), ids * (np.hypot(down, across) < 0.35 * pitch)


def measure(
    shape: tuple[int, int],
    cells: int,
    strokes: int = 40,
    clock: Callable[[], float] = time.perf_counter,
) -> Timing:
    """Time strokes on the mask, each followed by a plain repaint of the whole dock.

    A stroke's time runs from the return of napari's ``paint`` until the dock has rescored and Qt
    has painted all of it that changed. napari's canvas and layer list, which it redraws with or
    without the dock, are frozen meanwhile.
    """
    import napari
    from qtpy.QtWidgets import QApplication

    from cellgauge.widgets.metrics.dock import MetricsDock

    mask, reference = disc_field(shape, cells)
    viewer = napari.Viewer()
    try:
        viewer.window.resize(1366, 740)
        viewer.add_labels(reference, name="reference")
        layer = viewer.add_labels(mask, name="mask")
        dock = MetricsDock(viewer)
        viewer.window.add_dock_widget(dock)
        settled = time.monotonic() + 1
        while dock.evaluation is None or time.monotonic() < settled:
            QApplication.processEvents()
            time.sleep(0.005)
        own = viewer.window._qt_viewer
        for widget in (own.canvas.native, own.dockLayerList):
            widget.setUpdatesEnabled(False)

        layer.brush_size = 5
        targets = dock.evaluation.cells.sample(strokes, replace=True, random_state=0)
        painted = _count_paints(dock.panel.canvas)
        times = []
        for target in targets.itertuples():
            time.sleep(_FRAME)
            QApplication.processEvents()
            before = dock.evaluation
            layer.paint((target.row, target.column), int(mask.max()) + 1)
            time.sleep(_FRAME)
            painted.clear()
            start = clock()
            while dock.evaluation is before or not painted:
                QApplication.processEvents()
            stroke = clock() - start

            time.sleep(_FRAME)
            QApplication.processEvents()
            time.sleep(_FRAME)
            start = clock()
            dock.native.repaint()
            times.append((stroke, clock() - start))
        return Timing(*np.median(times, axis=0))
    finally:
        viewer.close()


def _count_paints(widget) -> list[None]:
    """Return a list that grows each time Qt paints the widget."""
    from qtpy.QtCore import QEvent, QObject

    painted = []

    class Spy(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                painted.append(None)
            return False

    widget.installEventFilter(Spy(widget))
    return painted


def main() -> None:
    print("| Image | Stroke to scatter | Dock repaint | Repaints |\n|---|---|---|---|")
    for name, shape, cells in CASES:
        timing = measure(shape, cells)
        milliseconds = " | ".join(f"{1000 * seconds:.1f} ms" for seconds in timing)
        print(f"| {name} | {milliseconds} | {timing.repaints:.1f} |", flush=True)


if __name__ == "__main__":
    main()
