"""What the dock says, and which rows it shows first."""

from collections.abc import Sequence

from cellgauge.study.comparison import wording
from cellgauge.study.comparison.live import Snapshot
from cellgauge.widgets.common.controls import NO_IMAGE

_DRAW = "In the Reference tab, draw a patch of about ten cells, on three images if you can"
_PANELS = 4
HOW_TO_LOOK = "Blue is the reference. Click a point to see its cell."


def next_step(has_image: bool, has_reference: bool) -> tuple[str, str]:
    """Return a headline and a hint for a dock that has no results yet."""
    if not has_image:
        return "Find the method that suits your images.", NO_IMAGE
    if not has_reference:
        return (
            "Draw some cells to rank the methods.",
            f"{_DRAW}, then press Try all.\n\n"
            "Without a reference, Try all shows the methods side by side, and where they disagree.",
        )
    return (
        "Press Try all to rank every method against your reference.",
        "Add rivals ranks saved recipes, and the masks of other tools, beside them.",
    )


def summary(snapshot: Snapshot, notes: Sequence[str]) -> tuple[str, str]:
    """Return the verdict, and what the user must know about it."""
    comparison = snapshot.comparison
    sentences = " ".join([*wording.notes(comparison), *notes, *comparison.failures])
    if not comparison.standings.cells:
        return f"{_DRAW}, and the methods are ranked here.", sentences
    return comparison.verdict, sentences


def first_choice(snapshot: Snapshot) -> list[str]:
    """Pick enough methods to fill four panels; without a reference, one shows the disagreement."""
    leaders = snapshot.comparison.advice.order[:_PANELS]
    return list(leaders) or list(snapshot.attempts)[: _PANELS - 1]
