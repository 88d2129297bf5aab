"""The files of a results folder, changed in an order that leaves it true wherever a run dies."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cellgauge.core.errors import InputError
from cellgauge.io.output import move, remove_own, writing_to
from cellgauge.io.records import (
    RECORDS_FOLDER,
    REMOVED_FOLDER,
    digest,
    file_digest,
    mask_record_path,
)
from cellgauge.study.experiment.mask_record import LABEL_KINDS, MaskRecord, file_names
from cellgauge.study.experiment.settings import RunSettings

MEASUREMENTS, SUMMARY = "measurements.csv", "summary.csv"
PER_IMAGE, PER_CONDITION = "per_image.csv", "per_condition.csv"
RECIPE, VERSIONS = "recipe.json", "versions.json"
FIGURES, REPORT = ("conditions.png", "conditions.svg"), "experiment.html"
#: The record of files that wait to enter the folder, or that have left it.
LOOSE_RECORD = ".record.json"
STAYS = "so it stays; move it or choose another output folder."

_CONTACT_SHEET = re.compile(r"contact_sheet(_\d+)?\.png")


def pending_folder(folder: Path, mask: str) -> Path:
    """Return where a worker leaves an image's files, each under the name of its kind."""
    return folder / RECORDS_FOLDER / "pending" / digest(mask)


def pending_files(folder: Path, mask: str) -> dict[str, Path]:
    """Return those files by kind."""
    waiting = pending_folder(folder, mask)
    return {kind: waiting / (kind + Path(name).suffix) for kind, name in file_names(mask).items()}


def table_path(folder: Path, table: str) -> Path:
    """Return where the measurements and the thumbnail of a mask are stored."""
    return folder / RECORDS_FOLDER / "tables" / f"{table}.json"


