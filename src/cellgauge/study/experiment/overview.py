"""The figures and plots of a whole set of scored fields."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.io.tables import Table
from cellgauge.metrics.agreement import agreement_region
from cellgauge.metrics.summary import mean
from cellgauge.plots.export import save_figure
from cellgauge.plots.scatter import scatter_figure
from cellgauge.plots.series import EEN_D_SEG
from cellgauge.study.experiment.score_job import Scored

_PLOTTED = ("tet", "tee", "d_seg", "status", "border", "identical", "een")
_MEANS_OVER_IMAGES = ("jaccard", "f1", "mean_f1", "seg")


class Overview:
    """Gathers a few numbers per cell and per field."""

    def __init__(self) -> None:
        self.images = 0
        self._parts: dict[str, list[Array]] = defaultdict(list)

    def add(self, field: Scored) -> None:
        """Take in a field's scores."""
        unmeasured = np.full(len(field.cells["label"]), np.nan)
        parts = {name: field.cells.get(name, unmeasured) for name in _PLOTTED}
        parts |= {name: np.array([field.summary[name]], float) for name in _MEANS_OVER_IMAGES}
        for name, values in (parts | field.pooled).items():
            self._parts[name].append(values)
        self.images += 1

    def save(self, folder: Path, een_cutoff: float) -> dict[str, Any]:
        """Write ``overall.csv`` and the scatters, and return the figures."""
        pooled = {name: np.concatenate(parts) for name, parts in self._parts.items()}
        counted = pooled["counted"]
        figures = {
            "images": self.images,
            "cells": len(counted),
            "counted": int(counted.sum()),
            "match_error": mean(pooled["match_errors"]),
            "mean_d_seg": mean(pooled["d_seg"][counted]),
            **{name: mean(_known(pooled[name])) for name in _MEANS_OVER_IMAGES},
        }
        with Table() as overall:
            overall.add_row(figures)
            overall.save(folder / "overall.csv")
        _save_scatters(pooled, een_cutoff, folder)
        return figures


def _save_scatters(pooled: dict[str, Array], een_cutoff: float, folder: Path) -> None:
    region = None
    if "second_tet" in pooled:
        region = agreement_region(pooled["second_tet"], pooled["second_tee"])
    save_figure(scatter_figure(pooled, region=region), folder / "scatter.png")
    if len(_known(pooled["een"])):
        by_een = scatter_figure(pooled, view=EEN_D_SEG, een_cutoff=een_cutoff)
        save_figure(by_een, folder / "scatter_een.png")


def _known(values: FloatArray) -> FloatArray:
    return values[np.isfinite(values)]
