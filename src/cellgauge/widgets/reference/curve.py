"""The error on each new patch, against the number of cells that were drawn before it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cellgauge.editing.patches import PatchScore
from cellgauge.plots.colours import Theme

_HEIGHT, _COLOUR = 104, "#56b4e9"
#: One patch is a noisy sample, so the line pools this many.
_POOLED = 3
#: A fall of less than this share, from one such pool to the next, is not worth more drawing.
_LEAST_GAIN = 0.1


def pooled_errors(scores: Sequence[PatchScore]) -> list[float]:
    """Return the error over each patch and the two before it, weighted by their cells."""
    pools = [scores[max(end - _POOLED, 0) : end] for end in range(1, len(scores) + 1)]
    return [
        float(np.average([s.error for s in pool], weights=[max(s.cells, 1) for s in pool]))
        for pool in pools
    ]


def has_levelled_off(scores: Sequence[PatchScore]) -> bool:
    """Tell whether the last patches were hardly better than those before them."""
    errors = pooled_errors(scores)
    return len(scores) >= 2 * _POOLED and errors[-1] >= (1 - _LEAST_GAIN) * errors[-1 - _POOLED]


class ErrorCurve(FigureCanvasQTAgg):
    """A small plot with a dot per patch. It hides until there are two."""

    def __init__(self) -> None:
        super().__init__(Figure(layout="constrained"))
        self.setFixedHeight(_HEIGHT)
        self.setToolTip(
            "How much each random patch had to be corrected, as the match error of the mask "
            "before it learnt from that patch. Stop once the line is level."
        )
        self.hide()
        self._shown: object = None

    def show_scores(self, scores: Sequence[PatchScore], theme: Theme) -> None:
        """Plot the patches, in the order in which they were completed."""
        if self._shown == (shown := (tuple(scores), theme)):
            return
        self._shown = shown
        self.setVisible(len(scores) > 1)
        if len(scores) < 2:
            return
        self.figure.clear()
        self.figure.set_facecolor(theme.background)
        axes = self.figure.add_subplot(facecolor=theme.background)
        drawn = np.cumsum([0, *(score.cells for score in scores[:-1])])
        axes.plot(drawn, [score.error for score in scores], "o", color=_COLOUR, ms=4, clip_on=False)
        axes.plot(drawn, pooled_errors(scores), color=_COLOUR)
        axes.set_xlabel("Cells drawn before", color=theme.text, size=8, labelpad=1)
        axes.set_ylabel("Error on a\nnew patch", color=theme.text, size=8, labelpad=1)
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(colors=theme.text, labelsize=7, length=2)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(theme.text)
        self.draw_idle()