class MaskStore:
    """The masks of a results folder, with their records. Change it only under the folder's lock.

    The tables are removed before the first change, so that they are absent or true.

    Attributes
    ----------
    records
        By the mask's path from the folder.
    settings
        Those of the last run. Every mask that is not corrected was made with them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        found = map(MaskRecord.load, sorted((folder / RECORDS_FOLDER).glob("[!.]*.json")))
        self.records = {record.mask: record for record in found if record}
        self.settings = RunSettings.load(folder)
        self.has_changed = False

    @property
    def derived_files(self) -> list[str]:
        """The names of the files that are derived from the masks."""
        sheets = (path.name for path in self.folder.glob("contact_sheet*.png"))
        tables = [MEASUREMENTS, SUMMARY, PER_IMAGE, PER_CONDITION]
        return [*tables, VERSIONS, *FIGURES, REPORT, *filter(_CONTACT_SHEET.fullmatch, sheets)]

    def contents(self, mask: str, place: Path | None = None) -> dict[str, str | None]:
        """Hash an image's mask and nuclei as they are now, here or where they were set aside."""
        names = file_names(mask)
        return {kind: file_digest((place or self.folder) / names[kind]) for kind in LABEL_KINDS}

    def is_corrected(self, record: MaskRecord) -> bool:
        """Tell whether the mask or the nuclei now differ from what cellgauge wrote."""
        return record.differs_from(self.contents(record.mask))

    def use_settings(self, settings: RunSettings) -> None:
        """Make these the folder's settings, once no mask of other ones is left."""
        if settings != self.settings:
            self.remove_tables()
            earlier = self.settings
            if not earlier or earlier.recipe_id != settings.recipe_id:
                remove_own(self.folder, [RECIPE])
            if not earlier or earlier.run_key != settings.run_key:
                settings.save_recipe(self.folder)
            settings.save(self.folder)
            self.settings = settings

    def remove_tables(self) -> None:
        """Remove what is derived from the masks."""
        if not self.has_changed:
            remove_own(self.folder, self.derived_files)
            self.has_changed = True

    def save(self, record: MaskRecord) -> None:
        """Store a record."""
        self.remove_tables()
        record.save(mask_record_path(self.folder, record.mask))
        self.records[record.mask] = record

    def check_free(self, mask: str) -> None:
        """Refuse a pending mask that would replace anything of the user's."""
        earlier, pending = self.records.get(mask), pending_files(self.folder, mask)
        for kind, found in self.contents(mask).items():
            present = self.folder / file_names(mask)[kind]
            is_ours = found is None or (earlier and found == earlier.written.get(kind))
            # A copy of the new file loses nothing, even if it was cut short.
            if is_ours or not pending[kind].exists() or _starts_with(pending[kind], present):
                continue
            cause = "was changed after it was made" if earlier else "was not made by segment"
            raise InputError(f"{present} {cause}, {STAYS}")

    def commit(self, record: MaskRecord) -> bool:
        """Move an image's pending files in, and tell whether a mask was among them.

        Outlines that the user has edited stay.
        """
        self.check_free(record.mask)
        self.remove_tables()
        names, pending = file_names(record.mask), pending_files(self.folder, record.mask)
        arriving = [kind for kind in names if pending[kind].exists()]
        if earlier := self.records.get(record.mask):
            kept = () if "mask" in arriving else LABEL_KINDS
            self._delete_own(earlier, (kind for kind in reversed(names) if kind not in kept))
        waiting = pending_folder(self.folder, record.mask)
        move(waiting / LOOSE_RECORD, mask_record_path(self.folder, record.mask))
        self.records[record.mask] = record
        for kind in arriving:
            if kind in LABEL_KINDS or not (self.folder / names[kind]).exists():
                move(pending[kind], self.folder / names[kind])
        shutil.rmtree(waiting, ignore_errors=True)
        return "mask" in arriving

    def delete_own(self, record: MaskRecord) -> None:
        """Delete those of an image's files that are as cellgauge wrote them."""
        self.remove_tables()
        self._delete_own(record, reversed(file_names(record.mask)))

    def set_aside(self, record: MaskRecord, with_mask: bool = True) -> None:
        """Move an image's record and files out of the results."""
        self.remove_tables()
        name = f"{PurePosixPath(record.mask).stem[:100]} {digest(repr(record))[:6]}"
        place, names = self.folder / REMOVED_FOLDER / name, file_names(record.mask)
        while any((place / n).exists() and (self.folder / n).exists() for n in names.values()):
            place = place.with_name(f"{place.name}+")
        record.save(place / LOOSE_RECORD)
        for kind in names:
            if (self.folder / names[kind]).exists() and (with_mask or kind != "mask"):
                move(self.folder / names[kind], place / names[kind])
        self.forget(record)

    def removed_records(self) -> dict[Path, MaskRecord]:
        """Return the records that were set aside, by their folders."""
        paths = sorted((self.folder / REMOVED_FOLDER).glob(f"*/{LOOSE_RECORD}"))
        return {path.parent: record for path in paths if (record := MaskRecord.load(path))}

    def restore(self, place: Path, old: MaskRecord, new: MaskRecord) -> None:
        """Bring back what was set aside, under a new record's names, where those are free."""
        self.save(new)
        for source, target in zip(*(file_names(r.mask).values() for r in (old, new)), strict=True):
            if (place / source).exists() and not (self.folder / target).exists():
                move(place / source, self.folder / target)
        (place / LOOSE_RECORD).unlink()

    def forget(self, record: MaskRecord) -> None:
        """Delete a record."""
        self.remove_tables()
        mask_record_path(self.folder, record.mask).unlink(missing_ok=True)
        del self.records[record.mask]

    def tidy(self) -> None:
        """Delete pending files, measurements that no record names, and empty side folders."""
        shutil.rmtree(pending_folder(self.folder, "").parent, ignore_errors=True)
        records = (*self.records.values(), *self.removed_records().values())
        stored = set(table_path(self.folder, "").parent.glob("*"))
        for path in stored - {table_path(self.folder, record.table) for record in records}:
            path.unlink()
        for parent, _, _ in os.walk(self.folder / REMOVED_FOLDER, topdown=False):
            with suppress(OSError):
                Path(parent).rmdir()

    def _delete_own(self, record: MaskRecord, kinds: Iterable[str]) -> None:
        for kind in kinds:
            path = self.folder / file_names(record.mask)[kind]
            if kind in record.written and file_digest(path) == record.written[kind]:
                with writing_to(path):
                    path.unlink(missing_ok=True)

    def leave_out(self, record: MaskRecord) -> None:
        """Take a mask out of the tables. A corrected one stays where the user saved it."""
        if not (self.folder / record.mask).exists():
            self.delete_own(record)
            self.forget(record)
        elif not self.is_corrected(record):
            self.set_aside(record)
        elif not record.is_left_out:
            self.save(replace(record, is_left_out=True))


def _starts_with(whole: Path, part: Path) -> bool:
    size = part.stat().st_size
    return size <= whole.stat().st_size and whole.read_bytes()[:size] == part.read_bytes()
