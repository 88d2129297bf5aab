"""A reference's geometry, origins and complete regions, as the JSON saved in every format."""

import json
from collections import defaultdict
from typing import Any, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator

from cellgauge.core.arrays import IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin, OriginKind, Reference

METADATA_KEY = "cellgauge"
#: The property that holds the id of a saved outline.
LABEL_KEY = "cellgauge_label"
FORMAT_VERSION = 1


class _CellsOfOrigin(BaseModel):
    kind: OriginKind
    source: str
    ids: list[int]


class ReferenceMetadata(BaseModel):
    """All of a :class:`Reference` but its pixels. A box is a start and a stop per axis."""

    version: int
    shape: tuple[PositiveInt, ...]
    axes: str | None
    spacing: tuple[PositiveFloat, ...] | None
    unit: str | None
    binary: bool
    complete: bool | list[list[tuple[int, int]]]
    origins: list[_CellsOfOrigin]

    @classmethod
    def of(cls, labels: Reference) -> Self:
        """Describe a reference."""
        by_origin = defaultdict(list)
        for cell, origin in sorted(labels.origins.items()):
            by_origin[origin].append(int(cell))
        complete: Any = labels.complete
        if isinstance(complete, tuple | list):
            sides = (zip(box, labels.shape, strict=True) for box in complete)
            complete = [[side.indices(size)[:2] for side, size in box] for box in sides]
        return cls(
            version=FORMAT_VERSION,
            shape=labels.shape,
            axes=labels.axes,
            spacing=labels.spacing,
            unit=labels.unit,
            binary=labels.binary,
            complete=complete,
            origins=[_CellsOfOrigin(**vars(origin), ids=ids) for origin, ids in by_origin.items()],
        )

    @classmethod
    def parse(cls, saved: str | dict[str, Any]) -> Self:
        """Read back :attr:`text`, or the JSON object that it holds."""
        try:
            document = json.loads(saved) if isinstance(saved, str) else saved
            if (version := document["version"]) == FORMAT_VERSION:
                return cls.model_validate(document)
        except (LookupError, TypeError, ValueError) as error:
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
        complete: Any = self.complete
        if isinstance(complete, list):
            complete = tuple(tuple(slice(*side) for side in box) for box in complete)
        origins: dict[int, Origin] = {}
        for group in self.origins:
            origins |= dict.fromkeys(group.ids, Origin(group.kind, group.source))
        plain = self.model_dump(include={"axes", "spacing", "unit", "binary"})
        return plain | {"complete": complete, "origins": origins}

    def attach(self, data: IntArray, notes: tuple[str, ...] = ()) -> Reference:
        """Return the reference that was saved, given its pixels."""
        return Reference(data.reshape(self.shape), notes=notes, **self.fields)

    @model_validator(mode="after")
    def _check_boxes(self) -> Self:
        if isinstance(self.complete, list) and set(map(len, self.complete)) - {len(self.shape)}:
            raise ValueError("A box needs a side per axis.")
        return self
