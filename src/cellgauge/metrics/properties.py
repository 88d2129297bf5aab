"""The table of one frame, from channels that are already apart."""

from collections.abc import Mapping
from typing import Any

from cellgauge.core.arrays import IntArray
from cellgauge.measurements.columns import Columns
from cellgauge.measurements.edges import measure_edges
from cellgauge.measurements.intensities import intensity_columns
from cellgauge.measurements.shapes import Shapes


def cell_properties(
    labels: IntArray,
    channels: Mapping[str, Any],
    edge_channel: Any,
    spacing: tuple[float, ...] | None = None,
    unit: str | None = None,
) -> Columns:
    """Measure every cell of one plane or volume."""
    shapes = Shapes.of(labels)
    light = intensity_columns(shapes, None, channels, {}, spacing, unit)
    return shapes.columns(spacing, unit) | light | {"een": measure_edges(shapes, edge_channel)[2]}
