"""The scatter of cells, drawn the same way for docks, commands and reports."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cellgauge.core.arrays import FloatArray
from cellgauge.metrics.agreement import AgreementRegion
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.plots.colours import PAPER, Style, Theme
from cellgauge.plots.guides import FONT_SIZE, draw_een_guides, draw_overlap_guides, draw_region
from cellgauge.plots.series import MEASURES, TET_TEE, Cells, Series, measure_series

#: The view snaps to these, so that it stays still while points move.
_LOWS = (0.6, 0.4, 0.2, 0.0)
_ENDS = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0)
#: Above this many points, markers shrink and a vector file holds them as one picture.
_CROWD = 1500
_PICK_RADIUS = 10


class Scatter:
    """Points over their guides on one axes, with picking and a ring for chosen cells.

    Parameters
    ----------
    animated
        Leave ``artists`` out of ordinary draws, for a canvas that blits them.
    words
        Name the regions and spell out the axes; small multiples have no room for that.
    """

    def __init__(
        self, axes: Axes, theme: Theme = PAPER, *, animated: bool = False, words: bool = True
    ) -> None:
        self.axes, self.theme = axes, theme
        self.series: Sequence[Series] = ()
        self._animated, self._words = animated, words
        self._guides: tuple[object, ...] = ()
        self._lines: dict[tuple[str, str, bool], Line2D] = {}
        self._ring = Line2D([], [])

    @property
    def artists(self) -> list[Line2D]:
        """What changes with the points, in the order of drawing."""
        return [line for line in (*self._lines.values(), self._ring) if line.get_visible()]

    def show(
        self,
        series: Sequence[Series],
        view: tuple[str, str] = TET_TEE,
        *,
        region: AgreementRegion | None = None,
        een_cutoff: float = EEN_CUTOFF,
        low: float | None = None,
    ) -> bool:
        """Plot these series in place of the last, and say whether the guides changed too.

        The view fits the points, unless ``low`` gives the start of the TET and TEE axes.
        """
        self.series = series
        if view == TET_TEE:
            low = fitting_low(series) if low is None else low
            guides: tuple[object, ...] = (low, region, self.theme)
        else:
            ends = _fitting_ends(series, een_cutoff)
            guides = (ends, een_cutoff, self.theme)
        if changed := guides != self._guides:
            self._guides = guides
            self._clear()
            if view != TET_TEE:
                draw_een_guides(self.axes, self.theme, ends, een_cutoff)
            else:
                draw_overlap_guides(self.axes, self.theme, low or 0.0, self._words)
                if region is not None:
                    draw_region(self.axes, region.corners)
        self._place_points()
        return changed

    def mark(self, points: FloatArray | Sequence[Sequence[float]]) -> None:
        """Ring these points, and no others."""
        self._ring.set_data(*np.reshape(points, (-1, 2)).T)
        self._ring.set_visible(len(points) > 0)

    def nearest(self, x: float, y: float) -> tuple[int, int] | None:
        """Return the series and table row of the point near a position on the canvas, if any."""
        reach, found = _PICK_RADIUS * self.axes.figure.dpi / 100, None
        for index, one in enumerate(self.series):
            distances = np.hypot(*(self.axes.transData.transform(one.points) - (x, y)).T)
            if (distances <= reach).any():
                closest = np.nanargmin(distances)
                reach, found = distances[closest], (index, int(one.rows[closest]))
        return found

    def legend_handles(self, counts: bool = True) -> list[Line2D]:
        """Return an entry for each series, and one for border cells if there are any."""
        entries = [(one.style, False, np.count_nonzero(~one.hollow)) for one in self.series]
        if on_border := sum(np.count_nonzero(one.hollow) for one in self.series):
            entries.append((Style("on the border", self.theme.text), True, on_border))
        return [
            # A pair of dollar signs in a user's name would be read as mathematics.
            _markers(style, hollow, label=style.name.replace("$", r"\$") + f" ({count:,})" * counts)
            for style, hollow, count in entries
        ]

    def _clear(self) -> None:
        axes = self.axes
        for artist in (*axes.lines, *axes.patches, *axes.texts):
            artist.remove()
        self._lines.clear()
        self._ring = _markers(Style("", self.theme.text), True, animated=self._animated)
        self._ring.set(markersize=13, markeredgewidth=1.5, alpha=1, zorder=4, visible=False)
        axes.add_artist(self._ring)

    def _place_points(self) -> None:
        crowded = sum(len(one.rows) for one in self.series) > _CROWD
        wanted: dict[tuple[str, str, bool], list[FloatArray]] = {}
        for one in self.series:
            for hollow in (True, False):
                if len(points := one.points[one.hollow == hollow]):
                    wanted.setdefault((one.style.colour, one.style.marker, hollow), []).append(
                        points
                    )
        for key, line in self._lines.items():
            line.set_visible(key in wanted)
        for key, pieces in wanted.items():
            colour, marker, hollow = key
            if key not in self._lines:
                self._lines[key] = _markers(Style("", colour, marker), hollow)
                self.axes.add_artist(self._lines[key]).set_animated(self._animated)
            line = self._lines[key]
            line.set_data(*np.concatenate(pieces).T)
            line.set_markersize(_marker_size(marker, crowded))
            line.set_rasterized(crowded)


def fitting_low(series: Sequence[Series]) -> float:
    """Return where the TET and TEE axes must start to show every point."""
    least = min((one.points.min() for one in series if len(one.rows)), default=0.0)
    return next(low for low in _LOWS if low <= least)


def scatter_figure(
    cells: Cells,
    colour_by: str = "status",
    view: tuple[str, str] = TET_TEE,
    *,
    region: AgreementRegion | None = None,
    een_cutoff: float = EEN_CUTOFF,
    title: str = "",
) -> Figure:
    """Draw the cells of one image or of many, with a legend, ready for a paper.

    Parameters
    ----------
    cells : DataFrame or dict of arrays
        Columns as in ``Evaluation.cells``: ``border``, ``colour_by`` and the two of ``view``.
    colour_by
        Any column.
    view
        ``TET_TEE``, or ``EEN_D_SEG`` for d_seg against EEN.
    region, een_cutoff
        ``Evaluation.region``, shaded on the first view, and the line drawn on the second.
    """
    figure = Figure((4.9, 3.5), layout="constrained", facecolor=PAPER.background)
    scatter = Scatter(figure.add_subplot(box_aspect=1))
    scatter.show(measure_series(cells, colour_by, view), view, region=region, een_cutoff=een_cutoff)
    scatter.axes.set_title(title, fontsize=FONT_SIZE + 1, parse_math=False)
    if handles := scatter.legend_handles() + scatter.axes.get_legend_handles_labels()[0]:
        scatter.axes.legend(
            handles=handles,
            title=MEASURES.get(colour_by, colour_by),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            alignment="left",
            frameon=False,
            handletextpad=0.3,
            fontsize=FONT_SIZE,
            title_fontsize=FONT_SIZE,
        )
    return figure


def _markers(style: Style, hollow: bool, **options: object) -> Line2D:
    line = Line2D([], [], linestyle="", marker=style.marker, color=style.colour, zorder=3)
    line.set(
        markersize=_marker_size(style.marker, False),
        markerfacecolor="none" if hollow else style.colour,
        markeredgewidth=0.9 if hollow else 0,
        alpha=0.85,
        **options,
    )
    return line


def _marker_size(marker: str, crowded: bool) -> float:
    return {"*": 11, "P": 7, "X": 7, "<": 6, "v": 6}.get(marker, 5) * (0.5 if crowded else 1)


def _fitting_ends(series: Sequence[Series], een_cutoff: float) -> tuple[float, float]:
    points = np.vstack([[1.2 * een_cutoff, 0], *(one.points for one in series)])
    across, up = (
        next((end for end in _ENDS if end >= most), float(np.ceil(most)))
        for most in np.nanmax(points, axis=0)
    )
    return across, up
