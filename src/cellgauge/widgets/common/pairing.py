"""Telling which Labels layer is the mask and which the reference."""

import re
from enum import IntEnum

from napari.layers import Labels

from cellgauge.widgets.common.layers import NUCLEI_KEY, RECIPE_KEY, stated_facts

_REFERENCE_WORDS = re.compile(
    r"reference|truth|manual|annot|drawn|roiset|(?<![a-z])(gt|ref)(?![a-z])"
)
_TOOL_WORDS = re.compile(r"pred|result|split|cellpose|cp_mask|stardist|otsu|auto")
#: These suggest a mask, but references are often saved under such names too.
_MASK_WORDS = re.compile(r"mask|seg")
#: What napari calls a new, empty layer, which users make in order to draw.
_NEW_LAYER = re.compile(r"(.* - )?Labels( \[\d+\])?")


class _Role(IntEnum):
    RESULT = -2
    MASK = -1
    UNKNOWN = 0
    NEW = 1
    NAMED_REFERENCE = 2
    DRAWN_REFERENCE = 3


def clear_pair(
    layers: list[Labels], mask: Labels | None = None, reference: Labels | None = None
) -> tuple[Labels | None, Labels | None]:
    """Fill in the mask and the reference where the layers leave no doubt.

    ``layers`` are topmost first. Of several masks the topmost wins, being the latest result.
    """
    nuclei = {layer.metadata.get(NUCLEI_KEY) for layer in layers}
    candidates = (layer for layer in layers if layer.name not in nuclei)
    free = {layer: _likely_role(layer) for layer in candidates if layer not in (mask, reference)}
    if reference is None and free:
        most = max(free.values())
        leaders = [layer for layer, role in free.items() if role == most]
        if len(leaders) == 1 and most > _Role.UNKNOWN:
            del free[reference := leaders[0]]
    if mask is None and free:
        least = min(free.values())
        if least < _Role.UNKNOWN or (len(free) == 1 and least <= _Role.NEW):
            del free[mask := min(free, key=free.__getitem__)]
    if reference is None and mask is not None:
        others = [layer for layer in free if free[layer] > min(_likely_role(mask), _Role.MASK)]
        reference = others[0] if len(others) == 1 else None
    return mask, reference


def is_result(layer: Labels) -> bool:
    """Tell whether a layer is plainly some method's result, and so no reference."""
    return _likely_role(layer) is _Role.RESULT


def _likely_role(layer: Labels) -> _Role:
    facts, name = stated_facts(layer), layer.name.lower()
    if facts.get("origins") or facts.get("complete", True) is not True:
        return _Role.DRAWN_REFERENCE
    if _REFERENCE_WORDS.search(name):
        return _Role.NAMED_REFERENCE
    if RECIPE_KEY in layer.metadata or _TOOL_WORDS.search(name):
        return _Role.RESULT
    if _MASK_WORDS.search(name):
        return _Role.MASK
    return _Role.NEW if _NEW_LAYER.fullmatch(layer.name) else _Role.UNKNOWN
