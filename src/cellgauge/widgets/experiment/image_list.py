"""The list of an experiment's images."""

from html import escape

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.results import Results
from cellgauge.widgets.common.controls import ERROR

_NAME, _CELLS, _REMARK = range(3)


class ImageList(QTreeWidget):
    """``chosen`` carries the name of the image that the user went to."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.records: dict[str, MaskRecord] = {}
        self._rows: dict[str, QTreeWidgetItem] = {}
        self.setHeaderLabels(["Most doubtful first", "Cells", "Remark"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the viewer.
        self.setMinimumHeight(100)
        if header := self.header():
            header.setStretchLastSection(False)
            header.setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
            header.resizeSection(_CELLS, 48)
            header.resizeSection(_REMARK, 112)
        self.currentItemChanged.connect(lambda row: row and self.chosen.emit(row.text(_NAME)))

    def sizeHint(self) -> QSize:
        """Ask for little, and take what is spare."""
        return self.minimumSize()

    def show_results(self, results: Results | None, keep_order: bool = False) -> None:
        """List the images; with ``keep_order``, no row moves while the user steps through them."""
        images = results.images if results else []
        self.records = {image.record.image: image.record for image in images}
        texts = {
            name: ("", reason) for name, reason in (results.failures if results else {}).items()
        }
        texts |= {
            record.image: (
                f"{record.cells:,}",
                "corrected" if record.is_corrected else doubt.reason,
            )
            for record, _, doubt in images
        }
        if not keep_order or texts.keys() != self._rows.keys():
            self.clear()
            self._rows = {name: QTreeWidgetItem([name]) for name in texts}
            self.addTopLevelItems(list(self._rows.values()))
        for name, (cells, remark) in texts.items():
            row = self._rows[name]
            if (row.text(_CELLS), row.text(_REMARK)) != (cells, remark):
                row.setText(_CELLS, cells)
                row.setText(_REMARK, remark)
                row.setToolTip(_NAME, f"<qt>{escape(name)}</qt>")
                row.setToolTip(_REMARK, remark and f"<qt>{escape(remark)}</qt>")
                colour = None if remark == "corrected" else QColor(ERROR)
                row.setData(_REMARK, Qt.ItemDataRole.ForegroundRole, colour)

    def choose(self, name: str) -> None:
        """Mark an image's row, without a signal."""
        self.blockSignals(True)
        self.setCurrentItem(self._rows.get(name))
        self.blockSignals(False)

    def neighbour(self, step: int) -> MaskRecord | None:
        """Return the next image that has a mask, going down (1) or up (-1) the list."""
        names = list(self._rows)[::step]
        current = self.currentItem()
        later = names[names.index(current.text(_NAME)) + 1 :] if current else names
        return next((self.records[name] for name in later if name in self.records), None)
