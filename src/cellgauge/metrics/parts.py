"""The pieces in which an image is scored, and their rows in the tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cellgauge.core.reference import Origin
from cellgauge.measurements.columns import Columns
from cellgauge.measurements.units import size_columns
from cellgauge.metrics.binary import label_binary
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.metrics.footprints import Footprints
from cellgauge.metrics.layout import Layout, planes_to_score
from cellgauge.metrics.matching import STATUSES, Matching, segmentation_distance
from cellgauge.metrics.overlap import OverlapTable

_STATUS_NAMES = np.array(STATUSES, object)


@dataclass(frozen=True)
class Scoring:
    """The settings of an evaluation, and what its reference said of itself."""

    layout: Layout
    include_border: bool = False
    judge_splits: bool = False
    een_cutoff: float = EEN_CUTOFF
    every_frame: bool = False
    known_binary: bool = False
    origins: Mapping[int, Origin] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Part(NamedTuple):
    """What is scored in one piece: a frame, or one plane of a volume drawn plane by plane."""

    frame: int
    plane: int | None
    matching: Matching
    binary_mask: bool
    binary_reference: bool


def match_frame(frame: int, table: OverlapTable, scoring: Scoring) -> list[Part]:
    """Match a frame as one part, or as a part for each plane that was drawn."""
    planes = planes_to_score(table)
    pieces = [(None, table)] if planes is None else [(z, table.plane(z)) for z in planes]
    parts = []
    for plane, piece in pieces:
        labelled, *binary = label_binary(piece, scoring.known_binary, scoring.judge_splits)
        parts.append(Part(frame, plane, Matching(labelled), *binary))
    return parts


def cell_columns(part: Part, layout: Layout) -> Columns:
    """Return a row for each reference cell."""
    one = part.matching
    return {
        **_frame_column(part, layout, len(one.tet)),
        "label": one.table.cell_ids[1:],
        "tet": one.tet,
        "tee": one.tee,
        "d_seg": segmentation_distance(one.tet, one.tee),
        "status": _STATUS_NAMES[one.status],
        "border": one.cell_on_border,
        "match_error": 1 - one.iou,
        "area_bias": one.estimate_area / one.cells.area - 1,
        "identical": one.iou == 1,
        "mask_label": one.table.object_ids[one.of_cells.closest],
        "mask_area": one.estimate_area,
        **_place_columns(part, layout, one.cells),
    }


def added_columns(part: Part, layout: Layout) -> Columns:
    """Return a row for each added object."""
    one = part.matching
    return {
        **_frame_column(part, layout, int(one.is_added.sum())),
        "mask_label": one.table.object_ids[1:][one.is_added],
        "border": one.object_on_border[one.is_added],
        **_place_columns(part, layout, one.objects[one.is_added]),
    }


def _frame_column(part: Part, layout: Layout, count: int) -> Columns:
    return {"frame": np.full(count, part.frame)} if "T" in layout.axes else {}


def _place_columns(part: Part, layout: Layout, footprints: Footprints) -> Columns:
    centre = footprints.centre.T
    columns: Columns = {"area": footprints.area}
    if len(layout.spacing or ()) >= len(centre) or part.plane is not None:
        sizes = layout.spacing and layout.spacing[-2 if part.plane is not None else 0 :]
        columns |= size_columns(footprints.area, sizes, layout.unit)
    return columns | dict(zip(("plane", "row", "column")[-len(centre) :], centre, strict=True))
