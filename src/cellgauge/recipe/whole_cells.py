"""From a frame's nuclei to its whole cells: the seeds, and their growth tile by tile."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cellgauge.core.arrays import Box, IntArray, box_within
from cellgauge.core.progress import steps
from cellgauge.core.reference import as_ids, roomy_dtype
from cellgauge.imaging.diameter import FALLBACK_DIAMETER
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.threads import parallel_map
from cellgauge.measurements.shapes import Shapes
from cellgauge.measurements.table import cells_of
from cellgauge.methods.cell_bodies.growth import BACKGROUND_SIDE, grow_cells
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.stages import Stages
from cellgauge.recipe.tiles import in_batches, tile_cores, window_around

#: Growing takes about 40 bytes a pixel, so a tile holds no more than this, over all its planes.
_TILE_PIXELS = 2048**2


@dataclass(frozen=True, eq=False)
class Seeds:
    """The given nuclei of one frame, numbered from 1, with each number's id and their width."""

    labels: IntArray
    ids: IntArray
    diameter: float

    @classmethod
    def read(cls, mask: Any) -> Self:
        """Take any tool's mask; in a binary one, each connected piece is a nucleus."""
        shapes = cells_of(as_ids(mask, "The mask of nuclei"))
        numbers = np.zeros(shapes.indexes.max(initial=0) + 1, np.int32)
        numbers[shapes.indexes] = np.arange(1, len(shapes.ids) + 1)
        ids = np.insert(shapes.ids, 0, 0)
        ids = ids.astype(roomy_dtype(int(ids[-1])))
        return cls(numbers[shapes.labels], ids, _typical_width(shapes))

    def with_own_ids(self, labels: IntArray) -> IntArray:
        """Turn the numbers back into the ids that the nuclei came with."""
        return self.ids[labels]


def _typical_width(shapes: Shapes) -> float:
    if not len(shapes.ids):
        return FALLBACK_DIAMETER
    # Seen from above, a disc's variance is 1/16 of its width squared, and a ball's 1/20.
    spread = np.sqrt(np.linalg.det(shapes.covariance[:, -2:, -2:]).clip(0))
    widths = np.sqrt(4 * (shapes.labels.ndim + 2) * spread)
    return float(np.clip(np.median(widths), 2, 2000))


def growth_margin(stages: Stages, diameter: float) -> float:
    """Return how far, in pixels, a pixel or a nucleus can sway the cells."""
    settings = stages.cell_settings
    return max((settings.reach + 2) * diameter, BACKGROUND_SIDE * diameter, settings.ring or 0)


def ring_cells(stages: Stages, nuclei: IntArray, diameter: float) -> IntArray:
    """Surround each nucleus with a ring, in its own planes."""
    width, cells = stages.cell_settings.ring_width(diameter), np.empty_like(nuclei)
    for z in steps(list(np.ndindex(nuclei.shape[:-2]))):
        cells[z] = move_outlines(nuclei[z], width)
    return cells


def stained_cells(
    stages: Stages,
    nuclei: IntArray,
    stain: Frame,
    diameter: float,
    z_step: float,
    tile: int | None,
) -> IntArray:
    """Grow the nuclei through the cell stain. Tiles need no joining, since ids come with seeds."""
    *depth, height, width = nuclei.shape
    margin = growth_margin(stages, diameter)
    stack = nuclei.reshape(-1, height, width)
    cells = np.empty_like(stack)
    side = max(tile or math.isqrt(_TILE_PIXELS // len(stack)), 2 * math.ceil(margin))

    def grow_tile(core: Box) -> None:
        window = window_around(core, margin, (height, width))
        planes = [stain.plane((*z, *window))[0] for z in np.ndindex(*depth)]
        settings = stages.cell_settings
        grown = grow_cells(stack[:, *window], planes, diameter, z_step, settings, stages.cell_model)
        cells[:, *core] = grown[:, *box_within(core, window)]

    for batch in in_batches(tile_cores((height, width), side)):
        parallel_map(grow_tile, batch)
    return cells.reshape(nuclei.shape)
