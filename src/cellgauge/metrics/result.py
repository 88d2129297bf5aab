"""The result of scoring. Each view of it is derived from the overlap tables when first read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, Box, FloatArray
from cellgauge.core.progress import steps, unreported
from cellgauge.core.reference import Origin
from cellgauge.metrics.agreement import AgreementRegion
from cellgauge.metrics.binary import label_binary
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.metrics.footprints import Footprints
from cellgauge.metrics.image_measures import image_measures
from cellgauge.metrics.layout import Layout, planes_to_score
from cellgauge.metrics.matching import STATUSES, Matching, segmentation_distance
from cellgauge.metrics.overlap import OverlapTable
from cellgauge.metrics.summary import Distances, Summary, mean, published_scores
from cellgauge.metrics.units import physical_name

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Array]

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


class Evaluation:
    """How a mask scores against a reference. Later edits to either array do not change it.

    Attributes
    ----------
    scoring
        The settings used.
    region
        Where a cell scores as well as in a second reference, if one was given.
    parts
        The matching of each frame or plane that was scored.
    """

    def __init__(
        self,
        tables: dict[int, OverlapTable],
        scoring: Scoring,
        region: AgreementRegion | None = None,
        unchanged: tuple[Part, ...] = (),
    ) -> None:
        self._tables, self.scoring, self.region = tables, scoring, region
        self._measures: Columns = {}
        kept = {frame: list(parts) for frame, parts in groupby(unchanged, lambda part: part.frame)}
        drawn = [frame for frame, table in tables.items() if table.has_reference]
        self.parts = tuple(
            part
            for frame in (tables if scoring.every_frame else drawn or tables)
            for part in kept.get(frame) or _match(frame, tables[frame], scoring)
        )

    def __repr__(self) -> str:
        error = self.summary.match_error
        figure = "n/a" if error is None else f"{error:.3f}"
        return f"<Evaluation of {self.summary.cells} cells, match error {figure}>"

    def after_edit(self, mask: Any, reference: Any, changed: Box) -> "Evaluation":
        """Score the arrays again, reading them only near the box in which they have changed.

        If nothing has changed, the result is this one. Otherwise it has no image measures;
        see :meth:`with_image`.
        """
        layout, tables = self.scoring.layout, dict(self._tables)
        for frame, table in steps(self._tables.items()):
            if box := layout.box_in_frame(changed, frame):
                arrays = layout.frame(mask, frame), layout.frame(reference, frame)
                tables[frame] = table.updated(*arrays, box)
        if tables == self._tables:
            return self
        kept = tuple(part for part in self.parts if tables[part.frame] is self._tables[part.frame])
        return Evaluation(tables, self.scoring, self.region, kept)

    def with_image(self, pixels: Any) -> "Evaluation":
        """Add the measures of one channel, which has the labels' shape."""
        measured = []
        for part in steps(self.parts):
            with unreported():
                frame = self.scoring.layout.frame(pixels, part.frame)
                measured.append(image_measures(part.matching, frame))
        result = Evaluation(self._tables, self.scoring, self.region, self.parts)
        result._measures = _joined(measured)
        return result

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """A row per reference cell, in order of frame and label."""
        return _data_frame(self.columns)

    @cached_property
    def added_objects(self) -> "pd.DataFrame":
        """A row per mask object that lies on no cell, where the reference is complete."""
        return _data_frame(self.added_columns)

    @cached_property
    def columns(self) -> Columns:
        """The columns of ``cells`` as plain arrays, which cost less."""
        columns = _joined([self._cell_columns(part) for part in self.parts]) | self._measures
        if "een" in columns:
            columns["een_flag"] = columns["een"] > self.scoring.een_cutoff
        if self.region is not None:
            columns["as_good_as_second"] = self.region.contains(columns["tet"], columns["tee"])
        if known := self.scoring.origins:
            drawn = Origin()
            origins = [known.get(label, drawn) for label in columns["label"].tolist()]
            columns["origin"] = np.array([origin.kind for origin in origins], object)
            columns["source"] = np.array([origin.source for origin in origins], object)
        return columns

    @cached_property
    def added_columns(self) -> Columns:
        """The columns of ``added_objects`` as plain arrays."""
        return _joined([self._added_columns(part) for part in self.parts])

    @cached_property
    def status_codes(self) -> Array:
        """Each cell's status, as an index into ``STATUSES``."""
        return self._gather(lambda one: one.status)

    @cached_property
    def counted(self) -> BoolArray:
        """Which cells enter the means and the status counts."""
        return ~self._gather(lambda one: one.cell_on_border) | self.scoring.include_border

    @cached_property
    def counted_added(self) -> BoolArray:
        """Which added objects enter the match error."""
        on_border = self._gather(lambda one: one.object_on_border[one.is_added])
        return ~on_border | self.scoring.include_border

    @cached_property
    def match_errors(self) -> FloatArray:
        """The entries whose mean is the match error: the counted cells, then the added objects."""
        errors = 1 - self._gather(lambda one: one.iou)[self.counted]
        return np.append(errors, np.ones(np.count_nonzero(self.counted_added)))

    def copied_from(self, source: str) -> BoolArray:
        """Return which cells were copied from the mask of this name."""
        if "origin" not in self.columns:
            return np.zeros(len(self.counted), bool)
        return (self.columns["origin"] == "copied") & (self.columns["source"] == source)

    @cached_property
    def summary(self) -> Summary:
        """The figures for the whole image."""
        columns, counted, layout = self.columns, self.counted, self.scoring.layout
        matchings = [part.matching for part in self.parts]
        published = published_scores(matchings)
        statuses = np.bincount(self.status_codes[counted], minlength=len(STATUSES))
        as_good = columns.get("as_good_as_second")
        return Summary(
            cells=len(counted),
            objects=sum(len(one.is_added) for one in matchings),
            counted=int(counted.sum()),
            border_cells=int(columns["border"].sum()),
            match_error=mean(self.match_errors),
            mean_d_seg=mean(columns["d_seg"][counted]),
            mean_tet=mean(columns["tet"][counted]),
            mean_tee=mean(columns["tee"][counted]),
            area_bias=mean(columns["area_bias"][counted]),
            statuses=dict(zip(STATUSES, statuses.tolist(), strict=True)),
            counted_added=None if published["added"] is None else int(self.counted_added.sum()),
            identical=int(columns["identical"].sum()),
            snr=_known_mean(columns.get("snr"), columns["area"]),
            mean_een=_known_mean(columns.get("een"), counted),
            as_good_as_second=None if as_good is None else int(as_good[counted].sum()),
            binary_mask=any(part.binary_mask for part in self.parts),
            binary_reference=any(part.binary_reference for part in self.parts),
            _distances=Distances(matchings, layout.spacing, layout.unit),
            **published,
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the user on how the arrays were read."""
        notes, total = list(self.scoring.notes), self.scoring.layout.frame_count
        if self.summary.binary_reference:
            judged = "" if self.scoring.judge_splits else " and only the foreground is judged"
            notes = [note for note in notes if "binary" not in note]
            notes.append(
                f"The reference was read as a binary mask, so touching cells are one cell{judged}."
            )
        if self.summary.binary_mask:
            notes.append("The mask is binary, so its connected pieces are its objects.")
        if planes := sum(part.plane is not None for part in self.parts):
            notes.append(f"The reference is drawn plane by plane, and scored on {planes} of them.")
        frames = len({part.frame for part in self.parts})
        if frames < len(self._tables):
            notes.append(f"The reference is drawn on {frames} of {total} frames, and scored there.")
        return tuple(notes)

    def _gather(self, values: Callable[[Matching], Array]) -> Array:
        return np.concatenate([values(part.matching) for part in self.parts])

    def _cell_columns(self, part: Part) -> Columns:
        one = part.matching
        return {
            **self._frame_column(part, len(one.tet)),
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
            **self._place_columns(part, one.cells),
        }

    def _added_columns(self, part: Part) -> Columns:
        one = part.matching
        return {
            **self._frame_column(part, int(one.is_added.sum())),
            "mask_label": one.table.object_ids[1:][one.is_added],
            "border": one.object_on_border[one.is_added],
            **self._place_columns(part, one.objects[one.is_added]),
        }

    def _frame_column(self, part: Part, count: int) -> Columns:
        return {"frame": np.full(count, part.frame)} if "T" in self.scoring.layout.axes else {}

    def _place_columns(self, part: Part, footprints: Footprints) -> Columns:
        layout, centre = self.scoring.layout, footprints.centre.T
        columns = {"area": footprints.area}
        if layout.spacing:
            sizes = layout.spacing if part.plane is None else layout.spacing[1:]
            name = physical_name("area" if len(sizes) == 2 else "volume", layout.unit, len(sizes))
            columns[name] = footprints.area * math.prod(sizes)
        return columns | dict(zip(("plane", "row", "column")[-len(centre) :], centre, strict=True))


def _match(frame: int, table: OverlapTable, scoring: Scoring) -> list[Part]:
    planes = planes_to_score(table)
    pieces = [(None, table)] if planes is None else [(z, table.plane(z)) for z in planes]
    parts = []
    for plane, piece in pieces:
        labelled, *binary = label_binary(piece, scoring.known_binary, scoring.judge_splits)
        parts.append(Part(frame, plane, Matching(labelled), *binary))
    return parts


def _joined(tables: list[Columns]) -> Columns:
    """Stack tables; a column that one of them lacks is NaN there."""
    if len(tables) == 1:
        return tables[0]
    lengths = [len(next(iter(table.values()))) for table in tables]
    return {
        name: np.concatenate(
            [table.get(name, np.full(n, np.nan)) for table, n in zip(tables, lengths, strict=True)]
        )
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def _known_mean(values: FloatArray | None, weights: Array) -> float | None:
    if values is None or not (known := np.isfinite(values) & (weights > 0)).any():
        return None
    return float(np.average(values[known], weights=weights[known]))


def _data_frame(columns: Columns) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({name: values.copy() for name, values in columns.items()}, copy=False)
