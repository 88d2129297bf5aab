"""The result of scoring. Each view of it is derived from the overlap tables when first read."""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, Box, FloatArray
from cellgauge.core.progress import steps, unreported
from cellgauge.core.reference import Origin
from cellgauge.measurements.columns import Columns, data_frame, stacked
from cellgauge.metrics.agreement import AgreementRegion
from cellgauge.metrics.bias import bias_table
from cellgauge.metrics.image_measures import image_measures
from cellgauge.metrics.matching import STATUSES, Matching
from cellgauge.metrics.overlap import OverlapTable
from cellgauge.metrics.parts import (
    Part,
    Scoring,
    added_columns,
    cell_columns,
    match_frame,
)
from cellgauge.metrics.patch_totals import Values, intensities, patch_totals
from cellgauge.metrics.summary import Distances, Summary, mean, published_scores

if TYPE_CHECKING:
    import pandas as pd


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
        self._intensities: list[Values] = []
        kept = {frame: list(parts) for frame, parts in groupby(unchanged, lambda part: part.frame)}
        drawn = [frame for frame, table in tables.items() if table.has_reference]
        self.parts = tuple(
            part
            for frame in (tables if scoring.every_frame else drawn or tables)
            for part in kept.get(frame) or match_frame(frame, tables[frame], scoring)
        )

    def __repr__(self) -> str:
        error = self.summary.match_error
        figure = "n/a" if error is None else f"{error:.3f}"
        return f"<Evaluation of {self.summary.cells} cells, match error {figure}>"

    def after_edit(self, mask: Any, reference: Any, changed: Box) -> Evaluation:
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

    def with_image(self, pixels: Any, nuclei: Any = None) -> Evaluation:
        """Add the measures of one channel. It and any mask of nuclei have the labels' shape."""
        with unreported():
            result = self.with_intensities(pixels, nuclei)
        measured = []
        for part in steps(self.parts):
            with unreported():
                frame = self.scoring.layout.frame(pixels, part.frame)
                measured.append(image_measures(part.matching, frame))
        result._measures = stacked(measured)
        return result

    def with_intensities(self, pixels: Any, nuclei: Any = None) -> Evaluation:
        """Add only what ``bias`` needs of the image, which is much quicker."""
        result = Evaluation(self._tables, self.scoring, self.region, self.parts)
        frame = self.scoring.layout.frame
        for part in steps(self.parts):
            inner = None if nuclei is None else frame(nuclei, part.frame)
            result._intensities.append(intensities(part.matching, frame(pixels, part.frame), inner))
        return result

    @cached_property
    def bias(self) -> pd.DataFrame:
        """How far the mask's count, mean area and mean intensity are off, with 95% intervals."""
        return bias_table(self.patch_totals)

    @cached_property
    def patch_totals(self) -> FloatArray:
        """The sums behind ``bias``, a row per patch. Those of several images can be stacked."""
        patches = self.scoring.layout.random_patches
        pairs = zip(self.parts, self._intensities or repeat({}), strict=False)
        return np.vstack([patch_totals(p.matching, patches(p.frame), lit) for p, lit in pairs])

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row per reference cell, in order of frame and label."""
        return data_frame(self.columns)

    @cached_property
    def added_objects(self) -> pd.DataFrame:
        """A row per mask object that lies on no cell, where the reference is complete."""
        return data_frame(self.added_columns)

    @cached_property
    def columns(self) -> Columns:
        """The columns of ``cells`` as plain arrays, which cost less."""
        columns = (
            stacked([cell_columns(part, self.scoring.layout) for part in self.parts])
            | self._measures
        )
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
        return stacked([added_columns(part, self.scoring.layout) for part in self.parts])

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


def _known_mean(values: FloatArray | None, weights: Array) -> float | None:
    if values is None or not (known := np.isfinite(values) & (weights > 0)).any():
        return None
    return float(np.average(values[known], weights=weights[known]))
