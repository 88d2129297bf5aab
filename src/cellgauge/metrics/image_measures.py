"""What the image says about each reference cell: its contrast and the sharpness of its edge."""

import numpy as np

from cellgauge.core.arrays import Array, FloatArray, IntArray
from cellgauge.metrics.edges import edge_quality
from cellgauge.metrics.matching import Matching


def image_measures(matching: Matching, frame: Array) -> dict[str, FloatArray]:
    """Return the columns ``snr``, ``qi``, ``thickness`` and ``een`` for the matched cells."""
    table = matching.table
    count = len(table.cell_ids)
    # Where cells may be undrawn, the mask's objects stand in for them and are no background.
    undrawn = (table.cell == 0) & (table.object > 0) & (table.complete is not True)
    regions = table.paint(np.where(undrawn, count, table.cell).astype(np.int32))
    pixels = frame[table.box]
    columns = {"snr": _signal_to_noise(regions, pixels, count)}
    regions[regions == count] = 0  # The edge's measures must not depend on the mask.
    edges = edge_quality(regions, pixels)
    return columns | {"qi": edges.qi, "thickness": edges.thickness, "een": edges.een}


def _signal_to_noise(regions: IntArray, pixels: Array, count: int) -> FloatArray:
    """(Mean of a cell − mean of the background) / standard deviation of the background."""
    finite = np.isfinite(pixels)
    background, in_cells = pixels[finite & (regions == 0)], finite & (regions > 0)
    noise = background.std(dtype=float) if len(background) else 0.0
    if not noise:
        return np.full(count - 1, np.nan)
    areas = np.bincount(regions[in_cells], minlength=count)[1:count]
    totals = np.bincount(regions[in_cells], pixels[in_cells].astype(float), count)[1:count]
    means = np.divide(totals, areas, out=np.full(count - 1, np.nan), where=areas > 0)
    return (means - background.mean(dtype=float)) / noise
