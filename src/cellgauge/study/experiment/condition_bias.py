"""Whether the segmentation errs differently between conditions, and so could explain a result."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.core.errors import InputError
from cellgauge.core.image import as_image, channel_names
from cellgauge.core.reference import Reference
from cellgauge.io.pairing import pair_files
from cellgauge.io.records import RECORDS_FOLDER, digest, file_digest, load_record, save_record
from cellgauge.metrics.evaluation import evaluate
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.experiment.conditions import Group
from cellgauge.study.experiment.corrections import checked_cells, complete_boxes
from cellgauge.study.experiment.identity import absolute_path, restored_entry
from cellgauge.study.experiment.mask_record import MaskRecord, file_names
from cellgauge.study.experiment.segment_job import read_entry, read_mask, segmented_channels
from cellgauge.study.experiment.settings import RunSettings


class Checked(NamedTuple):
    """An image with a reference; without a file of its own, that is its corrected mask."""

    record: MaskRecord
    reference: Path | None


class PatchTotals(NamedTuple):
    """By condition, its images' ``patch_totals``; the ending of the measured channel's columns."""

    by_condition: dict[str, FloatArray]
    ending: str
    notes: list[str]


@dataclass(frozen=True)
class PatchJob:
    """Scores a mask in its reference's complete patches, in the channel of a measurement."""

    folder: Path
    settings: RunSettings
    measurement: str

    def __call__(self, checked: Checked) -> tuple[FloatArray | None, str]:
        """Return the totals and the channel's ending, from their record if nothing has changed."""
        record, reference = checked
        facts = record.table, reference and file_digest(reference), self.settings.key
        made_from = digest(repr((facts, self.measurement)))
        path = self.folder / RECORDS_FOLDER / "bias" / f"{digest(record.mask)}.json"
        stored = load_record(path)
        if stored.get("made_from") != made_from:
            totals, ending = self._score(record, reference)
            save_record(
                path, stored := {"made_from": made_from, "totals": totals, "ending": ending}
            )
        return stored["totals"], stored["ending"]

    def _score(self, record: MaskRecord, drawn: Path | None) -> tuple[FloatArray | None, str]:
        image = as_image(read_entry(restored_entry(record.source, self.folder), self.settings))
        files = {kind: self.folder / name for kind, name in file_names(record.mask).items()}
        mask = read_mask(files["mask"], image)
        if drawn:
            reference = read_mask(drawn, image)
        elif complete_boxes(mask):
            # The correction has replaced the mask, so the recipe makes that again.
            found = self.settings.recipe.apply(image)
            reference, mask = checked_cells(mask), Reference(found.labels, axes=found.axes)
        else:
            return None, ""
        names = channel_names(image)
        named = (at for at, name in enumerate(names) if self.measurement.endswith(f"_{name}"))
        channel = next(named, segmented_channels(image, *record.channels)[0])
        nuclei = read_mask(files["nuclei"], image) if files["nuclei"].exists() else None
        scores = evaluate(mask, reference, image=image, channel=channel, nuclei=nuclei)
        return scores.patch_totals, f"_{names[channel]}" * (len(names) > 1)


def gather_patches(
    job: PatchJob, records: Sequence[MaskRecord], groups: Mapping[str, Group], workers: int | None
) -> PatchTotals:
    """Score every image that has a reference or a corrected patch."""
    drawn, notes = {}, []
    if job.settings.references:
        try:
            references = absolute_path(job.settings.references, job.folder)
            pairs = pair_files(job.folder, references, ("labels", "labels")).pairs
            drawn = {pair.name: pair.second for pair in pairs}
        except InputError as error:
            notes.append(str(error))
    work = [Checked(r, drawn.get(r.mask)) for r in records if r.mask in drawn or r.is_corrected]
    results = run_jobs(job, work, name=lambda one: one.record.image, workers=workers)
    parts, ending = defaultdict(list), ""
    for checked, result in zip(work, results, strict=True):
        if isinstance(result, Failure):
            notes.append(str(result))
        elif result[0] is not None and len(result[0]):
            parts[groups[checked.record.image].condition].append(result[0])
            ending = result[1]
    return PatchTotals({name: np.vstack(totals) for name, totals in parts.items()}, ending, notes)


def verdict(seen: float, low: float, high: float) -> str:
    """Say whether errors that differ by ``low`` to ``high`` could explain the difference seen."""
    if math.isnan(low) or math.isnan(seen):
        return "Check two or more patches in each condition to learn whether errors explain it."
    differs = not low <= 0 <= high
    if low <= seen <= high:
        if differs:
            return "The segmentation errs differently, and that could explain all of it."
        return "Segmentation errors could explain it; more patches would narrow that down."
    if not differs:
        return "The segmentation errs alike in both, and cannot explain it."
    if (low > 0) != (seen > 0):
        return (
            "The segmentation errs differently, but that hides some of it rather than explains it."
        )
    if abs(seen) < min(abs(low), abs(high)):
        return "The segmentation errs differently, by more than all of it."
    return "The segmentation errs differently, but that explains only a part of it."
