"""What the dock says, and which rows it shows first."""

from napari.layers import Layer

from cellgauge.study.comparison import wording
from cellgauge.study.comparison.live import Snapshot
from cellgauge.widgets.common.controls import NO_IMAGE
from cellgauge.widgets.compare.field import ComparedImage

_DRAW = "Draw about ten cells in the Reference tab, faint and touching ones too"
_PANELS = 4
HOW_TO_LOOK = "Blue is the reference. Click a point to see its cell."


def next_step(image: Layer | None, reference: Layer | None) -> tuple[str, str]:
    """Return a headline and a hint for a dock that has no results yet."""
    if image is None:
        return "Find the method that suits your images.", NO_IMAGE
    if reference is None:
        return (
            "Ten drawn cells are enough to rank the methods.",
            f"{_DRAW}, then press Try all.\n\n"
            "Without a reference, Try all shows the methods side by side, and where they disagree.",
        )
    return (
        "Press Try all to rank every method against your reference.",
        "Add masks ranks Cellpose, StarDist or CellProfiler results beside them.",
    )


def summary(snapshot: Snapshot, field: ComparedImage, guessed_partial: bool) -> tuple[str, str]:
    """Return the verdict, and what the user must know about it."""
    notes = wording.notes(snapshot.comparison.standings)
    if guessed_partial:
        notes.append("Few cells are drawn, so the box above was ticked.")
    if field.is_cropped:
        notes.append("The image is very large, so only the part that was in view is compared.")
    if not snapshot.comparison.standings.cells:
        return f"{_DRAW}, and the methods are ranked here.", " ".join(notes)
    return wording.verdict(snapshot.comparison.standings), " ".join(notes)


def first_choice(snapshot: Snapshot, first: str | None = None) -> list[str]:
    """Pick enough methods to fill four panels; without a reference, one shows the disagreement."""
    advised = [row.name for row in snapshot.comparison.standings.advised]
    names = advised[:_PANELS] or list(snapshot.attempts)[: _PANELS - 1]
    return list(dict.fromkeys([first, *names] if first else names))[:_PANELS]
