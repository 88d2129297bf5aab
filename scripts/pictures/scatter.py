"""The pictures on the pages about scoring, the scatter and measurements."""

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import cellgauge as cg
from cellgauge.plots.colours import MASK_COLOUR, REFERENCE_COLOUR, STATUS_STYLES
from cellgauge.plots.export import save_figure
from cellgauge.plots.scatter import Scatter
from cellgauge.plots.series import status_series
from cellgauge.simulation.demo import crowded_field
from scripts.pictures.screens import IMAGES, photograph, save, settle

ROWS, COLUMNS = np.ogrid[-100:100, -150:150]


def disc(radius: float, column: float = 0) -> np.ndarray:
    return (np.hypot(ROWS, COLUMNS - column) < radius).astype(int)


#: A mask and a reference for each status, in the order of the statuses.
CASES = (
    (disc(50, 5), disc(50)),
    (disc(35), disc(50)),
    (disc(70), disc(50)),
    (disc(50, 20), disc(50, -20)),
    (disc(48) * (1 + (COLUMNS > 0)) * (abs(COLUMNS) > 2), disc(50)),
    (disc(57, -50) | disc(57, 50), disc(50, -50) + 2 * disc(50, 50)),
    (disc(0), disc(50)),
)


def statuses() -> Figure:
    """Draw each kind of failure beside the point that it makes."""
    figure = Figure((7.4, 3.5), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(1.1, 1))
    panels, scatter, series = left.subplots(3, 3).ravel(), Scatter(right.add_subplot()), []
    for axes, (mask, reference), style in zip(panels, CASES, STATUS_STYLES.values(), strict=False):
        for labels, colour in ((reference, REFERENCE_COLOUR), (mask, MASK_COLOUR)):
            for one in range(1, labels.max() + 1):
                axes.contour(labels == one, [0.5], colors=colour, linewidths=1.6)
        axes.plot(15, 180, style.marker, color=style.colour)
        axes.set(aspect=1, xlim=(0, 300), ylim=(10, 195))
        axes.set_title(style.name, fontsize=9, pad=0)
        series += status_series(cg.evaluate(mask, reference).columns)
    panels[-2].text(0.2, 0.55, "reference", color=REFERENCE_COLOUR, weight="bold", fontsize=9)
    panels[-2].text(0.2, 0.35, "mask", color=MASK_COLOUR, weight="bold", fontsize=9)
    for axes in panels:
        axes.set_axis_off()
    scatter.show(series)
    return figure


def dock() -> Image.Image:
    """Photograph the dock on the demo's field, with the worst cell chosen."""
    import napari

    from cellgauge.widgets.common.tabs import show_dock

    image, truth = crowded_field()
    viewer = napari.Viewer()
    viewer.window.resize(1366, 700)
    viewer.add_image(image, name="nuclei")
    viewer.add_labels(truth, name="reference", visible=False)
    viewer.add_labels(cg.segment(image, "otsu", split="watershed"), name="otsu", opacity=0.25)
    metrics = show_dock(viewer, "Metrics")
    settle(metrics)
    cells = metrics.evaluation.cells
    central = cells[(cells.row - 320).abs().lt(170) & (cells.column - 320).abs().lt(170)]
    metrics.selection.go_to(central[central.status != "missed"].match_error.idxmax())
    settle(metrics)
    picture = photograph(viewer)
    viewer.close()
    return picture


def measure_tab() -> Image.Image:
    """Photograph whole cells that are coloured by their ratio, in two treated halves."""
    import napari

    from cellgauge.widgets.common.layers import NUCLEI_KEY
    from cellgauge.widgets.common.tabs import show_dock

    halves = [cg.simulate_whole_cells(r, shape=(560, 300), seed=r).image.data for r in (1, 3)]
    image = np.concatenate(halves, axis=-1)
    found = cg.Recipe.create(channel=1, nuclei=0).apply(image)
    viewer = napari.Viewer()
    viewer.window.resize(1366, 700)
    viewer.add_image(image, channel_axis=0, name=["DAPI", "protein"], colormap=["blue", "gray"])
    viewer.add_labels(found.nuclei, name="nuclei").contour = 1
    cells = viewer.add_labels(found.labels, name="cells", metadata={NUCLEI_KEY: "nuclei"})
    metrics = show_dock(viewer, "Metrics")
    metrics.choices.use("mask", cells)
    metrics.reference.value = None
    while not metrics.tabs.measure.live.columns:
        settle(metrics)
    metrics.tabs.measure.column.value = "nucleus_cytoplasm_ratio_protein"
    settle(metrics)
    picture = photograph(viewer)
    viewer.close()
    return picture


def main() -> None:
    save_figure(statuses(), IMAGES / "scatter-statuses.png", dpi=110)
    save(dock(), "metrics-dock.png")
    save(measure_tab(), "measure-tab.png")


if __name__ == "__main__":
    main()
