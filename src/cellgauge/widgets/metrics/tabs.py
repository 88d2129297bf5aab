"""The tabs under the scatter: worst cells, measurements, plot options, edges and all figures."""

from magicgui.widgets import CheckBox, ComboBox, Container, FloatSpinBox, PushButton, Widget
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFrame, QLabel, QScrollArea, QTabWidget, QWidget

from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.plots.series import EEN_D_SEG, MEASURES, TET_TEE
from cellgauge.widgets.common.controls import Message, form, row
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import image_layers, labels_layers
from cellgauge.widgets.metrics.measure_page import MeasurePage
from cellgauge.widgets.metrics.worst import WorstList

WORST, MEASURE, PLOT, EDGES, SCORES = range(5)

_FROM_THE_IMAGE = {"snr", "qi", "thickness", "een", "een_flag"}
_HEIGHT = 138


class Tabs(QTabWidget):
    """Holds the controls; the dock acts on them."""

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self.worst, self.measure = WorstList(), MeasurePage(dock)
        self.view = ComboBox(
            label="Plot", choices=[("TEE against TET", TET_TEE), ("d_seg against EEN", EEN_D_SEG)]
        )
        self.colour_by = ComboBox(
            label="Colour by", choices=[(name, column) for column, name in MEASURES.items()]
        )
        self.second = dock.layer_choice(
            "2nd reference",
            labels_layers,
            "Another person's cells. The plot shades where the mask does as well as they do.",
            nullable=True,
        )
        self.include_border = CheckBox(
            text="Count cells on the border",
            tooltip="They are left out by default, since many tools discard them on purpose.",
        )
        self.image = dock.layer_choice("Image", image_layers, "Where edges and SNR are measured.")
        self.channel = ComboBox(
            choices=[("any", -1), ("red", 0), ("green", 1), ("blue", 2)],
            tooltip="The colour to measure; any, if only one holds a picture.",
        )
        self.een_cutoff = FloatSpinBox(
            label="Flag EEN over",
            value=EEN_CUTOFF,
            min=0.05,
            max=5,
            step=0.05,
            tooltip="EEN is the share of a cell that lies in its blurred edge.",
        )
        self.flagged = Message()
        self.find_flagged = PushButton(
            text="Outline flagged objects",
            tooltip="Measure the mask's objects on the plane in view.",
        )
        self.figures = QLabel()
        self.figures.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.figures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

        image_row = row(self.image, self.channel)
        image_row.label = "Image"
        self._pages = [
            self.measure,
            _page(form(self.view, self.colour_by, self.second), self.include_border),
            _page(form(image_row, self.een_cutoff), self.find_flagged, self.flagged),
        ]
        self.addTab(self.worst, "Worst")
        pages = [page.native for page in self._pages] + [self.figures]
        for title, page in zip(("Measure", "Plot", "Edges", "Scores"), pages, strict=True):
            self.addTab(_scrolling(page), title)
        self.setFixedHeight(_HEIGHT)

    @property
    def chosen_plot(self) -> tuple[tuple[str, str], str]:
        """The columns on the axes, and the one that colours the points."""
        return self.view.value, self.colour_by.value

    @property
    def plot_needs_image(self) -> bool:
        """Whether the chosen plot shows a measure of the image."""
        return bool(_FROM_THE_IMAGE & {*self.view.value, self.colour_by.value})

    @property
    def chosen_channel(self) -> int | None:
        """The colour to measure in an RGB image."""
        is_rgb = self.image.value is not None and self.image.value.rgb
        return self.channel.value if is_rgb and self.channel.value >= 0 else None

    def offer_scores(self, offered: bool) -> None:
        """Show every tab, or only Measure and Edges, which need no reference."""
        self.channel.native.setVisible(self.image.value is not None and self.image.value.rgb)
        self.find_flagged.native.setVisible(not offered)
        self.find_flagged.enabled = self.image.value is not None
        if self.isTabVisible(WORST) != offered:
            for index in (WORST, PLOT, SCORES):
                self.setTabVisible(index, offered)
            self.setCurrentIndex(WORST if offered else MEASURE)
            self.setFixedHeight(_HEIGHT if offered else _HEIGHT + 70)
            self.flagged.say("")


def _page(*widgets: Widget) -> Container:
    page = Container(widgets=widgets, labels=False)
    page.margins = (0, 2, 0, 0)
    page.native.layout().setSpacing(2)
    page.native.layout().addStretch()
    return page


def _scrolling(page: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area
