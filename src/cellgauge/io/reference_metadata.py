"""What a reference knows beyond its pixels, as the versioned JSON saved inside every format."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin, Reference

FACTS_KEY = "cellgauge"
#: The property that holds the id of a saved outline.
LABEL_KEY = "cellgauge_label"
FORMAT_VERSION = 1

_ORIGIN_KINDS = get_args(get_type_hints(Origin)["kind"])


@dataclass(frozen=True)
class Facts:
    """The shape of saved labels, and the other fields of their :class:`Reference`."""

    shape: tuple[int, ...]
    fields: dict[str, Any]

    def attach(self, data: IntArray, notes: tuple[str, ...] = ()) -> Reference:
        """Return the reference that was saved, given its pixels."""
        return Reference(data.reshape(self.shape), notes=notes, **self.fields)


def facts_document(labels: Reference) -> dict[str, Any]:
    """Return a reference's facts as plain values."""
    by_origin = defaultdict(list)
    for cell, origin in sorted(labels.origins.items()):
        by_origin[origin].append(int(cell))
    complete = labels.complete
    return {
        "version": FORMAT_VERSION,
        "shape": labels.shape,
        "axes": labels.axes,
        "spacing": labels.spacing and [float(size) for size in labels.spacing],
        "unit": labels.unit,
        "binary": bool(labels.binary),
        "complete": [_box_limits(box, labels.shape) for box in complete]
        if isinstance(complete, tuple | list)
        else bool(complete),
        "origins": [
            {"kind": origin.kind, "source": origin.source, "ids": ids}
            for origin, ids in by_origin.items()
        ],
    }


def facts_text(labels: Reference) -> str:
    """Return a reference's facts as one line of ASCII."""
    return json.dumps(facts_document(labels), separators=(",", ":"))


def parse_facts(saved: str | dict[str, Any]) -> Facts:
    """Read back :func:`facts_text` or :func:`facts_document`."""
    try:
        return _from_document(json.loads(saved) if isinstance(saved, str) else saved)
    except InputError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f'Its "{FACTS_KEY}" entry is damaged.') from error


def _from_document(document: dict[str, Any]) -> Facts:
    if int(document["version"]) != FORMAT_VERSION:
        raise InputError(
            f"Its format version is {document['version']!r} and this cellgauge reads "
            f"{FORMAT_VERSION}; a newer file needs a newer cellgauge."
        )
    shape = tuple(map(int, document["shape"]))
    complete, spacing = document["complete"], document["spacing"]
    if not isinstance(complete, bool):
        complete = tuple(_box(limits, shape) for limits in complete)
    origins: dict[int, Origin] = {}
    for group in document["origins"]:
        if group["kind"] not in _ORIGIN_KINDS:
            raise InputError(f"It gives cells the unknown origin {group['kind']!r}.")
        origins |= dict.fromkeys(map(int, group["ids"]), Origin(group["kind"], group["source"]))
    fields = {
        "complete": complete,
        "origins": origins,
        "binary": bool(document["binary"]),
        "axes": document["axes"],
        "spacing": tuple(map(float, spacing)) if spacing else None,
        "unit": document["unit"],
    }
    return Facts(shape, fields)


def _box_limits(box: Box, shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [side.indices(size)[:2] for side, size in zip(box, shape, strict=True)]


def _box(limits: list[list[int]], shape: tuple[int, ...]) -> Box:
    return tuple(
        slice(int(start), int(stop)) for (start, stop), _ in zip(limits, shape, strict=True)
    )
