"""What lies under the points: axes, d_seg arcs and the names of the regions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon, Rectangle
from matplotlib.ticker import MaxNLocator

from cellgauge.core.arrays import FloatArray
from cellgauge.metrics.matching import GOOD_FROM
from cellgauge.plots.colours import REFERENCE_COLOUR, STATUS_STYLES, Theme

FONT_SIZE = 8
#: Points crowd the edges of the unit square, so the axes reach this much further.
_PADDING = 0.045
#: Arcs are named off the diagonal, on which displaced cells lie.
_LABEL_ANGLE = np.radians(28)


def draw_overlap_guides(axes: Axes, theme: Theme, low: float, words: bool = True) -> None:
    """Prepare axes for TEE against TET, both from ``low`` to 1."""
    labels = ("TET: share of the cell found", "TEE: share of the mask right")
    _frame(axes, theme, (low, 1), (low, 1), *(labels if words else ("TET", "TEE")))
    good, side = STATUS_STYLES["good"], 1 - GOOD_FROM
    axes.add_patch(Rectangle((GOOD_FROM,) * 2, side, side, color=good.colour, alpha=0.13, lw=0))
    faint: dict[str, Any] = {"color": theme.text, "alpha": 0.6, "fontsize": FONT_SIZE - 1}
    angles = np.linspace(0, np.pi / 2, 60)
    radii = np.linspace(0, 1 - low, 5)[1:]
    for radius in radii:
        arc = 1 - radius * np.cos(angles), 1 - radius * np.sin(angles)
        axes.plot(*arc, color=theme.text, alpha=0.25, linewidth=0.6, zorder=1)
    if not words:
        return
    for radius in radii[1:]:
        text = f"d_seg {radius:.2g}" if radius == radii[1] else f"{radius:.2g}"
        axes.text(
            1 - radius * np.cos(_LABEL_ANGLE),
            1 - radius * np.sin(_LABEL_ANGLE),
            text,
            ha="right",
            va="top",
            zorder=1,
            **faint,
        )
    faint.update(fontsize=FONT_SIZE, fontstyle="italic", alpha=0.75, zorder=1)
    axes.text(GOOD_FROM, GOOD_FROM, " good", va="bottom", **faint)
    for status, across, up, side_of_text in (
        ("under", 0.09, 0.84, "left"),
        ("over", 0.9, 0.06, "right"),
        ("dislocated", 0.05, 0.06, "left"),
    ):
        name = STATUS_STYLES[status].name
        axes.text(across, up, name, ha=side_of_text, transform=axes.transAxes, **faint)


def draw_region(axes: Axes, corners: FloatArray) -> None:
    """Shade the region in which a mask is as good as a second reference."""
    look: dict[str, Any] = {
        "edgecolor": REFERENCE_COLOUR,
        "facecolor": (REFERENCE_COLOUR, 0.15),
        "linestyle": "--",
    }
    axes.add_patch(Polygon(corners, zorder=1, label="as good as the\nsecond reference", **look))


def draw_een_guides(axes: Axes, theme: Theme, ends: tuple[float, float], cutoff: float) -> None:
    """Prepare axes for d_seg against EEN, each from 0 to its end."""
    _frame(axes, theme, (0, ends[0]), (0, ends[1]), "EEN: share of the cell at risk", "d_seg")
    axes.axvline(cutoff, color=theme.text, alpha=0.5, linewidth=0.8, linestyle="--")
    look: dict[str, Any] = {
        "color": theme.text,
        "alpha": 0.75,
        "fontsize": FONT_SIZE,
        "fontstyle": "italic",
    }
    axes.text(cutoff, ends[1], " flagged", va="top", clip_on=True, **look)


def _frame(
    axes: Axes, theme: Theme, across: tuple[float, float], up: tuple[float, float], *labels: str
) -> None:
    axes.set_facecolor(theme.background)
    for axis, set_limits, (low, high), label in (
        (axes.xaxis, axes.set_xlim, across, labels[0]),
        (axes.yaxis, axes.set_ylim, up, labels[1]),
    ):
        padding = _PADDING * (high - low)
        set_limits(low - padding, high + padding)
        axis.set_label_text(label, color=theme.text, fontsize=FONT_SIZE)
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.labelpad = 2
    axes.tick_params(colors=theme.text, labelsize=FONT_SIZE - 1, length=2, pad=2)
    axes.spines[:].set(color=theme.text, alpha=0.35, linewidth=0.6)
