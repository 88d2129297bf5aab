"""Telling which Labels layer is the mask and which the reference."""

import re

from napari.layers import Labels

from cellgauge.widgets.common.layers import RECIPE_KEY, REFERENCE_KEY

_REFERENCE_WORDS = re.compile(
    r"reference|truth|manual|annot|drawn|roiset|(?<![a-z])(gt|ref)(?![a-z])"
)
_MASK_WORDS = re.compile(r"mask|pred|seg|result|split|cellpose|stardist|otsu|auto")
#: What napari calls a new, empty layer, which users make in order to draw.
_NEW_LAYER = re.compile(r"(.* - )?Labels( \[\d+\])?")


def clear_pair(
    layers: list[Labels], mask: Labels | None = None, reference: Labels | None = None
) -> tuple[Labels | None, Labels | None]:
    """Fill in the mask and the reference where the layers leave no doubt.

    ``layers`` are topmost first. Of several masks the topmost wins, being the latest result.
    """
    free = {layer: _leaning(layer) for layer in layers if layer not in (mask, reference)}
    if reference is None and free:
        most = max(free.values())
        leaders = [layer for layer, leaning in free.items() if leaning == most]
        if len(leaders) == 1 and (most > 0 or (mask is None and len(free) > 1 and most == 0)):
            del free[reference := leaders[0]]
    if mask is None and free:
        least = min(free.values())
        if least < 0 or (len(free) == 1 and least <= 1):
            del free[mask := min(free, key=free.__getitem__)]
    if reference is None and mask is not None and len(free) == 1:
        reference = next((layer for layer in free if RECIPE_KEY not in layer.metadata), None)
        reference = reference if reference is None or free[reference] >= 0 else None
    return mask, reference


def _leaning(layer: Labels) -> int:
    """Rate a layer from surely a mask (negative) to surely a reference (positive)."""
    facts, name = layer.metadata.get(REFERENCE_KEY, {}), layer.name.lower()
    if facts.get("origins") or facts.get("complete", True) is not True:
        return 3
    if _REFERENCE_WORDS.search(name):
        return 2
    if RECIPE_KEY in layer.metadata or _MASK_WORDS.search(name):
        return -1
    return 1 if _NEW_LAYER.fullmatch(layer.name) else 0
