"""A reference's geometry, origins and complete regions, as the JSON saved in every format."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin, OriginKind, Reference

METADATA_KEY = "cellgauge"
#: A private TIFF tag, which other programs pass over.
METADATA_TAG = 65317
#: The property that holds the id of a saved outline.
LABEL_KEY = "cellgauge_label"
FORMAT_VERSION = 1

#: Each box as a start and a stop per axis.
_Boxes = list[list[tuple[int, int]]]


class _CellsOfOrigin(BaseModel):
    kind: OriginKind
    source: str
    ids: list[int]


class ReferenceMetadata(BaseModel):
    """All of a :class:`Reference` but its pixels."""

    version: int
    shape: tuple[PositiveInt, ...]
    axes: str | None
    spacing: tuple[PositiveFloat, ...] | None
    unit: str | None
    binary: bool
    complete: bool | _Boxes
    picked: _Boxes = []
    origins: list[_CellsOfOrigin]

    @classmethod
    def of(cls, labels: Reference) -> Self:
        """Describe a reference."""
        by_origin = defaultdict(list)
        for cell, origin in sorted(labels.origins.items()):
            by_origin[origin].append(int(cell))
        complete: Any = labels.complete
        if isinstance(complete, tuple | list):
            complete = _limits(complete, labels.shape)
        return cls(
            version=FORMAT_VERSION,
            shape=labels.shape,
            axes=labels.axes,
            spacing=labels.spacing,
            unit=labels.unit,
            binary=labels.binary,
            complete=complete,
            picked=_limits(labels.picked, labels.shape),
            origins=[_CellsOfOrigin(**vars(origin), ids=ids) for origin, ids in by_origin.items()],
        )

    @classmethod
    def parse(cls, saved: str | dict[str, Any]) -> Self:
        """Read back :attr:`text`, or the JSON object that it holds."""
        try:
            document = json.loads(saved) if isinstance(saved, str) else saved
            if (version := int(document["version"])) == FORMAT_VERSION:
                return cls.model_validate(document)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f'Its "{METADATA_KEY}" entry is damaged.') from error
        raise InputError(
            f"Its format version is {version!r} and this cellgauge reads "
            f"{FORMAT_VERSION}; a newer file needs a newer cellgauge."
        )

    @property
    def text(self) -> str:
        """One line of ASCII."""
        return self.model_dump_json(ensure_ascii=True)

    @property
    def fields(self) -> dict[str, Any]:
        """The arguments of :class:`Reference`, but for the pixels."""
        complete = self.complete if isinstance(self.complete, bool) else _boxes(self.complete)
        origins: dict[int, Origin] = {}
        for group in self.origins:
            origins |= dict.fromkeys(group.ids, Origin(group.kind, group.source))
        plain = self.model_dump(include={"axes", "spacing", "unit", "binary"})
        return plain | {"complete": complete, "picked": _boxes(self.picked), "origins": origins}

    def attach(self, data: IntArray, notes: tuple[str, ...] = ()) -> Reference:
        """Return the reference that was saved, given its pixels."""
        return Reference(data.reshape(self.shape), notes=notes, **self.fields)

    @model_validator(mode="after")
    def _check_boxes(self) -> Self:
        boxes = self.picked + ([] if isinstance(self.complete, bool) else self.complete)
        if any(len(box) != len(self.shape) for box in boxes):
            raise ValueError("A box needs a side per axis.")
        return self


def _limits(boxes: Sequence[Box], shape: tuple[int, ...]) -> _Boxes:
    sides = (zip(box, shape, strict=True) for box in boxes)
    return [[side.indices(size)[:2] for side, size in box] for box in sides]


def _boxes(limits: _Boxes) -> tuple[Box, ...]:
    return tuple(tuple(slice(*side) for side in box) for box in limits)
