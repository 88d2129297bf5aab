"""An evaluation in plain words."""

from cellgauge.metrics.result import Evaluation
from cellgauge.metrics.summary import Summary

_FAULTS = {
    "under": "outlines that are too small",
    "over": "outlines that are too large",
    "dislocated": "displaced outlines",
    "split": "split cells",
    "merged": "merged cells",
    "missed": "missed cells",
    "added": "added objects",
}


def verdict(summary: Summary) -> str:
    """Sum up a result in one sentence."""
    if not summary.cells:
        return "The reference has no cells yet."
    if not summary.counted:
        return "Every drawn cell touches the border, so none is counted."
    good, counted = summary.statuses["good"], summary.counted
    if counted == 1:
        share = "The one cell is good" if good else "The one cell is not good"
    elif good == counted:
        share = f"All {counted:,} cells are good"
    else:
        share = f"{good:,} of {counted:,} cells {'is' if good == 1 else 'are'} good"
    counts = summary.statuses | {"added": summary.counted_added or 0}
    fault = max(_FAULTS, key=counts.__getitem__)
    if not counts[fault]:
        return f"{share}."
    return f"{share}; the main fault is {_FAULTS[fault]} ({counts[fault]:,})."


def looks_partial(evaluation: Evaluation) -> bool:
    """Whether a reference is taken as complete although most of the mask lies outside it."""
    if evaluation.scoring.layout.complete is not True:
        return False
    matchings = [part.matching for part in evaluation.parts]
    added = sum(one.objects.area @ one.is_added for one in matchings)
    return bool(2 * added > sum(one.objects.area.sum() for one in matchings))


def copying_note(evaluation: Evaluation, mask_name: str) -> str:
    """Say how many reference cells came from the mask, which they flatter; else nothing."""
    copied, identical = int(evaluation.copied_from(mask_name).sum()), evaluation.summary.identical
    total = f"of {evaluation.summary.cells:,} reference cells"
    if copied:
        facts = f"{copied:,} {total} were copied from this mask, and {identical:,} are identical"
        return f"{facts} to it; copies flatter it."
    if identical:
        return f"{identical:,} {total} are identical to the mask; if copied, they flatter it."
    return ""
