"""The list of cells and added objects, worst first."""

from typing import Any, cast

import numpy as np
from qtpy.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from cellgauge.metrics.matching import GOOD
from cellgauge.metrics.result import Evaluation
from cellgauge.plots.colours import STATUS_STYLES

_HEADINGS = ("Cell", "Status", "TET", "TEE")
_ROW_HEIGHT = 18
_TEXT = Qt.ItemDataRole.DisplayRole
_NO_PARENT = QModelIndex()


def describe(evaluation: Evaluation, row: int) -> tuple[str, str, str, str]:
    """Word a row of the cells, or of the added objects after them: name, status, TET and TEE."""
    columns, cells = evaluation.columns, len(evaluation.counted)
    if row < cells:
        name, status = str(columns["label"][row]), STATUS_STYLES[columns["status"][row]].name
        scores = f"{columns['tet'][row]:.2f}", f"{columns['tee'][row]:.2f}"
    else:
        columns, row = evaluation.added_columns, row - cells
        name, status, scores = f"object {columns['mask_label'][row]}", "added", ("", "")
    if len(evaluation.parts) > 1:
        axis = "frame" if evaluation.parts[0].plane is None else "plane"
        name += f" ({axis} {columns[axis][row]:.0f})"
    return name, status + ", border" * bool(columns["border"][row]), *scores


def worst_first(evaluation: Evaluation) -> np.ndarray:
    """Order the rows: failed cells, added objects, good cells, and last what is not counted."""
    badness = np.append(
        evaluation.columns["match_error"] + 3 * (evaluation.status_codes != GOOD),
        np.full(len(evaluation.counted_added), 2),
    )
    badness -= 5 * ~np.append(evaluation.counted, evaluation.counted_added)
    return np.argsort(np.arange(len(badness)) * 1e-12 - badness)  # Ties keep their order.


class _Rows(QAbstractTableModel):
    """Words only the rows in view, so that 20,000 cells cost no more than twenty."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.order = np.empty(0, int)
        self._evaluation: Evaluation | None = None
        self._words: dict[int, tuple[str, ...]] = {}

    def show(self, evaluation: Evaluation | None) -> None:
        order = np.empty(0, int) if evaluation is None else worst_first(evaluation)
        if resized := len(order) != len(self.order):
            self.beginResetModel()
        self.order, self._evaluation, self._words = order, evaluation, {}
        if resized:
            self.endResetModel()

    def rowCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return len(self.order)

    def columnCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        return (
            _HEADINGS[section]
            if role == _TEXT and orientation == Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: QModelIndex, role: int = _TEXT) -> Any:
        if role != _TEXT or self._evaluation is None:
            return None
        if (place := index.row()) not in self._words:
            self._words[place] = describe(self._evaluation, self.order[place])
        return self._words[place][index.column()]


class WorstList(QTableView):
    """The arrow keys step through it, and ``chosen`` carries the row stepped to."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._rows = _Rows(self)
        self._is_following = False
        self.setModel(self._rows)
        self.setToolTip("Click a row, then step through the failures with the arrow keys.")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setStyleSheet("QHeaderView::section { padding: 0 3px; }")
        lines, header = (
            cast(QHeaderView, h) for h in (self.verticalHeader(), self.horizontalHeader())
        )
        self._selected = cast(QItemSelectionModel, self.selectionModel())
        lines.hide()
        lines.setMinimumSectionSize(_ROW_HEIGHT)
        lines.setDefaultSectionSize(_ROW_HEIGHT)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setDefaultSectionSize(42)
        for column in (0, 1):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self._selected.currentRowChanged.connect(self._announce)
        self.clicked.connect(self._announce)

    def show_evaluation(self, evaluation: Evaluation | None, row: int | None) -> None:
        """List an evaluation with one row selected."""
        self._rows.show(evaluation)
        self.select(row)
        cast(QWidget, self.viewport()).update()

    def select(self, row: int | None) -> None:
        """Select a row of the evaluation, or none, without announcing it."""
        self._is_following = True
        if row is None:
            self._selected.clear()
        else:
            self.selectRow(int(np.argmax(self._rows.order == row)))
        self._is_following = False

    def keyPressEvent(self, event: Any) -> None:
        """Keep the arrow keys from napari, which would also act on them."""
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            event.accept()

    def focusInEvent(self, event: Any) -> None:
        """Take the focus without jumping to the first row."""
        had_row, self._is_following = self.currentIndex().isValid(), True
        super().focusInEvent(event)
        if not had_row:
            self._selected.clear()
        self._is_following = False

    def _announce(self, index: QModelIndex, previous: object = None) -> None:
        if index.isValid() and not self._is_following:
            self.chosen.emit(int(self._rows.order[index.row()]))
