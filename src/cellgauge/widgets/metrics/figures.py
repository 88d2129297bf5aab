"""The numbers around the scatter: the main figures, the legend, and the full list."""

from collections.abc import Sequence
from html import escape
from typing import cast

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtGui import QAbstractTextDocumentLayout, QPainter, QTextDocument
from qtpy.QtWidgets import QGridLayout, QLabel, QWidget

from cellgauge.metrics.confidence import mean_interval
from cellgauge.metrics.result import Evaluation
from cellgauge.metrics.summary import Summary
from cellgauge.plots.series import Series

_MAIN_FIGURES = {
    "match error": "Mean of 1 − IoU over cells, and 1 for each added object. 0 is perfect.",
    "d_seg": "The points' mean distance from the top right corner. 0 is perfect.",
    "F1": "How well cells were found one for one, at IoU above 0.5. 1 is perfect.",
    "Jaccard": "The overlap of the two foregrounds, in percent. 100 is perfect.",
    "missed": "Cells that the mask all but lacks. They pile up on the left edge.",
    "added": "Mask objects that lie on no cell. They have no point in the scatter.",
}
_COUNTS = ("missed", "added")
_GLYPHS = {"o": "●", "<": "◀", "v": "▼", "D": "◆", "P": "✚", "s": "■", "X": "✖", "*": "★"}


class MainFigures(QWidget):
    """A row of large numbers over their names."""

    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        self.values = {name: QLabel() for name in _MAIN_FIGURES}
        for column, (name, value) in enumerate(self.values.items()):
            value.setStyleSheet("font-size: 11pt; font-weight: bold;")
            # A new number then costs no new layout.
            value.setFixedSize(44 if name in _COUNTS else 56, 18)
            caption = QLabel(name)
            caption.setStyleSheet("font-size: 8pt;")
            for line, label in enumerate((value, caption)):
                label.setToolTip(_MAIN_FIGURES[name])
                label.setAlignment(Qt.AlignmentFlag.AlignCenter)
                grid.addWidget(label, line, column, Qt.AlignmentFlag.AlignHCenter)

    def show_summary(self, summary: Summary) -> None:
        """Show an image's figures."""
        texts = (
            _number(summary.match_error, ".3f"),
            _number(summary.mean_d_seg, ".3f"),
            _number(summary.f1, ".3f"),
            _number(summary.jaccard, ".1f"),
            _number(summary.statuses["missed"], "d"),
            _number(summary.counted_added, "d"),
        )
        for label, text in zip(self.values.values(), texts, strict=True):
            label.setText(text)


class Legend(QWidget):
    """Centred rich text. Unlike a label, it disturbs the layout only when its height changes."""

    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet("font-size: 8pt;")
        self.document = QTextDocument(self)
        self.document.setDocumentMargin(0)
        self._html = ""

    def show_html(self, html: str) -> None:
        """Replace the text."""
        if html != self._html:
            self._html = html
            self.document.setHtml(f"<center>{html}</center>")
            self.resizeEvent(None)
            self.update()

    def resizeEvent(self, event: object) -> None:
        """Wrap the text to the width, and take the height that it needs."""
        if (self.font(), self.width()) != (self.document.defaultFont(), self.document.textWidth()):
            self.document.setDefaultFont(self.font())
            self.document.setTextWidth(self.width())
        self.setFixedHeight(round(self.document.size().height()))

    def paintEvent(self, event: object) -> None:
        """Draw the text in the theme's colour."""
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette = self.palette()
        painter = QPainter(self)
        cast(QAbstractTextDocumentLayout, self.document.documentLayout()).draw(painter, context)
        painter.end()


def legend_html(evaluation: Evaluation, series: Sequence[Series], counts_first: bool) -> str:
    """Write the legend as rich text, with the number of counted cells in each class."""
    entries = []
    for one in series:
        count, style = np.count_nonzero(evaluation.counted[one.rows]), one.style
        text = f"{count:,} {style.name}" if counts_first else f"{style.name} ({count:,})"
        entries.append((f'<font color="{style.colour}">{_GLYPHS[style.marker]}</font>', text))
    if on_border := evaluation.summary.border_cells:
        left_out = "" if evaluation.scoring.include_border else ", not counted"
        entries.append(("○", f"{on_border:,} on the border{left_out}"))
    if (as_good := evaluation.summary.as_good_as_second) is not None:
        entries.append(("⬚", f"{as_good:,} as good as the second reference"))
    return "&nbsp; ".join(
        f"{glyph}&nbsp;{escape(text).replace(' ', '&nbsp;')}" for glyph, text in entries
    )


def all_figures(evaluation: Evaluation) -> str:
    """Write the figures that the main row leaves out, as rich text."""
    summary, layout = evaluation.summary, evaluation.scoring.layout
    interval = mean_interval(evaluation.match_errors, bounds=(0, 1))
    distances = [(name, getattr(summary, name.lower())) for name in ("Hausdorff", "MAD")]
    size, unit = 1.0, "px"
    if layout.unit and layout.spacing and len(set(layout.spacing)) == 1:
        size, unit = layout.spacing[0], layout.unit
    counted = {
        "Match error, 95% interval": f"{interval.low:.3f} to {interval.high:.3f}"
        if interval
        else "n/a",
        "Mean TET, TEE": _numbers(".3f", summary.mean_tet, summary.mean_tee),
        "Mean area bias": _number(summary.area_bias, "+.1%"),
        "SNR": _number(summary.snr, ".1f"),
        "Mean EEN": _number(summary.mean_een, ".2f"),
    }
    published = {
        "Mean F1, SEG": _numbers(".3f", summary.mean_f1, summary.seg),
        "Dice FP, FN": _numbers(".1f", summary.dice_fp, summary.dice_fn),
        **{name: "n/a" if px is None else f"{px * size:.2f} {unit}" for name, px in distances},
        "Added, missing": _numbers(",", summary.added, summary.missing),
        "Split, merged": _numbers(",", summary.split, summary.merged),
    }
    heading = "<tr><td colspan=2><i>With border cells, as are F1 and Jaccard:</i></td></tr>"
    return f'<table width="100%">{_table_rows(counted)}{heading}{_table_rows(published)}</table>'


def _table_rows(figures: dict[str, str]) -> str:
    return "".join(
        f"<tr><td>{name}</td><td align=right>{escape(text)}</td></tr>"
        for name, text in figures.items()
    )


def _numbers(form: str, *values: float | None) -> str:
    return ", ".join(_number(value, form) for value in values)


def _number(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)
