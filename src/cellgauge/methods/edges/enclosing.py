"""From edges to the cells that they enclose, a step that Dima et al. do not describe.

Edges are thickened to close small gaps, and each region between them is cell if it lies on their
bright side. So cells that the border cuts are found, and background that cells surround is not.
"""

import numpy as np

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.imaging.components import label
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.edges.detection import Ridges

#: The margin of a pixel that is near no edge: less than any difference of intensities.
_FAR = -2.0
#: A smaller pocket amid edges, in squared diameters, is a cell's texture.
_LEAST_BACKGROUND = 0.25
#: Edges bound a cell along at least this many times the root of its area; a square has 4.
_LEAST_RIM = 0.9


def bright_side(smooth: FloatArray, edges: Ridges, radius: float, diameter: float) -> FloatArray:
    """Return a field that is positive in cells, and crosses 0 on their edges."""
    margin = np.full(smooth.shape, _FAR, np.float32)
    _thicken(smooth, edges.rows, edges.columns, edges.levels, radius, margin)
    background = _background(margin, diameter)
    cells = (margin > 0) | ~(background | (gaussian(background, radius) > 0.1))
    # An outline that did not close leaves an arc no wider than the radius.
    bodies = gaussian(cells, radius) > 0.65
    cells &= gaussian(bodies, radius) > 0.02
    margin[margin == 0] = 1e-5
    return np.copysign(margin, cells - np.float32(0.5), out=margin)


def _background(margin: FloatArray, diameter: float) -> BoolArray:
    """Mark the regions between thickened edges that lie outside cells."""
    regions = label(margin == _FAR)
    votes, rims, areas = np.zeros((3, regions.max() + 1))
    _measure_regions(regions, margin, votes, rims, areas)
    # A field with one dark speck is on the bright side of its only edge, but is not enclosed by it.
    is_cell = (votes > 0) & (rims > _LEAST_RIM * np.sqrt(areas))
    is_pocket = areas < _LEAST_BACKGROUND * diameter**2
    is_pocket[regions[[0, -1]]] = is_pocket[regions[:, [0, -1]]] = False
    return np.r_[False, ~(is_cell | is_pocket)[1:]].take(regions)


@kernel
def _thicken(
    smooth: FloatArray,
    rows: IntArray,
    columns: IntArray,
    levels: FloatArray,
    radius: float,
    margin: FloatArray,
) -> None:
    """Measure each pixel near edges against the darkest of them, which is the cell's outermost."""
    height, width = smooth.shape
    reach = int(radius)
    for edge in range(len(rows)):
        for row in range(max(rows[edge] - reach, 0), min(rows[edge] + reach + 1, height)):
            half = int(np.sqrt(radius**2 - (row - rows[edge]) ** 2))
            for column in range(max(columns[edge] - half, 0), min(columns[edge] + half + 1, width)):
                margin[row, column] = max(margin[row, column], smooth[row, column] - levels[edge])


@kernel
def _measure_regions(
    regions: IntArray, margin: FloatArray, votes: FloatArray, rims: FloatArray, areas: FloatArray
) -> None:
    """Sum the margins of the edge pixels that touch each region, their number, and its area."""
    height, width = regions.shape
    for row in range(height):
        above, line, below = (
            regions[max(row - 1, 0)],
            regions[row],
            regions[min(row + 1, height - 1)],
        )
        start = 0
        for column in range(width):
            left, right = line[max(column - 1, 0)], line[min(column + 1, width - 1)]
            if line[column] == 0:
                start = column + 1
                for region in (above[column], below[column], left, right):
                    if region:
                        votes[region] += margin[row, column]
                        rims[region] += 1
            elif right == 0 or column == width - 1:
                areas[line[column]] += column + 1 - start
