"""The work of a run on one image: segment it, save its mask and measure its cells."""

import json
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.atomic import atomic_path
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Image, Spacing, as_image, channel_names, single_channel
from cellgauge.core.reference import Reference
from cellgauge.io.images import read_image
from cellgauge.io.labels import read_labels
from cellgauge.io.read_options import UnreadableFile
from cellgauge.io.records import RECORDS_FOLDER, SEGMENT_MARK, digest, mask_record_path, stamp
from cellgauge.io.tiff import write_tiff, written_by
from cellgauge.metrics.properties import cell_properties
from cellgauge.recipe.files import recipe_document
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment.contact_sheet import thumbnail
from cellgauge.study.experiment.mask_record import MaskRecord


class Task(NamedTuple):
    """An image's name and absolute path, and its mask's path from the output folder."""

    name: str
    source: Path
    mask: str


class Done(NamedTuple):
    """An image's record, and whether an earlier run had made its mask."""

    record: MaskRecord
    was_kept: bool


@dataclass(frozen=True)
class SegmentJob:
    """Everything that the images of a run share. Calling it does one of them."""

    recipe: Recipe
    output: Path
    channel: Channel | None
    axes: str | None
    spacing: Spacing | None

    @property
    def geometry(self) -> dict[str, Any]:
        """The options on how to read the images, as plain values."""
        spacing = None if self.spacing is None else np.ravel(self.spacing).tolist()
        channel = None if self.channel is None else str(self.channel)
        return {"channel": channel, "axes": self.axes, "spacing": spacing}

    @property
    def settings(self) -> str:
        """A digest of the recipe, cellgauge's version and the geometry."""
        return digest(json.dumps([recipe_document(self.recipe), self.geometry]))

    def __call__(self, task: Task) -> Done:
        """Do an image, unless its record shows that nothing has changed."""
        earlier = MaskRecord.load(mask_record_path(self.output, task.mask))
        source_stamp, mask_stamp = stamp(task.source), stamp(self.output / task.mask)
        current = earlier if earlier and self._is_current(earlier, task) else None
        if current and current.mask_stamp == mask_stamp:
            return Done(current, True)
        corrected = self._claim_mask(task, earlier, may_keep=current is not None)
        image = as_image(_read(task.source), self.axes, self.spacing)
        chosen = single_channel(image, channel=self.channel)
        if current and corrected:
            labels = read_labels(self.output / task.mask, chosen.shape)
            labels, diameter = replace(labels, axes=chosen.axes), current.diameter
        else:
            found = self.recipe.apply(chosen)
            labels = Reference(
                found.labels, axes=found.axes, spacing=found.spacing, unit=found.unit
            )
            diameter = found.diameter
            self._save_mask(task, labels)
        middle = tuple(size // 2 for size in labels.shape[:-2])
        record = MaskRecord(
            image=task.name,
            mask=task.mask,
            source=self._from_output(task.source),
            settings=self.settings,
            source_stamp=source_stamp,
            mask_stamp=stamp(self.output / task.mask),
            is_corrected=corrected,
            diameter=float(diameter),
            cells=_measure(labels, image, chosen),
            thumbnail=thumbnail(chosen.data[middle], labels.data[middle]),
        )
        record.save(self.output)
        return Done(record, corrected)

    def _from_output(self, source: Path) -> str:
        """Give a path that still holds after the experiment's folder has moved."""
        same_drive = source.drive == self.output.drive
        return os.path.relpath(source, self.output) if same_drive else str(source)

    def _is_current(self, record: MaskRecord, task: Task) -> bool:
        made_from = record.settings, record.source, record.source_stamp
        return made_from == (self.settings, self._from_output(task.source), stamp(task.source))

    def _claim_mask(self, task: Task, earlier: MaskRecord | None, may_keep: bool) -> bool:
        """Refuse to replace someone's work. Return whether the mask is a correction to keep."""
        mask = self.output / task.mask
        if not mask.exists() or mask.stat().st_size == 0:
            return False
        if earlier and earlier.source != self._from_output(task.source):
            other = Path(os.path.normpath(self.output / earlier.source))
            if other.exists() and not other.samefile(task.source):
                raise InputError(f"{mask} is the mask of {other}; choose another output folder.")
        try:
            if written_by(mask) == SEGMENT_MARK:
                return False
        except InputError:
            if earlier:  # A mask of ours that was damaged.
                return False
        if may_keep:
            return True
        cause = "was corrected after it was made" if earlier else "was not made by segment"
        raise InputError(f"{mask} {cause}, so it stays; move it or choose another output folder.")

    def _save_mask(self, task: Task, labels: Reference) -> None:
        # Even the draft of a killed run stays out of the folder of masks.
        staged = self.output / RECORDS_FOLDER / f"{token_hex(8)}.draft"
        with atomic_path(staged) as draft:
            write_tiff(draft, labels, SEGMENT_MARK)
        mask = self.output / task.mask
        try:
            mask.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(mask)
        except OSError as error:
            staged.unlink()
            raise InputError(f"Cannot write {mask}: {error.strerror}.") from error


def _read(source: Path) -> Image:
    try:
        return read_image(source)
    except UnreadableFile as error:
        raise InputError(error.reason) from error  # The failure already bears the file's name.


def _measure(labels: Reference, image: Image, chosen: Image) -> dict[str, Array]:
    """Return the per-cell table of every frame, with the intensities of every channel."""
    names = channel_names(image)
    channels = {
        f"_{name}" if len(names) > 1 else "": single_channel(image, channel=index).data
        for index, name in enumerate(names)
    }
    is_series = "T" in str(labels.axes)
    tables = []
    for frame in np.ndindex(labels.shape[:is_series]):
        lit = {ending: data[frame] for ending, data in channels.items()}
        table = cell_properties(
            labels.data[frame], lit, chosen.data[frame], chosen.spacing, chosen.unit
        )
        tables.append({"frame": np.full(len(table["label"]), *frame)} | table if frame else table)
    return {name: _rounded(np.concatenate([table[name] for table in tables])) for name in tables[0]}


def _rounded(values: Array) -> Array:
    """Keep eight digits of a column's largest value; more would only slow the table."""
    if values.dtype.kind != "f" or not (largest := np.fmax.reduce(np.abs(values), initial=0)):
        return values
    return values.round(max(7 - math.floor(math.log10(largest)), 0))
