"""The small parts that make the docks look like one product."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import ComboBox, Container, Label, PushButton, Widget
from napari.utils.theme import get_theme
from qtpy.QtCore import QObject, Qt, QTimer
from qtpy.QtGui import QIcon
from qtpy.QtWidgets import QSizePolicy
from superqt import QCollapsible

from cellgauge.plots.colours import Theme

ACCENT = "#0072b2"
#: Readable on both of napari's themes.
ERROR = "#e0652b"
_LABEL_WIDTH, _LABEL_GAP = 104, 18

NO_IMAGE = "Open an image: drop it on napari, or try File > Open Sample > cellgauge."
GETTING_READY = "Getting ready. This takes some seconds, once after installing."


class Message(Label):
    """Wrapped text that is never read as HTML, and takes no room while it is empty.

    While it has text, it is at least ``lines`` high.
    """

    def __init__(self, text: str = "", bold: bool = False, lines: int = 0) -> None:
        super().__init__()
        self._lines = lines
        self._weight = "font-weight: bold;" if bold else ""
        self.native.setTextFormat(Qt.TextFormat.PlainText)
        self.native.setWordWrap(True)
        self.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._show(text, "")

    def say(self, text: str) -> None:
        """Show a result or a hint."""
        self._show(text, "")

    def complain(self, text: str) -> None:
        """Show what is wrong."""
        self._show(text, f"color: {ERROR};")

    def _show(self, text: str, colour: str) -> None:
        if self._lines:
            self.native.setAlignment(Qt.AlignmentFlag.AlignTop)
            self.native.setText("\n".join(" " * self._lines))
            self.native.setMinimumHeight(self.native.sizeHint().height())
        self.native.setText(text)
        if self.native.styleSheet() != self._weight + colour:
            self.native.setStyleSheet(self._weight + colour)
        # Showing a widget that has no parent yet would open it as a window.
        if not text or self.native.parent():
            self.visible = bool(text)


class StableChoice(ComboBox):
    """Keeps its value and its order as its choices change.

    magicgui would match the value by its text, and list new choices last.
    """

    def reset_choices(self, *_: Any) -> None:
        """Ask for the choices again."""
        chosen = self.value
        with self.changed.blocked():
            self.native.clear()
            super().reset_choices()
            if chosen in self.choices:
                self.value = chosen
        if self.value != chosen:
            self.changed.emit(self.value)


def button(text: str, tooltip: str, action: Callable[[], object], main: bool = False) -> PushButton:
    """Make a button; a dock's one ``main`` button is its obvious next step."""
    widget = PushButton(text=text, tooltip=tooltip)
    widget.clicked.connect(lambda: action())
    if main:
        widget.native.setMinimumHeight(widget.native.sizeHint().height() + 4)
        highlight(widget)
    return widget


def highlight(widget: PushButton, is_next_step: bool = True) -> None:
    """Make a button stand out, or make it plain again."""
    style = f"QPushButton:enabled {{ background: {ACCENT}; color: white; font-weight: bold; }}"
    if bool(widget.native.styleSheet()) != is_next_step:
        widget.native.setStyleSheet(style * is_next_step)


def row(*widgets: Widget) -> Container:
    """Lay widgets side by side, without labels."""
    return _tight(Container(widgets=widgets, layout="horizontal", labels=False))


def form(*widgets: Widget) -> Container:
    """Lay widgets one under another, each beside its label."""
    container = _tight(Container(widgets=widgets))
    for widget in widgets:
        if isinstance(widget, Container):
            widget.margins = (0, 0, 0, 0)  # magicgui indents a nested row.
    align_labels(container)
    return container


def align_labels(container: Container) -> None:
    """Give a form's labels one width, so that its boxes line up."""
    labelled = [pair for widget in container if (pair := widget._labeled_widget())]
    widths = [pair._label_widget.native.sizeHint().width() + _LABEL_GAP for pair in labelled]
    for pair in labelled:
        pair.label_width = max(_LABEL_WIDTH, *widths)


def folded(title: str, *widgets: Widget) -> Container:
    """Fold widgets away under a title."""
    # The section's own arrows ignore napari's theme, so they are part of the text.
    section = QCollapsible(f"▸ {title}", expandedIcon=QIcon(), collapsedIcon=QIcon())
    section.toggled.connect(lambda is_open: section.setText(f"{'▾' if is_open else '▸'} {title}"))
    for layout in filter(None, (section.layout(), section.content().layout())):
        layout.setContentsMargins(0, 0, 0, 0)
    section.setDuration(0)
    for widget in widgets:
        section.addWidget(widget.native)
    holder = _tight(Container(labels=False))
    holder.native.layout().addWidget(section)
    return holder


def with_button(field: Widget, action: PushButton) -> Container:
    """Put a small button beside a field, under the field's label."""
    action.max_width = 60
    pair = row(field, action)
    pair.label = field.label
    return pair


def timer(
    action: Callable[[], object],
    milliseconds: int = 0,
    parent: QObject | None = None,
    repeats: bool = False,
) -> QTimer:
    """Make a timer that acts this long after each ``start``; a new ``start`` postpones it."""
    made = QTimer(parent)
    made.setSingleShot(not repeats)
    made.setInterval(milliseconds)
    made.timeout.connect(action)
    return made


def plot_theme(name: str) -> Theme:
    """Return the plot colours that go with one of napari's themes."""
    theme = get_theme(name)
    return Theme(theme.background.as_hex("long"), theme.text.as_hex("long"))


def _tight(container: Container) -> Container:
    container.margins = (0, 0, 0, 0)
    container.native.layout().setSpacing(4)
    return container
