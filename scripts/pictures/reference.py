"""The pictures of docs/reference.md."""

import io
import tempfile
from pathlib import Path
from unittest import mock

import napari
import numpy as np
import skimage as ski
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage as ndi

import cellgauge as cg
from cellgauge.editing.corrections import cut
from cellgauge.editing.outline import outline
from cellgauge.editing.trace import trace
from cellgauge.simulation.field import simulate
from cellgauge.widgets.common.tabs import show_dock
from cellgauge.widgets.reference.guides import edit_lines
from scripts.pictures.screens import photograph, save, settle


def centres(labels: np.ndarray, ids: np.ndarray) -> list[tuple[int, int]]:
    return [(int(row), int(column)) for row, column in ndi.center_of_mass(labels > 0, labels, ids)]


def dock_picture() -> None:
    image, truth = simulate(shape=(620, 620), seed=3)
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    viewer.add_image(image, name="cells")
    viewer.add_labels(cg.segment(image, "otsu", split="none"), name="otsu", visible=False)
    dock = show_dock(viewer, "Reference")
    settle(dock.cell_size)
    dock.start_empty()
    dock.patches.random = np.random.default_rng(4)
    dock.copy_mask.value = dock.teaching.keep_learning.value = False
    dock.next_patch()
    for patch in range(3):
        points = centres(truth, np.unique(truth[dock.patches.current])[1:])
        *clicked, last = [point for point in points if not dock.reference.value.data[point]]
        for point in clicked + [last] * (patch < 2):
            with dock.reporting():
                dock.toolbox.tool.click(dock.context(), point)
        if patch < 2:
            dock.toolbox.keys["K"]()
    viewer.scene.camera.zoom /= 1.3
    settle(dock.patches)
    dock.guides.show(dock.reference.value, preview=dock.toolbox.tool.preview(dock.context(), last))
    settle(dock, seconds=0.3)
    save(photograph(viewer), "reference-dock.png")
    viewer.close()


def tools_picture() -> None:
    nuclei, truth = simulate(shape=(400, 400), seed=1)
    spread, whole = simulate("spread", shape=(400, 400), seed=2)
    empty, clumps = np.zeros_like(truth), ndi.label(truth)[0]
    panels = []

    middle = min(centres(truth, np.unique(truth)[1:]), key=lambda p: np.hypot(*np.subtract(p, 200)))
    click = (middle[0] + 6, middle[1] - 5)
    panels.append(("Outline", nuclei, empty, outline(nuclei, empty, click, 34, 1), [click]))

    inner = np.setdiff1d(whole, [*whole[[0, -1]].ravel(), *whole[:, [0, -1]].ravel()])
    edge = max(ski.measure.find_contours(whole == inner[0], 0.5), key=len)
    clicks = [tuple(point) for point in edge[:: len(edge) // 8 + 1].round().astype(int)]
    panels.append(("Trace", spread**0.5, 0 * whole, trace(spread, 0 * whole, clicks, 1), clicks))

    touching = (truth > 0) & (ndi.maximum_filter(truth, 3) > truth)
    touching &= ski.segmentation.clear_border(clumps, buffer_size=12) > 0
    seams = ndi.label(touching, np.ones((3, 3)))[0]
    seam = np.argwhere(seams == 1 + np.bincount(seams.ravel())[1:].argmax())
    along = seam[:, np.ptp(seam, axis=0).argmax()]
    clicks = [tuple(seam[along.argmin()]), tuple(seam[along.argmax()])]
    panels.append(("Cut", nuclei, clumps, cut(nuclei, clumps, *clicks, 999), clicks))

    figure = Figure((7.5, 2.85), dpi=110, layout="constrained")
    for axes, (title, image, labels, edit, clicks) in zip(
        figure.subplots(1, 3), panels, strict=True
    ):
        axes.imshow(image, cmap="gray")
        segments = edit_lines(labels, edit).cumsum(axis=1)[..., ::-1]
        axes.add_collection(LineCollection(segments, colors="gold", linewidths=1.2))
        axes.plot(*np.transpose(clicks)[::-1], "o", color="deepskyblue", markersize=5)
        row, column = ((side.start + side.stop) / 2 for side in edit.box)
        reach = 0.5 * max(edit.patch.shape) + 10
        axes.set(
            xlim=(column - reach, column + reach), ylim=(row + reach, row - reach), title=title
        )
        axes.set(xticks=[], yticks=[], facecolor="black")
    figure.savefig(drawn := io.BytesIO())
    save(Image.open(drawn).convert("RGB"), "reference-tools.png")


def main() -> None:
    tools_picture()
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("platformdirs.user_data_path", return_value=Path(folder)),
    ):
        dock_picture()


if __name__ == "__main__":
    main()
