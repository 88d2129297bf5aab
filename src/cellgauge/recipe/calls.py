"""The one-line calls."""

from typing import Any

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.imaging.calibration import calibrate
from cellgauge.imaging.components import label_pieces
from cellgauge.recipe.recipe import Recipe
from cellgauge.splitting import SPLITTERS


def segment(image: Any, method: str = "auto", split: str = "auto", **settings: Any) -> IntArray:
    """Find the cells in an image."""
    return Recipe.create(method, split, **settings).run(image)


def split(mask: Any, image: Any, splitter: str = "auto", **settings: Any) -> IntArray:
    """Cut the clumps of a mask into cells."""
    recipe = Recipe.create(split=splitter, **settings)
    plane = calibrate(np.asarray(image), recipe.common.diameter)
    return SPLITTERS[splitter].run(label_pieces(mask), plane, recipe.split_settings)
