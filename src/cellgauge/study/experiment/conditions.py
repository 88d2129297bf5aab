"""Sorting the images of an experiment into conditions and replicates."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.io.finding import folded
from cellgauge.io.plate_maps import PLATE_MAP_SUFFIXES, read_plate_map, well_name

SUBFOLDERS, NO_CONDITIONS = "subfolders", "none"

_STARTS_WORD = r"(?:(?<![A-Za-z\d])|(?<=[Ww]ell))"
#: B03, WellB03, B - 03 and Harmony's r02c03.
_CLEAR_WELL = re.compile(rf"{_STARTS_WORD}(?:([A-P])(?: - )?(\d\d)(?!\d)|r(\d\d)c(\d\d))")
#: b03, B3 and B_3 could be anything, so they count only where a plate map names wells.
_ANY_WELL = re.compile(
    rf"{_STARTS_WORD}(?:([A-Pa-p])(?: - |[/_])?(\d\d?)(?!\d)|[rR](\d\d)[cC](\d\d))"
)


class Group(NamedTuple):
    """An image's condition and well, where it has them, and the replicate that it counts in."""

    condition: str
    well: str
    replicate: str


@dataclass(frozen=True)
class Conditions:
    """A rule that gives each image its condition.

    Attributes
    ----------
    rule
        ``"subfolders"``, ``"none"``, a pattern of names, or the name of a plate map's file.
    plate_map
        The conditions by well or image, if they came from a file.
    """

    rule: str = SUBFOLDERS
    plate_map: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, source: PathLike) -> Self:
        """Take a keyword, a pattern such as ``{condition}_*``, or the path of a plate map."""
        path = Path(source)
        if str(source).lower() in (SUBFOLDERS, NO_CONDITIONS):
            return cls(str(source).lower())
        if re.search(r"\{\w+\}", str(source)) and not path.is_file():
            return cls(str(source))
        if path.is_file() or path.suffix.lower() in PLATE_MAP_SUFFIXES:
            return cls(path.name, read_plate_map(path))
        raise InputError(
            "Conditions come from subfolders, none, a plate map's file, or a pattern of names "
            f"such as {{condition}}_*, not from {str(source)!r}."
        )

    def groups(self, names: Sequence[str]) -> dict[str, Group]:
        """Sort images by their names. The fields of one well are one replicate."""
        spelt = [unicodedata.normalize("NFC", name) for name in names]
        found = list(map(self._read_name, spelt, _wells(spelt, self.plate_map)))
        if self.rule == SUBFOLDERS and len({condition for condition, _ in found}) < 2:
            found = [("", well) for _, well in found]
        groups = {}
        for name, (condition, well) in zip(names, found, strict=True):
            replicate = str(PurePosixPath(name).parent / well) if well else name
            groups[name] = Group(condition, well, replicate)
        return groups

    def check(self, names: Sequence[str]) -> list[str]:
        """Refuse a rule that fits no image, and say which images have no condition."""
        without = [name for name, group in self.groups(names).items() if not group.condition]
        if len(without) < len(names):
            return [f"No condition for {some_of(without)}."] if without else []
        if self.rule not in (SUBFOLDERS, NO_CONDITIONS):
            raise InputError(f"{self.rule} gives a condition to none of {some_of(without)}.")
        return []

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {folded(key.replace("\\", "/")): value for key, value in self.plate_map.items()}

    def _read_name(self, name: str, well: str) -> tuple[str, str]:
        """Return an image's condition and well."""
        if self.plate_map:
            path = PurePosixPath(folded(name))
            keys = (str(path), str(path.with_suffix("")), path.name, path.stem, folded(well))
            return next(filter(None, map(self._by_folded_name.get, keys)), ""), well
        if self.rule in (SUBFOLDERS, NO_CONDITIONS):
            return name.rpartition("/")[0] * (self.rule == SUBFOLDERS), well
        condition, named_well = _match(self.rule, name)
        return condition, named_well or well


def some_of(names: Sequence[str]) -> str:
    """List the first few names, and count the rest."""
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)


def _wells(names: Sequence[str], plate_map: dict[str, str]) -> list[str]:
    """Find the well in each name, if the names have one.

    A field, as in B03_F01, or a plate, as in P01_B03, looks like a well too. So each place in the
    names is tried, and the one whose letters vary, as a plate's rows do, is taken.
    """
    shape = _ANY_WELL if any(map(well_name, plate_map)) else _CLEAR_WELL
    found = [
        [
            well_name(letter + number if letter else chr(ord("@") + int(row)) + column) or ""
            for letter, number, row, column in shape.findall(name)
        ]
        for name in names
    ]
    places = list(zip_longest(*found, fillvalue=""))
    if not plate_map:  # One letter throughout is a row only if a plate would start with it.
        places = [p for p in places if all(p) and ({w[0] for w in p} != {p[0][0]} or p[0] < "C")]

    def likeness(wells: Sequence[str]) -> tuple[int, int]:
        return len({well[0] for well in wells if well}), sum(well in plate_map for well in wells)

    return list(max(places, key=likeness, default=[""] * len(names)))


def _match(pattern: str, name: str) -> tuple[str, str]:
    """Every field but ``{well}`` is a part of the condition."""
    pieces = re.split(r"\{(\w+)\}", unicodedata.normalize("NFC", pattern))
    literals = (
        re.escape(piece).replace(r"\*", "[^/]*?").replace(r"\?", "[^/]") for piece in pieces[::2]
    )
    expression = rf"(?:.*/)?{'([^/]+?)'.join(literals)}(?:\.ome)?(?:\.[a-z]\w+)?"
    if not (match := re.fullmatch(expression, name, re.IGNORECASE)):
        return "", ""
    fields = list(zip(map(str.lower, pieces[1::2]), match.groups(), strict=True))
    well = next((well_name(text) or text for key, text in fields if key == "well"), "")
    condition = " ".join(text for key, text in fields if key != "well")
    return condition, well
