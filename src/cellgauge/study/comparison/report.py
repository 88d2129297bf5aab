"""The comparison as one HTML file that needs nothing else."""

import base64
import platform
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from cellgauge import __version__
from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import MASK_COLOUR, REFERENCE_COLOUR, STATUS_STYLES
from cellgauge.plots.comparison import RankedError, panel_figure, ranking_figure
from cellgauge.plots.export import save_figure
from cellgauge.plots.scatter import fitting_low
from cellgauge.plots.series import measure_series
from cellgauge.study.comparison import wording
from cellgauge.study.comparison.gallery import GALLERY_SIZE, Thumbnail
from cellgauge.study.comparison.standings import MEASURES, Row
from cellgauge.study.lineup import describe

if TYPE_CHECKING:
    from cellgauge.study.comparison.result import Comparison

#: A scatter shows a random sample beyond this many cells, so that its points stay vectors.
_MOST_POINTS = 1300
#: The figure shows the scatters of this many contestants.
_LEADERS = 3
#: More conditions than this have no colours of their own, and the scatters go by status alone.
_MOST_COLOURS = 7
_LIBRARIES = ("numpy", "scipy", "scikit-image", "numba")


def write_report(comparison: Comparison, folder: Path) -> None:
    """Write the page, and beside it the figure and the paragraph for a paper."""
    source = (files(__package__) / "report.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    ranked = [row for row in comparison.rows if row.rank]
    points, worst = _sample(comparison)
    by_condition = _by_condition(comparison)
    in_colours = 1 < len(by_condition["names"]) <= _MOST_COLOURS
    figure = _figure(comparison, ranked, points) if ranked else None
    if figure:
        save_figure(figure, folder / "figure.svg")
        save_figure(figure, folder / "figure.pdf")
    if paragraph := comparison.methods_paragraph:
        (folder / "methods.txt").write_text(paragraph + "\n", "utf-8", "backslashreplace")
    page = template.render(
        comparison=comparison,
        standings=comparison.standings,
        ranked=ranked,
        notes=wording.notes(comparison),
        columns=wording.applicable_columns(ranked),
        figure=figure and base64.b64encode((folder / "figure.svg").read_bytes()).decode(),
        measures=MEASURES,
        by_condition=by_condition,
        scatters=_scatters(points, "status"),
        condition_scatters=_scatters(points, "condition") if in_colours else None,
        most_points=_MOST_POINTS,
        worst=worst,
        statuses=STATUS_STYLES,
        colours={"reference": REFERENCE_COLOUR, "mask": MASK_COLOUR},
        versions={"cellgauge": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        paragraph=paragraph,
        describe=describe,
        number=wording.number,
        counted=wording.counted,
    )
    (folder / "report.html").write_text(page, "utf-8", "backslashreplace")


def _figure(comparison: Comparison, ranked: Sequence[Row], points: dict[str, Columns]) -> Figure:
    standings = comparison.standings
    bars = [
        RankedError(
            comparison.contestants[row.name].style(row.name),
            standings.errors[row.name],
            None if row.low is None or row.high is None else (row.low, row.high),
            [one["match_error"] for one in standings.records[row.name] if one["cells"]],
            row.group,
        )
        for row in ranked
    ]
    return ranking_figure(bars, [points[row.name] for row in ranked[:_LEADERS]])


def _sample(comparison: Comparison) -> tuple[dict[str, Columns], dict[str, list[Thumbnail]]]:
    """Gather each ranked contestant's points and worst cells, in one pass and in bounded memory."""
    rng, ranked = np.random.default_rng(0), comparison.standings.ranked
    share = _MOST_POINTS / max(comparison.standings.cells, 1)
    pieces: dict[str, list[Columns]] = defaultdict(list)
    worst: dict[str, list[Thumbnail]] = {row.name: [] for row in ranked}
    for scored in comparison.standings.scores:
        chosen = None
        for name in worst:
            score = scored.scores[name]
            cells = score.cells
            chosen = rng.random(len(cells["tet"])) < share if chosen is None else chosen
            shown = chosen & (comparison.standings.judges(scored, name) | ~cells["counted"])
            piece = {key: cells[key][shown] for key in ("tet", "tee", "border", "status")}
            if shown.any() or not pieces[name]:
                condition = np.full(shown.sum(), scored.condition or "(none)", object)
                pieces[name].append(piece | {"condition": condition})
            candidates = worst[name] + score.worst
            worst[name] = nlargest(GALLERY_SIZE, candidates, key=lambda one: one.match_error)
    points = {
        name: {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        for name, parts in pieces.items()
    }
    return points, worst


def _scatters(points: dict[str, Columns], colour_by: str) -> dict[str, Any]:
    series = {name: measure_series(cells, colour_by) for name, cells in points.items()}
    every = [one for several in series.values() for one in several]
    low = fitting_low(every)
    return {
        "pictures": {name: _svg(panel_figure(several, low)) for name, several in series.items()},
        "legend": list(dict.fromkeys(one.style for one in every)),
    }


def _svg(figure: Figure) -> str:
    stream = BytesIO()
    figure.savefig(stream, format="svg")
    return base64.b64encode(stream.getvalue()).decode()


def _by_condition(comparison: Comparison) -> dict[str, Any]:
    table = comparison.conditions.astype(object).where(comparison.conditions.notna(), None)
    figures = {(row.name, row.condition): row for row in table.itertuples()}
    return {"names": list(dict.fromkeys(table["condition"])), "figures": figures}
