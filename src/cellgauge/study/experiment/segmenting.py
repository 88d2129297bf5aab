"""Running a recipe over the files of an experiment."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.io.pairing import Found, find_images
from cellgauge.io.records import RECORDS_FOLDER, mask_record_path, stamp
from cellgauge.io.tables import Table
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure, fitting_at_once, run_jobs
from cellgauge.study.experiment.contact_sheet import ContactSheet
from cellgauge.study.experiment.folder import clearing_drafts, output_folder
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.provenance import (
    MEASUREMENTS,
    SUMMARY,
    check_reports_are_ours,
    save_provenance,
)
from cellgauge.study.experiment.segment_job import SegmentJob, Task

_SUMMARY_COLUMNS = ("image", "mask", "cells", "diameter", "corrected", "error")


@dataclass(frozen=True)
class Run:
    """How a run went.

    Attributes
    ----------
    output
        The folder that it wrote.
    segmented, kept
        How many images it did, and how many an earlier run had done.
    cells
        The cells in all of those.
    failures
        The files that could not be done.
    """

    output: Path
    segmented: int
    kept: int
    cells: int
    failures: tuple[Failure, ...]

    def __str__(self) -> str:
        images = self.segmented + self.kept
        parts = [f"Found {self.cells:,} cells in {images:,} image{'s' * (images != 1)}"]
        parts += [f"{self.kept:,} kept from an earlier run"] * bool(self.kept)
        parts += [f"{len(self.failures):,} failed"] * bool(self.failures)
        return f"{'; '.join(parts)}. The results are in {self.output}."


def segment_files(
    recipe: Recipe,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    pattern: str | None = None,
    channel: Channel | None = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Run:
    """Segment image files, and save a mask for each with tables and a contact sheet.

    A second run does only what is missing or has changed. A bad file is named in the result's
    ``failures`` while the rest finish. No mask replaces a file that this call did not make.

    Parameters
    ----------
    recipe
        What to run.
    inputs
        Files, and folders to search at every depth.
    output
        The folder for the results, whose subfolders mirror the inputs'.
    pattern
        Take only files named like this, such as ``"*_ch1.tif"``.
    channel, axes, spacing, progress, cancel
        As in :func:`cellgauge.segment`.
    workers
        The cores to use; all by default.
    scheduler
        The address of a dask.distributed cluster that sees the same files.
    """
    sources = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    folder = output_folder(output)
    tasks = _plan(sources, folder, pattern)
    job = SegmentJob(recipe, folder, channel, axes, spacing)
    check_reports_are_ours(job)
    results = run_jobs(
        job,
        tasks,
        name=lambda task: task.name,
        workers=workers,
        at_once=None if scheduler else fitting_at_once(task.source for task in tasks),
        scheduler=scheduler,
    )
    failures, sheet = [], ContactSheet(folder)
    counts: Counter[str] = Counter()
    with (
        monitored(progress, cancel),
        clearing_drafts(folder),
        closing(results),
        Table(("image", "label")) as cells,
        Table(_SUMMARY_COLUMNS) as images,
    ):
        for result in results:
            if isinstance(result, Failure):
                failures.append(result)
                images.add_row({"image": result.name, "error": result.reason})
            else:
                counts["kept" if result.was_kept else "segmented"] += 1
                counts["cells"] += _report(result.record, cells, images, sheet)
        if counts:
            for record in _earlier_records(job, tasks):
                _report(record, cells, images, sheet)
            cells.save(folder / MEASUREMENTS)
            images.save(folder / SUMMARY)
            sheet.finish()
            save_provenance(job)
    return Run(Path(output), counts["segmented"], counts["kept"], counts["cells"], tuple(failures))


def _plan(sources: Sequence[PathLike], output: Path, pattern: str | None) -> list[Task]:
    """Name each image's mask, and refuse a run that would write among or over its inputs."""
    if output.exists() and any(Path(s).is_dir() and output.samefile(s) for s in sources):
        raise InputError(f"The output {output} is an input too; choose another folder.")
    images = find_images(sources, pattern)
    tasks = [
        Task(image.name, image.path.resolve(), mask)
        for image, mask in zip(images, _mask_names(images), strict=True)
    ]
    inputs = {task.source for task in tasks}
    for task in tasks:
        if (mask := output / task.mask) in inputs:
            raise InputError(f"A mask would replace the input {mask}; choose another folder.")
    return tasks


def _mask_names(images: Sequence[Found]) -> list[str]:
    """Give ``<stem>.tif``, or ``<name>.tif`` where ``a.png`` and ``a.tif`` would share that."""
    plain = [str(PurePosixPath(image.name).with_suffix(".tif")) for image in images]
    uses = Counter(mask.casefold() for mask in plain)
    return [
        mask if uses[mask.casefold()] == 1 or mask == image.name else f"{image.name}.tif"
        for image, mask in zip(images, plain, strict=True)
    ]


def _report(record: MaskRecord, cells: Table, images: Table, sheet: ContactSheet) -> int:
    count = len(record.cells["label"])
    row = record.image, record.mask, count, round(record.diameter, 2), record.is_corrected, None
    cells.add(record.cells, image=record.image)
    images.add_row(dict(zip(_SUMMARY_COLUMNS, row, strict=True)))
    sheet.add(record.image, count, record.thumbnail)
    return count


def _earlier_records(job: SegmentJob, tasks: Sequence[Task]) -> Iterator[MaskRecord]:
    """Yield what other runs of these settings left here, so that the tables cover the folder."""
    ours, settings = {mask_record_path(job.output, task.mask) for task in tasks}, job.settings
    for path in sorted(set((job.output / RECORDS_FOLDER).glob("[!.]*.json")) - ours):
        record = MaskRecord.load(path)
        if record and (record.settings, record.mask_stamp) == (
            settings,
            stamp(job.output / record.mask),
        ):
            yield record
