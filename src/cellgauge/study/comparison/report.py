"""The comparison as one HTML file that needs nothing else."""

import base64
import platform
from collections import defaultdict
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
from cellgauge.core.atomic import atomic_path
from cellgauge.metrics.result import Columns
from cellgauge.plots.colours import MASK_COLOUR, REFERENCE_COLOUR, STATUS_STYLES
from cellgauge.plots.comparison import panel_figure
from cellgauge.plots.scatter import fitting_low
from cellgauge.plots.series import measure_series
from cellgauge.study.comparison import wording
from cellgauge.study.comparison.gallery import GALLERY_SIZE, Thumbnail
from cellgauge.study.comparison.standings import MEASURES
from cellgauge.study.lineup import describe

if TYPE_CHECKING:
    from cellgauge.study.comparison.result import Comparison

#: A scatter shows a random sample beyond this many cells.
_MOST_POINTS = 5000
#: More conditions than this have no colours of their own, and the scatters go by status alone.
_MOST_COLOURS = 7
_LIBRARIES = ("numpy", "scipy", "scikit-image", "numba")


def write_report(comparison: Comparison, path: Path) -> None:
    """Write the report atomically."""
    source = (files(__package__) / "report.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    standings = comparison.standings
    points, worst = _sample(comparison)
    by_condition = _by_condition(comparison)
    in_colours = 1 < len(by_condition["names"]) <= _MOST_COLOURS
    page = template.render(
        comparison=comparison,
        standings=standings,
        tied={row.name for row in standings.tied} if standings.ranked else set(),
        notes=wording.notes(standings),
        columns=wording.applicable_columns(standings.ranked),
        longest_bar=max([0.01, *(row.high or row.match_error or 0 for row in standings.ranked)]),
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
        paragraph=methods_paragraph(comparison),
        describe=describe,
        number=wording.number,
        counted=wording.counted,
    )
    with atomic_path(path) as draft:
        draft.write_text(page, "utf-8", "backslashreplace")


def methods_paragraph(comparison: Comparison) -> str:
    """Describe the comparison for a paper's methods section."""
    standings = comparison.standings
    if not standings.ranked:
        return ""
    best, count = standings.ranked[0], wording.counted
    border = "included" if comparison.reading.include_border else "excluded"
    added = ", with each added object counted as 1" if best.added is not None else ""
    interval = "" if best.low is None else f" (95% CI {best.low:.3f} to {best.high:.3f})"
    sentences = [
        f"We compared {count(len(standings.ranked), 'segmentation')} with a reference of "
        f"{count(best.cells, 'cell')} in {count(standings.images, 'image')}, using cellgauge "
        f"{__version__}; cells that touch the image border were {border}.",
        "Segmentations were ranked by match error, the mean of 1 − IoU between each reference cell "
        f"and the object that overlaps it most{added}.",
        "Each cell was also scored by TET, TEE and d_seg (Dima et al., Cytometry A 79:545, 2011).",
        f"Differences were tested by two-sided t-tests, paired by {standings.unit}, at a "
        "significance level of 0.05 after Bonferroni's correction.",
        f"The lowest match error, {wording.number(best.match_error)}{interval}, was that of "
        f"{best.name}.",
    ]
    if tied := standings.tied:
        names = ", ".join(row.name for row in tied)
        sentences.append(f"The tests could not rule out {names} as equally good.")
    if recipe := comparison.recipes.get(best.name):
        sentences.append(f"It used {describe(recipe)}, and otherwise the default settings.")
    return " ".join(sentences + wording.notes(standings))


def _sample(comparison: Comparison) -> tuple[dict[str, Columns], dict[str, list[Thumbnail]]]:
    """Gather each ranked contestant's points and worst cells, in one pass and in bounded memory."""
    rng, ranked = np.random.default_rng(0), comparison.standings.ranked
    share = _MOST_POINTS / max(comparison.standings.cells, 1)
    pieces: dict[str, list[Columns]] = defaultdict(list)
    worst: dict[str, list[Thumbnail]] = {row.name: [] for row in ranked}
    for scored in comparison.scores:
        chosen = None
        for name in worst:
            score = scored.scores[name]
            cells = score.cells
            chosen = rng.random(len(cells["tet"])) < share if chosen is None else chosen
            shown = chosen & (scored.judges(name) | ~cells["counted"])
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
        "pictures": {name: _png(panel_figure(several, low)) for name, several in series.items()},
        "legend": list(dict.fromkeys(one.style for one in every)),
    }


def _png(figure: Figure) -> str:
    stream = BytesIO()
    figure.savefig(stream, format="png", dpi=170)
    return base64.b64encode(stream.getvalue()).decode()


def _by_condition(comparison: Comparison) -> dict[str, Any]:
    table = comparison.conditions.astype(object).where(comparison.conditions.notna(), None)
    figures = {(row.name, row.condition): row for row in table.itertuples()}
    return {"names": list(dict.fromkeys(table["condition"])), "figures": figures}
