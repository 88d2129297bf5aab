"""The ranked table. Ticked rows and the highlighted one are shown."""

import html

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from cellgauge.plots.colours import Style
from cellgauge.study.comparison import wording
from cellgauge.study.comparison.live import Snapshot
from cellgauge.study.comparison.result import Comparison
from cellgauge.study.comparison.standings import Row
from cellgauge.study.lineup import describe

_MOST_SHOWN = 6
_ROW_HEIGHT = 16
#: With more rows than this, the table scrolls.
_MOST_ROWS = 13
#: These fit a narrow dock; the other figures are in each row's tooltip.
_HEADINGS = ("Match error", "95% CI", "Group", "Time")
_NAME = Qt.ItemDataRole.UserRole
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class RankedTable(QTableWidget):
    """``chosen`` is sent when the rows to show have changed."""

    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.ticked: list[str] = []
        self.highlighted: str | None = None
        #: Whether the user, and not the dock, made the present choice.
        self.is_users_choice = False
        self._styles: dict[str, Style] = {}
        self._names: list[QTableWidgetItem] = []
        self._header, side = (
            QHeaderView(Qt.Orientation.Horizontal),
            QHeaderView(Qt.Orientation.Vertical),
        )
        self.setHorizontalHeader(self._header)
        self.setVerticalHeader(side)
        side.hide()
        side.setMinimumSectionSize(_ROW_HEIGHT)
        side.setDefaultSectionSize(_ROW_HEIGHT)
        self._header.setFixedHeight(_ROW_HEIGHT + 2)
        self._header.setMinimumSectionSize(_ROW_HEIGHT)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setIconSize(QSize(5, 12))
        self.setStyleSheet("* { font-size: 8pt; } QHeaderView::section { padding: 0 2px; }")
        self.chosen.connect(lambda: setattr(self, "is_users_choice", True))
        self.itemChanged.connect(self._on_tick)
        self.itemSelectionChanged.connect(self._on_highlight)

    @property
    def shown(self) -> list[Style]:
        """The rows to show, each with its own colour and marker."""
        wanted = dict.fromkeys([*self.ticked, self.highlighted])
        return [self._styles[name] for name in wanted if name in self._styles][-_MOST_SHOWN:]

    def empty(self) -> None:
        """Remove the rows, and forget which were chosen."""
        self._names, self._styles = [], {}
        self.setRowCount(0)
        self.choose([], None)

    def fill(self, snapshot: Snapshot) -> None:
        """Show the standings, keeping the ticks and the highlight by name."""
        comparison, columns = snapshot.comparison, _columns(snapshot)
        self._styles = {
            name: comparison.contestants[name].style(name) for name in snapshot.attempts
        }
        self.blockSignals(True)
        self.clearSpans()
        self.setRowCount(len(comparison.rows))
        self.setColumnCount(1 + len(columns))
        self.setHorizontalHeaderItem(
            0, _item("Method", "Click a row to see it; tick it to keep it in view.", _LEFT)
        )
        for place, column in enumerate(columns, 1):
            heading = column.heading.replace("Match error", "Error")  # Leaves room for the names.
            self.setHorizontalHeaderItem(place, _item(heading, column.help))
        self._names = [
            self._fill_row(line, row, columns, comparison)
            for line, row in enumerate(comparison.rows)
        ]
        self._header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.resizeColumnsToContents()
        self._header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for line, row in enumerate(comparison.rows):
            if row.note and not row.rank:  # After sizing, so that it does not widen a column.
                self.setItem(line, 1, _item(row.note, row.note, _LEFT))
                self.setSpan(line, 1, 1, len(columns))
        lines = min(len(self._names), _MOST_ROWS)
        self.setFixedHeight(self._header.height() + lines * _ROW_HEIGHT + 2 * self.frameWidth())
        self.choose(self.ticked, self.highlighted)
        self.blockSignals(False)

    def choose(self, ticked: list[str], highlighted: str | None) -> None:
        """Tick and highlight rows without sending ``chosen``."""
        self.ticked, self.highlighted = ticked, highlighted
        was_blocked = self.blockSignals(True)
        self.clearSelection()
        for line, item in enumerate(self._names):
            if (name := item.data(_NAME)) in self._styles:
                item.setCheckState(
                    Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
                )
            if name == highlighted:
                self.selectRow(line)
        self.blockSignals(was_blocked)

    def _fill_row(
        self, line: int, row: Row, columns: list[wording.Column], comparison: Comparison
    ) -> QTableWidgetItem:
        contestant = comparison.contestants[row.name]
        figures = [f"{one.heading} {one.text(row)}" for one in wording.applicable_columns([row])]
        kind = describe(contestant.recipe) if contestant.recipe else "a Labels layer"
        about = f"{row.name}: {kind}. {', '.join(figures)}. {row.note}"
        name = _item(contestant.name, about, _LEFT)
        name.setData(_NAME, row.name)
        swatch = QPixmap(self.iconSize())
        swatch.fill(QColor(contestant.colour))
        name.setIcon(QIcon(swatch))
        texts = [column.text(row) if row.name in self._styles else "" for column in columns]
        for place, item in enumerate([name, *(_item(text, about) for text in texts)]):
            font = item.font()
            font.setBold(row.name == comparison.best)
            item.setFont(font)
            self.setItem(line, place, item)
        return name

    def _on_tick(self, item: QTableWidgetItem) -> None:
        name, is_ticked = item.data(_NAME), item.checkState() == Qt.CheckState.Checked
        others = [other for other in self.ticked if other != name]
        # Ticking only shows a row; the highlight, which Use this follows, stays where it is.
        self.choose([*others, name][-_MOST_SHOWN:] if is_ticked else others, self.highlighted)
        self.chosen.emit()

    def _on_highlight(self) -> None:
        if chosen := self.selectedItems():
            self.choose(self.ticked, self._names[chosen[0].row()].data(_NAME))
            self.chosen.emit()


def _columns(snapshot: Snapshot) -> list[wording.Column]:
    comparison = snapshot.comparison
    if comparison.standings.cells:
        columns = wording.applicable_columns(comparison.rows)
        return [one for one in columns if one.heading in _HEADINGS] or list(wording.COLUMNS[:1])
    objects = {name: comparison.standings.total(name, "objects") for name in snapshot.attempts}
    count = wording.Column("Objects", "How many it found.", lambda row: f"{objects[row.name]:,}")
    return [count, wording.COLUMNS[-1]]


def _item(text: str, tooltip: str, side: Qt.AlignmentFlag = _RIGHT) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
    # Qt reads a tooltip as HTML if it looks like it, so it is given as HTML on purpose.
    item.setToolTip(tooltip and f"<p>{html.escape(tooltip)}</p>")
    return item
