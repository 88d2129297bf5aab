"""The work of a run on one image: segment it, measure its cells, and leave the files pending."""

import json
import math
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.atomic import atomic_path
from cellgauge.core.errors import InputError
from cellgauge.core.image import (
    Channel,
    Image,
    as_image,
    channel_index,
    single_channel,
)
from cellgauge.core.reference import Reference
from cellgauge.io.entries import ImageEntry
from cellgauge.io.labels import read_labels, write_labels
from cellgauge.io.records import SEGMENT_MARK, digest, file_digest, save_record
from cellgauge.io.tiff import write_tiff
from cellgauge.io.unreadable import UnreadableFile
from cellgauge.measurements.columns import Columns
from cellgauge.measurements.table import measure_columns
from cellgauge.study.experiment import identity
from cellgauge.study.experiment.contact_sheet import thumbnail
from cellgauge.study.experiment.mask_record import LABEL_KINDS, MaskRecord, file_names
from cellgauge.study.experiment.settings import RunSettings
from cellgauge.study.experiment.store import (
    LOOSE_RECORD,
    STAYS,
    pending_files,
    pending_folder,
    table_path,
)
from cellgauge.study.memory import memory_to_segment


class Task(NamedTuple):
    """An image and its mask's path from the folder. With ``keeps_mask`` it is only measured."""

    entry: ImageEntry
    mask: str
    earlier: MaskRecord | None = None
    keeps_mask: bool = False


class Done(NamedTuple):
    """The record of an image's pending files, and remarks on how the image was read."""

    record: MaskRecord
    notes: tuple[str, ...] = ()


