"""The stages of the geodesic splitter. ``python -m benchmarks.papers`` makes the other figures."""

import numpy as np
from matplotlib.figure import Figure

import cellgauge as cg
from benchmarks.papers.page import PAGE, save_small
from cellgauge.methods.splitters.bottlenecks import bottlenecks
from cellgauge.methods.splitters.clumps import make_clump
from cellgauge.methods.splitters.cutting import whole_piece
from cellgauge.methods.splitters.geodesic import GeodesicSettings, choose_cuts
from cellgauge.methods.splitters.pockets import on_hull
from cellgauge.methods.splitters.symmetry import centroid, symmetry_centre
from cellgauge.plots.colours import SERIES_COLOURS

DIAMETER = 70
TITLES = (
    "A clump",
    "1. Hull, centroid (+) and\ncentre of symmetry (×)",
    "2. Pockets and the\npairs across them",
    "3. The geodesic\nof the best pair",
    "Each piece in turn",
)


def main() -> None:
    image, truth = cg.simulate(
        shape=(900, 900), count=3, diameter=DIAMETER, clustering=1, overlap=0.25, seam=0.5, seed=6
    )
    mask, settings = truth > 0, GeodesicSettings()
    clump = make_clump(mask, (image / image.max()).astype(np.float32), DIAMETER)
    piece = whole_piece(clump, settings.depth * DIAMETER)
    contour, (blue, orange, *_) = piece.contour, SERIES_COLOURS

    figure = Figure((10, 2.45), layout="constrained")
    panels = figure.subplots(1, len(TITLES))
    middle, half = (contour.min(0) + contour.max(0)) / 2, 0.56 * np.ptp(contour, axis=0).max()
    for axes, title in zip(panels, TITLES, strict=True):
        axes.imshow(image, cmap="gray")
        axes.set(xlim=middle[1] + (-half, half), ylim=middle[0] + (half, -half))
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()

    def draw(panel: int, points: np.ndarray, *style: str, **look: object) -> None:
        panels[panel].plot(*np.transpose(points)[::-1], *style, **look)

    draw(1, contour[on_hull(contour)], "--", color=blue)
    draw(1, centroid(contour, piece.swept), "+", color=blue, markersize=11, mew=2.5)
    draw(1, symmetry_centre(contour, DIAMETER), "x", color="#d55e00", markersize=9, mew=2.5)
    for first, _, last in piece.pockets:
        draw(2, contour[first : last + 1], color=blue)
    for _, *ends in bottlenecks(piece, 0.5)[:10]:
        draw(2, contour[ends], "o:", color=orange, markersize=4)
    draw(3, next(choose_cuts(piece, settings)), color=orange, linewidth=2)
    cells = cg.split(mask, image, "geodesic", diameter=DIAMETER)
    for cell in range(1, cells.max() + 1):
        panels[4].contour(cells == cell, [0.5], colors=SERIES_COLOURS[cell - 1])
    save_small(figure, PAGE.parent / "images" / "splitter-stages.png")


if __name__ == "__main__":
    main()
