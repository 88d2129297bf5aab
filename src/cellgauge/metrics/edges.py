"""Rating the edges of a mask's cells, to say which of them are at risk."""

from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.reference import as_ids
from cellgauge.measurements.edges import measure_edges
from cellgauge.measurements.shapes import Shapes

#: Cells with a higher EEN are flagged, unless the user picks another cut-off.
EEN_CUTOFF = 0.5


class EdgeQuality(NamedTuple):
    """Per-cell measures in the order of ``label``; NaN where a cell shows no edge."""

    label: IntArray
    #: From 0 to 2, which is a perfectly sharp edge.
    qi: FloatArray
    #: 2 / QI, in pixels.
    thickness: FloatArray
    #: Perimeter × thickness / area: the part of the cell that is at risk.
    een: FloatArray


def edge_quality(labels: Any, image: Any) -> EdgeQuality:
    """Measure the edge of each labelled cell in an image. No reference is needed.

    Parameters
    ----------
    labels : (rows, columns) or (planes, rows, columns) array
        An id per cell. In a volume each cell is measured on the plane of its centre.
    image : array of the same shape
        One channel. Its gain and offset do not matter.
    """
    labels, image = np.asarray(labels), np.asarray(image)
    if labels.shape != image.shape or labels.ndim not in (2, 3):
        raise InputError(
            f"The image is {format_shape(image.shape)} and the labels are "
            f"{format_shape(labels.shape)}; they must be planes or volumes of one shape."
        )
    shapes = Shapes.of(as_ids(labels))
    return EdgeQuality(shapes.ids, *measure_edges(shapes, image))