class Labels(NamedTuple):
    """An image's cells, their nuclei if they were grown from those, and remarks on them."""

    mask: Reference
    nuclei: Reference | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class SegmentJob:
    """Everything that the images of a run share. Calling it does one of them.

    Attributes
    ----------
    may_segment
        Whether a mask that was cut short is made again, rather than reported.
    """

    folder: Path
    settings: RunSettings
    may_segment: bool = True

    def __call__(self, task: Task) -> Done:
        """Do an image, unless an interrupted run has left its files pending."""
        waiting, stamp = pending_folder(self.folder, task.mask), identity.source_stamp(task.entry)
        if not task.keeps_mask and (record := self._left_pending(task, stamp)):
            return Done(record)
        shutil.rmtree(waiting, ignore_errors=True)
        stored = read_entry(task.entry, self.settings)
        image = as_image(stored)
        record = replace(
            task.earlier or MaskRecord(image="", mask=task.mask, source={}),
            image=task.entry.name,
            source=identity.stored_entry(task.entry, self.folder),
            source_stamp=stamp,
            pixels=identity.pixel_digest(stored),
            header=identity.header_digest(stored),
            is_left_out=False,
        )
        record, labels = self._find_labels(task, record, image)
        record = self._measure(record, labels, image)
        record.save(waiting / LOOSE_RECORD)
        return Done(record, stored.notes + labels.notes)

    def memory(self, task: Task) -> int:
        """Estimate the bytes that a task needs."""
        with suppress(InputError):
            return memory_to_segment(task.entry.open())
        return 0

    def _left_pending(self, task: Task, stamp: str) -> MaskRecord | None:
        record = MaskRecord.load(pending_folder(self.folder, task.mask) / LOOSE_RECORD)
        source = identity.stored_entry(task.entry, self.folder)
        if record and (record.run_key, record.source_stamp, record.source) == (
            self.settings.key,
            stamp,
            source,
        ):
            pending = pending_files(self.folder, task.mask)
            if all(file_digest(pending[kind]) == was for kind, was in record.written.items()):
                return record
        return None

    def _find_labels(
        self, task: Task, record: MaskRecord, image: Image
    ) -> tuple[MaskRecord, Labels]:
        if task.earlier and task.keeps_mask:
            if task.earlier.pixels not in ("", record.pixels):
                raise InputError("The image has changed since its mask was made; run again.")
            try:
                return self._read_labels(record, image)
            except UnreadableFile:
                if not self.may_segment:
                    raise
        return self._segment(record, image)

    def _read_labels(self, record: MaskRecord, image: Image) -> tuple[MaskRecord, Labels]:
        recipe = self.settings.recipe
        if self.may_segment:
            was, wanted = (
                segmented_channels(image, *pair)
                for pair in (record.channels, (recipe.channel, recipe.nuclei))
            )
            if was != wanted:
                raise InputError(
                    f"{self.folder / record.mask} was corrected for other channels, {STAYS}"
                )
            record = replace(record, run_key=self.settings.key)
        names = file_names(record.mask)
        # Hashed first, so that a change made meanwhile is measured next time.
        measured = {kind: file_digest(self.folder / names[kind]) for kind in LABEL_KINDS}
        mask = read_mask(self.folder / names["mask"], image)
        nuclei = read_mask(self.folder / names["nuclei"], image) if measured["nuclei"] else None
        return replace(record, measured=measured), Labels(mask, nuclei)

    def _segment(self, record: MaskRecord, image: Image) -> tuple[MaskRecord, Labels]:
        """Run the recipe. Nuclei that the user has corrected are the seeds of the cells."""
        recipe, pending = self.settings.recipe, pending_files(self.folder, record.mask)
        drawn = self.folder / file_names(record.mask)["nuclei"]
        measured = {"nuclei": file_digest(drawn)}
        is_corrected = bool(record.written) and record.differs_from(measured)
        seeds = read_mask(drawn, image) if is_corrected and recipe.nuclei is not None else None
        found = recipe.apply(image, nuclei=seeds)
        mask = Reference(found.labels, axes=found.axes, spacing=found.spacing, unit=found.unit)
        nuclei, written = seeds, {"mask": self._write_labels(pending["mask"], mask)}
        if seeds is not None:
            written["nuclei"] = record.written.get("nuclei")
        elif found.nuclei is not None:
            nuclei = replace(mask, data=found.nuclei)
            written["nuclei"] = self._write_labels(pending["nuclei"], nuclei)
        measured = {kind: written.get(kind) for kind in LABEL_KINDS} | (
            measured if seeds is not None else {}
        )
        record = replace(
            record,
            recipe=self.settings.recipe_id,
            model=self.settings.model_id,
            channels=[recipe.channel, recipe.nuclei],
            run_key=self.settings.key,
            written=written,
            measured=measured,
            diameter=float(found.diameter),
            scale_in_doubt=bool(found.scale_in_doubt),
            uncertainty=float(found.uncertainty),
        )
        # These name no figure, so that one line can cover many images.
        notes = {
            "The cells' size is in doubt; check it, or set the diameter.": found.scale_in_doubt,
            "The z step is not given, so it was estimated.": found.anisotropy_is_estimated,
            "It looks inverted; cells must be bright.": found.looks_inverted and not image.notes,
        }
        return record, Labels(mask, nuclei, tuple(filter(notes.get, notes)))

    def _write_labels(self, path: Path, labels: Reference) -> str | None:
        """Write labels with the recipe and the model in their header, and hash the file."""
        recipe = self.settings.recipe
        facts: dict[str, Any] = {"recipe": self.settings.recipe_id, "model": self.settings.model_id}
        facts |= {name: getattr(recipe, name) for name in ("method", "split", "channel", "nuclei")}
        facts["settings"] = recipe.settings
        with atomic_path(path) as draft:
            write_tiff(draft, labels, f"{SEGMENT_MARK} {json.dumps(facts)}")
        return file_digest(path)

    def _measure(self, record: MaskRecord, labels: Labels, image: Image) -> MaskRecord:
        channel, _ = segmented_channels(image, *record.channels)
        table = measure_columns(labels.mask, image, nuclei=labels.nuclei, edge_channel=channel)
        table = {name: _rounded(values) for name, values in table.items()}
        middle = tuple(size // 2 for size in labels.mask.shape[:-2])
        pixels = single_channel(image, channel=channel).data
        picture = thumbnail(pixels[middle] if middle else pixels, labels.mask.data[middle])
        name = digest(repr((record.pixels, record.header, record.run_key, record.measured)))
        save_record(table_path(self.folder, name), {"cells": table, "thumbnail": picture})
        written = {kind: was for kind, was in record.written.items() if kind in LABEL_KINDS}
        written |= self._write_outlines(record.mask, labels, table)
        return replace(record, table=name, written=written, **table_summary(table))

    def _write_outlines(self, mask: str, labels: Labels, table: Columns) -> dict[str, str | None]:
        pending = pending_files(self.folder, mask)
        if "roiset" in self.settings.outlines:
            write_labels(pending["roiset"], labels.mask)
        if "geojson" in self.settings.outlines:
            write_labels(pending["geojson"], labels.mask, nuclei=labels.nuclei, measurements=table)
        return {kind: file_digest(pending[kind]) for kind in self.settings.outlines}


def read_entry(entry: ImageEntry, settings: RunSettings) -> Image:
    """Read an image as a run does."""
    try:
        return identity.in_memory(entry.read(settings.axes, settings.spacing))
    except UnreadableFile as error:
        raise InputError(error.reason) from error  # The failure already bears the image's name.


def read_mask(path: Path, image: Image) -> Reference:
    """Read a mask with its image's geometry, which another program may have dropped."""
    like = single_channel(image, channel=0)
    labels = read_labels(path, like.shape, axes=like.axes)
    return replace(labels, axes=like.axes, spacing=like.spacing, unit=like.unit)


def segmented_channels(
    image: Image, channel: Channel | None, nuclei: Channel | None
) -> tuple[int, int | None]:
    """Return the indices of the channels in which a recipe finds an image's cells and nuclei."""
    cells = channel_index(image, nuclei if channel is None else channel)
    return cells, None if nuclei is None else channel_index(image, nuclei)


def table_summary(table: Columns) -> dict[str, Any]:
    """Return the fields of a record that sum up its measurements."""
    areas = table["area"]
    return {"cells": len(areas), "median_area": float(np.median(areas)) if len(areas) else 0.0}


def _rounded(values: Array) -> Array:
    """Keep eight digits of a column's largest value; more would only slow the table."""
    if values.dtype.kind != "f":
        return values
    largest = np.abs(values).max(initial=0, where=np.isfinite(values))
    return values.round(max(7 - math.floor(math.log10(largest)), 0)) if largest else values
