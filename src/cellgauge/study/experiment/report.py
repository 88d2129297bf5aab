"""An experiment's figure, and its report as one HTML file that needs nothing else."""

import base64
import math
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from cellgauge.core.errors import unknown_name
from cellgauge.metrics.bias import bias_difference, bias_sentence, bias_table
from cellgauge.plots.conditions import condition_figure, measurement_title
from cellgauge.plots.export import save_figure
from cellgauge.study.experiment.condition_bias import (
    PatchJob,
    PatchTotals,
    gather_patches,
    verdict,
)
from cellgauge.study.experiment.conditions import Group
from cellgauge.study.experiment.doubt import doubts
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.means import (
    CellSample,
    Total,
    condition_means,
    in_order,
    main_measurement,
)
from cellgauge.study.experiment.plot_data import PlotData
from cellgauge.study.experiment.settings import RunSettings
from cellgauge.study.experiment.store import FIGURES, REPORT
from cellgauge.study.experiment.tables import load_table
from cellgauge.study.recipe_in_words import recipe_sentences


class Difference(NamedTuple):
    """How a condition differs from the first, and how much of that errors make. 0.1 is +10%."""

    column: str
    condition: str
    baseline: str
    seen: float
    bias: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """Whether the errors could explain it."""
        return verdict(self.seen, self.low, self.high)

    def __str__(self) -> str:
        start = f"{self.condition} differs from {self.baseline} by {percent(self.seen)}."
        return f"{start} {self.verdict}"


def write_report(
    folder: Path,
    staging: Path,
    settings: RunSettings,
    records: Sequence[MaskRecord],
    groups: Mapping[str, Group],
    sums: Sequence[dict[str, Total]],
    workers: int | None,
) -> list[str]:
    """Write the figure and the report into ``staging``, and return the findings on bias."""
    names = list(dict.fromkeys(name for image in sums for name in image))
    measurement, notes = main_measurement(names, settings.recipe.nuclei), []
    if settings.plot in names:
        measurement = str(settings.plot)
    elif settings.plot:
        notes.append(str(unknown_name("measurement", settings.plot, names)))

    def sample(record: MaskRecord, column: str, size: int) -> CellSample:
        return CellSample.of(load_table(folder, record)["cells"], column, size)

    data = PlotData.gather(measurement, records, groups, sample)
    figure = condition_figure(measurement, data.points, data.replicate)
    for name in FIGURES:
        save_figure(figure, staging / name)
    patches = gather_patches(PatchJob(folder, settings, measurement), records, groups, workers)
    totals = {name: patches.by_condition[name] for name in in_order(patches.by_condition)}
    differences = _differences(patches, [groups[record.image] for record in records], records, sums)
    source = (files(__package__) / "report.html").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        data=data,
        title=measurement_title,
        percent=percent,
        figure=base64.b64encode((staging / FIGURES[0]).read_bytes()).decode(),
        biases=[(name, len(one), bias_sentence(bias_table(one))) for name, one in totals.items()],
        differences=differences,
        is_learned=bool(settings.recipe.model or settings.recipe.cell_model),
        doubtful=[
            (record.image, doubt.reason)
            for record, doubt in zip(records, doubts(records, groups), strict=True)
            if doubt.reason
        ],
        failures=settings.failures,
        notes=patches.notes,
        methods=_methods_paragraph(settings, records, data),
    )
    (staging / REPORT).write_text(page, "utf-8", errors="backslashreplace")
    return notes + patches.notes + _findings(measurement, patches, differences)


def percent(fraction: float) -> str:
    """Write a relative difference, such as +12%."""
    return (
        "n/a"
        if math.isnan(fraction)
        else f"{fraction:+.{int(abs(fraction) < 0.1)}%}".replace("-", "−")
    )


def _columns(patches: PatchTotals) -> dict[str, str]:
    """Name the column of each quantity whose bias is known."""
    lit = {name: name + patches.ending for name in ("mean_intensity", "nucleus_cytoplasm_ratio")}
    return {"count": "cells", "area": "area", **lit}


def _differences(
    patches: PatchTotals,
    groups: Sequence[Group],
    records: Sequence[MaskRecord],
    sums: Sequence[dict[str, Total]],
) -> list[Difference]:
    """Compare each condition that has patches with the first that has."""
    baseline, *others = in_order(filter(None, patches.by_condition)) or [""]
    sums = [image | {"cells": Total(r.cells, 1)} for r, image in zip(records, sums, strict=True)]
    found = []
    for name in others:
        errors = bias_difference(patches.by_condition[name], patches.by_condition[baseline])
        for quantity, row in errors.iterrows():
            column = _columns(patches)[quantity]
            values = (image.get(column, Total(0, 0)) for image in sums)
            means = condition_means(zip(groups, values, strict=True))
            if name in means and baseline in means and means[baseline].mean:
                seen = means[name].mean / means[baseline].mean - 1
                found.append(Difference(column, name, baseline, seen, *row))
    return found


def _findings(measurement: str, patches: PatchTotals, differences: list[Difference]) -> list[str]:
    """Sum up the bias of the plotted measurement, or of areas if that is not known."""
    if not patches.by_condition:
        return []
    table = bias_table(np.vstack(list(patches.by_condition.values())))
    columns = {name: column for name, column in _columns(patches).items() if name in table.index}
    quantity = next((name for name, column in columns.items() if column == measurement), "area")
    first = f"Bias in the checked patches: {bias_sentence(table.loc[[quantity]]).lower()}"
    about = "" if columns[quantity] == measurement else "In area, "
    return [first, *(f"{about}{one}" for one in differences if one.column == columns[quantity])]


def _methods_paragraph(settings: RunSettings, records: Sequence[MaskRecord], data: PlotData) -> str:
    recipe, corrected = settings.recipe, sum(record.is_corrected for record in records)
    cells = sum(record.cells for record in records)
    sentences = list(recipe_sentences(recipe))
    if settings.model_id:
        sentences.append(f"The network's weights have the hash {settings.model_id}.")
    sentences.append(f"In all, {cells:,} cells in {len(records):,} images were measured.")
    if corrected:
        sentences.append(f"{corrected:,} of the masks were checked or corrected by hand.")
    sentences.append(
        f"Cells were averaged within each {data.replicate}, and {data.replicate}s were treated as "
        "the replicates; intervals are Student's, at 95%."
    )
    return " ".join(sentences)
