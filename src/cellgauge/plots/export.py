"""Saving figures for papers and slides."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from cellgauge.core.atomic import PathLike, atomic_path
from cellgauge.core.errors import InputError

FIGURE_FORMATS = ("png", "svg", "pdf")

#: Text stays editable, and fonts are of the kind that journals accept.
_EDITABLE_TEXT: Any = {"svg.fonttype": "none", "pdf.fonttype": 42}
#: The same figure gives the same bytes.
_FIXED_IDS: Any = {"svg.hashsalt": "cellgauge"}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save_figure(figure: Figure, path: PathLike, dpi: int = 300) -> None:
    """Write a figure atomically as PNG, SVG or PDF, as the suffix says."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FIGURE_FORMATS:
        raise InputError(f"Cannot write {path}: a figure's name must end in .png, .svg or .pdf.")
    with atomic_path(path) as draft, mpl.rc_context(_EDITABLE_TEXT | _FIXED_IDS):
        figure.savefig(
            draft, format=kind, dpi=dpi, bbox_inches="tight", metadata=_UNDATED.get(kind)
        )
