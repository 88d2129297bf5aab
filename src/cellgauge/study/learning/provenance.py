"""Which cells a recipe has learnt from, and so cannot judge it."""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray
from cellgauge.recipe.stages import Stages


def learnt_cells(recipe: Stages, fingerprint: str, centres: FloatArray) -> BoolArray:
    """Mark the (row, column) centres that lie where a recipe learnt from this image."""
    models = (model for model in (recipe.model, recipe.cell_model) if model)
    boxes = [box for model in models for image, box in model.learnt_from if image == fingerprint]
    corners = np.reshape(boxes, (-1, 2, 2))
    places = np.reshape(centres, (-1, 1, 2))
    return np.all((corners[:, 0] <= places) & (places < corners[:, 1]), axis=2).any(axis=1)
