"""The stages of the default method, on simulated tissue."""

from pathlib import Path

import numpy as np
import skimage as ski
from matplotlib.figure import Figure

import cellgauge as cg
from cellgauge.imaging.calibration import calibrate
from cellgauge.network.model import default_model
from cellgauge.network.prediction import predict

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "auto-stages.png"


def main() -> None:
    image, _ = cg.simulate("tissue", shape=(200, 200), diameter=26, coverage=0.45, seed=3)
    result = cg.Recipe.create().apply(image)
    plane = calibrate(image, result.diameter)
    maps = predict(plane, default_model())
    cells = ski.color.label2rgb(result.labels, plane.pixels, alpha=0.35)
    panels = {
        "Image": plane.pixels,
        "Foreground": 1 / (1 + np.exp(-maps.foreground)),
        "Depth": maps.relief,
        "Cells": cells,
    }
    figure = Figure(figsize=(9, 2.5), layout="constrained")
    for axes, (title, panel) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        axes.imshow(panel, cmap="gray", vmin=0, vmax=1)
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(PICTURE, dpi=90)


if __name__ == "__main__":
    main()
