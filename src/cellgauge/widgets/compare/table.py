"""The ranked table. Ticked rows and the highlighted one are shown."""

import html

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from cellgauge.plots.colours import SERIES_COLOURS, Style
from cellgauge.study.comparison import wording
from cellgauge.study.comparison.live import Snapshot
from cellgauge.study.comparison.standings import Row
from cellgauge.study.lineup import describe

#: The first of the series' colours is the reference's.
_COLOURS = SERIES_COLOURS[1:]
_MARKERS = "osD^vP"
_ROW_HEIGHT = 19
_NAME_WIDTH = 150
_NAME = Qt.ItemDataRole.UserRole


class RankedTable(QTableWidget):
    """``chosen`` is sent when the rows to show have changed."""

    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.ticked: list[str] = []
        self.highlighted: str | None = None
        #: Whether the user, and not the dock, made the present choice.
        self.is_users_choice = False
        self._showable: list[str] = []
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setIconSize(QSize(5, 13))
        self.setMinimumHeight(6 * _ROW_HEIGHT)
        self.setStyleSheet("* { font-size: 8pt; } QHeaderView::section { padding: 1px 0; }")
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setHighlightSections(False)
        self.chosen.connect(lambda: setattr(self, "is_users_choice", True))
        self.itemChanged.connect(self._on_tick)
        self.itemSelectionChanged.connect(self._on_highlight)

    def sizeHint(self) -> QSize:
        """Ask for little, and take what is spare."""
        return self.minimumSize()

    @property
    def shown(self) -> list[Style]:
        """The rows to show, each with its colour and marker."""
        wanted = dict.fromkeys([*self.ticked, self.highlighted])
        names = [name for name in wanted if name in self._showable]
        return list(map(Style, names[-len(_COLOURS) :], _COLOURS, _MARKERS))

    def fill(self, snapshot: Snapshot) -> None:
        """Show the standings, keeping the ticks and the highlight by name."""
        self._showable = list(snapshot.attempts)
        rows, columns = snapshot.comparison.standings.rows, _columns(snapshot)
        self.blockSignals(True)
        self.clearSpans()
        self.setRowCount(len(rows))
        self.setColumnCount(1 + len(columns))
        self.setHorizontalHeaderItem(0, _item("Method (tick to pin)", ""))
        for place, column in enumerate(columns, 1):
            self.setHorizontalHeaderItem(place, _item(column.heading, column.help))
        for line, row in enumerate(rows):
            self._fill_row(line, row, columns, snapshot)
        self.choose(self.ticked, self.highlighted)
        self.resizeColumnsToContents()
        self.setColumnWidth(0, min(self.columnWidth(0), _NAME_WIDTH))
        for line, row in enumerate(rows):
            if row.note and not row.rank:  # After sizing, so that it does not widen a column.
                self.setItem(line, 1, _item(row.note, row.note, Qt.AlignmentFlag.AlignLeft))
                self.setSpan(line, 1, 1, len(columns))
        self.blockSignals(False)

    def choose(self, ticked: list[str], highlighted: str | None) -> None:
        """Tick and highlight rows without sending ``chosen``."""
        self.ticked, self.highlighted = ticked, highlighted
        colours = {style.name: style.colour for style in self.shown}
        was_blocked = self.blockSignals(True)
        self.clearSelection()
        for line in range(self.rowCount()):
            item = self.item(line, 0)
            name = item.data(_NAME)
            if name in self._showable:
                item.setCheckState(
                    Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
                )
            swatch = QPixmap(self.iconSize())
            swatch.fill(QColor(colours.get(name, "transparent")))
            item.setIcon(QIcon(swatch))
            if name == highlighted:
                self.selectRow(line)
        self.blockSignals(was_blocked)

    def _fill_row(
        self, line: int, row: Row, columns: list[wording.Column], snapshot: Snapshot
    ) -> None:
        recipe = snapshot.comparison.contestants[row.name].recipe
        about = f"{row.name}: {describe(recipe) if recipe else 'a Labels layer'}. {row.note}"
        name = _item(row.name, about, Qt.AlignmentFlag.AlignLeft)
        name.setData(_NAME, row.name)
        self.setItem(line, 0, name)
        for place, column in enumerate(columns, 1):
            has_figures = row.name in self._showable
            self.setItem(line, place, _item(column.text(row) if has_figures else "", row.note))

    def _on_tick(self, item: QTableWidgetItem) -> None:
        name, is_ticked = item.data(_NAME), item.checkState() == Qt.CheckState.Checked
        others = [other for other in self.ticked if other != name]
        ticked = [*others, name][-len(_COLOURS) :] if is_ticked else others
        # A row that was unticked must leave the view, so it cannot stay highlighted.
        self.choose(ticked, name if is_ticked else next(iter(ticked), None))
        self.chosen.emit()

    def _on_highlight(self) -> None:
        if rows := self.selectionModel().selectedRows():
            self.choose(self.ticked, rows[0].data(_NAME))
            self.chosen.emit()


def _columns(snapshot: Snapshot) -> list[wording.Column]:
    if snapshot.comparison.standings.cells:
        return wording.applicable_columns(snapshot.comparison.standings.rows) or list(
            wording.COLUMNS[:1]
        )
    objects = {
        name: sum(scored.scores[name].figures["objects"] for scored in snapshot.comparison.scores)
        for name in snapshot.attempts
    }
    count = wording.Column("Objects", "How many it found.", lambda row: f"{objects[row.name]:,}")
    return [count, wording.COLUMNS[-1]]


def _item(
    text: str, tooltip: str, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignRight
) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
    # Qt reads a tooltip as HTML if it looks like it, so it is given as HTML on purpose.
    item.setToolTip(tooltip and f"<p>{html.escape(tooltip)}</p>")
    return item
