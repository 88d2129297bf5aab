"""Putting results into the docs: tables between their markers, and figures beside the page."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from cellgauge.core.atomic import atomic_path

PAGE = Path(__file__).parents[2] / "docs" / "papers.md"

#: Markdown tables and figures, by name.
Results = dict[str, str | Figure]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table whose columns also line up as plain text."""
    lines = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def beside(ours: float, published: float | None, digits: int = 1) -> str:
    """Write a figure, with the published one in brackets if there is one."""
    text = f"{ours:.{digits}f}".replace("nan", "n/a")
    return text if published is None else f"{text} ({published:.{digits}f})"


def show(results: Results) -> None:
    for name, result in results.items():
        if isinstance(result, str):
            print(f"{name}\n\n{result}\n", flush=True)


def write(results: Results, page: Path = PAGE) -> None:
    """Replace what stands between ``<!-- NAME -->`` and ``<!-- end -->``, and save the figures."""
    text = page.read_text(encoding="utf-8")
    for name, result in results.items():
        if isinstance(result, Figure):
            save_small(result, page.parent / "images" / f"{name}.png")
        elif found := re.search(f"<!-- {re.escape(name)} -->(.*?)<!-- end -->", text, re.DOTALL):
            text = f"{text[: found.start(1)]}\n\n{result}\n\n{text[found.end(1) :]}"
        else:
            raise SystemExit(f"{page} has no place for the table {name!r}.")
    with atomic_path(page) as draft:
        draft.write_text(text, encoding="utf-8")


def save_small(figure: Figure, path: Path) -> None:
    """Save a figure as a PNG with a palette, which is a third of the size."""
    figure.savefig(drawn := BytesIO(), format="png", dpi=100)
    picture = Image.open(drawn).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    with atomic_path(path) as draft:
        picture.save(draft, optimize=True)
