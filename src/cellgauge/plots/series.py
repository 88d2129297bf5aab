"""Sorting cells into the classes that a scatter draws."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, BoolArray, FloatArray, IntArray
from cellgauge.core.errors import unknown_name
from cellgauge.plots.colours import (
    IDENTICAL,
    RAMP,
    SERIES_COLOURS,
    STATUS_STYLES,
    UNMEASURED,
    Style,
)

#: ``Evaluation.cells`` or ``.columns``, of one image or of many stacked.
Cells = Mapping[str, Any]

#: The columns along the horizontal and the vertical axis.
TET_TEE = ("tet", "tee")
EEN_D_SEG = ("een", "d_seg")

#: The per-cell measures that are worth colouring by, with their plain names.
MEASURES = {
    "status": "Status",
    "d_seg": "d_seg",
    "match_error": "Match error",
    "area": "Area (pixels)",
    "area_bias": "Area bias",
    "snr": "SNR",
    "qi": "Quality index",
    "thickness": "Edge thickness (pixels)",
    "een": "EEN",
    "een_flag": "EEN over the cut-off",
    "origin": "Origin",
    "frame": "Frame",
}


class Series(NamedTuple):
    """Cells that are drawn alike."""

    style: Style
    #: (n, 2) positions.
    points: FloatArray
    #: Each point's row in the table of cells.
    rows: IntArray
    #: Points on the image's border, which are drawn hollow.
    hollow: BoolArray


def one_series(
    cells: Cells, style: Style, rows: IntArray | None = None, view: tuple[str, str] = TET_TEE
) -> Series:
    """Draw some rows, or all, in one style; for example, one method among several."""
    across, up, border = (np.asarray(cells[name]) for name in (*view, "border"))
    rows = np.arange(len(border)) if rows is None else rows
    return Series(style, np.column_stack([across[rows], up[rows]]), rows, border[rows].astype(bool))


def status_series(
    cells: Cells, view: tuple[str, str] = TET_TEE, codes: IntArray | None = None
) -> list[Series]:
    """Return a series per status that occurs; ``Evaluation.status_codes`` saves reading names."""
    if codes is None:
        names = np.asarray(cells["status"])
        codes = np.select([names == name for name in STATUS_STYLES], range(len(STATUS_STYLES)))
    styles = [IDENTICAL, *STATUS_STYLES.values()]
    identical = np.asarray(cells["identical"], bool) if "identical" in cells else False
    return _classes(cells, view, np.where(identical & (codes == 0), 0, codes + 1), styles)


def measure_series(cells: Cells, measure: str, view: tuple[str, str] = TET_TEE) -> list[Series]:
    """Colour cells by any column. Numbers fall into five classes of equal count."""
    if measure not in cells:
        raise unknown_name("per-cell measure", measure, cells.keys())
    if measure == "status":
        return status_series(cells, view)
    values = np.asarray(cells[measure])
    return _classes(cells, view, *(_ranges if values.dtype.kind in "iuf" else _kinds)(values))


def _ranges(values: Array) -> tuple[IntArray, list[Style]]:
    known = np.isfinite(values)
    codes = np.full(len(values), len(RAMP))
    if known.any():
        limits = np.quantile(values[known], np.arange(1, len(RAMP)) / len(RAMP))
        codes[known] = np.searchsorted(limits, values[known])
    styles = [Style(_span(values[codes == code]), colour) for code, colour in enumerate(RAMP)]
    return codes, [*styles, UNMEASURED]


def _span(values: Array) -> str:
    ends = [values.min(), values.max()] if len(values) else []
    written = (f"{end:,.0f}" if abs(end) >= 100 else f"{round(end, 2):.3g}" for end in ends)
    return " to ".join(dict.fromkeys(written))


def _kinds(values: Array) -> tuple[IntArray, list[Style]]:
    if values.dtype == bool:
        return values.astype(int), list(map(Style, ("no", "yes"), SERIES_COLOURS))
    names, codes = np.unique(values.astype(str), return_inverse=True)
    colours = np.resize(SERIES_COLOURS, len(names))
    return codes, list(map(Style, names.tolist(), colours.tolist()))


def _classes(
    cells: Cells, view: tuple[str, str], codes: IntArray, styles: list[Style]
) -> list[Series]:
    occurring = np.bincount(codes).nonzero()[0]
    return [
        one_series(cells, styles[code], (codes == code).nonzero()[0], view) for code in occurring
    ]
