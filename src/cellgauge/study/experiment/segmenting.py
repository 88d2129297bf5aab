"""Running a recipe over the files of an experiment."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored, span, unreported
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.io.entries import ImageEntry
from cellgauge.io.output import check_replaceable, locked, output_folder
from cellgauge.io.sources import list_images
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.experiment.conditions import Conditions, some_of
from cellgauge.study.experiment.identity import absolute_path, relative_path
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.matching import Matching
from cellgauge.study.experiment.migration import migrate
from cellgauge.study.experiment.segment_job import Done, SegmentJob, Task
from cellgauge.study.experiment.settings import RunSettings, remembered_options
from cellgauge.study.experiment.store import STAYS, MaskStore
from cellgauge.study.experiment.updating import needs_measuring, update_results, wanted_files


@dataclass(frozen=True)
class Run:
    """How a run went.

    Attributes
    ----------
    output
        The folder that it wrote.
    segmented, kept
        How many images it did, and how many already had a mask to keep.
    cells
        The cells in all of those.
    failures
        The images that could not be done.
    notes
        Sentences on how files were read, and on masks that were moved or kept.
    """

    output: Path
    segmented: int
    kept: int
    cells: int
    failures: tuple[Failure, ...]
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """The counts as a sentence."""
        images = self.segmented + self.kept
        parts = [f"Found {self.cells:,} cells in {images:,} image{'s' * (images != 1)}"]
        parts += [f"{self.kept:,} kept from an earlier run"] * bool(self.kept)
        parts += [f"{len(self.failures):,} failed"] * bool(self.failures)
        return f"{'; '.join(parts)}."

    def __str__(self) -> str:
        return f"{self.summary} The results are in {self.output}."


def segment_files(
    recipe: Recipe,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    pattern: str | None = None,
    channel_files: ChannelFiles | None = None,
    channel: Channel | None = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    conditions: PathLike | Conditions | None = None,
    plot: str | None = None,
    references: PathLike | None = None,
    outlines: Iterable[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Run:
    """Segment image files, and save a mask for each with tables and a contact sheet.

    A second run does only what is missing or has changed, and keeps every corrected mask. A bad
    file is named in the result's ``failures`` while the rest finish. The folder remembers
    ``conditions``, ``plot``, ``references`` and ``outlines``.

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
    channel_files
        Read files as one image's channels: ``"auto"``, or parts of their names, as in
        ``"DAPI=w1,actin=w2"``.
    channel, progress, cancel
        As in :func:`cellgauge.segment`.
    axes, spacing
        The axes and the pixel size in µm, in place of any that the files state.
    conditions
        ``"subfolders"`` (at first), ``"none"``, a pattern of names such as ``"{condition}_*"``, or
        the path of a plate map.
    plot
        The measurement to plot by condition.
    references
        A folder of drawn cells, from which the report estimates the bias in each condition.
    outlines
        Also save each mask as ``"roiset"`` for ImageJ, ``"geojson"`` for QuPath, or both.
    workers
        The cores to use; all by default.
    scheduler
        The address of a dask.distributed cluster that sees the same files.

    Raises
    ------
    InputError
        Before anything changes, if the run would replace a file of the user's, or leave the
        folder with masks of two recipes, or if another run is writing there.
    """
    folder = output_folder(output)
    sources = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if folder.exists() and any(Path(s).is_dir() and folder.samefile(s) for s in sources):
        raise InputError(f"The output {folder} is an input too; choose another folder.")
    listing = list_images(sources, pattern, channel_files)
    images = _by_mask(listing.images, folder)
    chosen = remembered_options(folder, conditions, plot, references, outlines)
    notes = [*listing.notes]
    if conditions is not None:
        notes += chosen["conditions"].check([entry.name for entry in listing.images])
    with monitored(progress, cancel), locked(folder):
        migrate(store := MaskStore(folder))
        settings = replace(
            store.settings or RunSettings(recipe),
            recipe=recipe if channel is None else replace(recipe, channel=channel),
            inputs=[relative_path(Path(source).absolute(), folder) for source in sources],
            pattern=pattern,
            channel_files=channel_files,
            axes=axes and axes.upper(),
            spacing=None if spacing is None else np.ravel(spacing).astype(float).tolist(),
            failures={},
            **chosen,
        )
        settings = replace(settings, run_key=settings.key)
        check_replaceable(folder, wanted_files(store, settings))
        run = _Runner(store, settings, partial(run_jobs, workers=workers, scheduler=scheduler))
        try:
            with span(0, 0.97):
                run.segment(images)
        except BaseException:
            if store.has_changed and store.settings:  # What is done so far can be used.
                with suppress(InputError), monitored(None, lambda: False), unreported():
                    update_results(store, workers)
            raise
        if run.has_begun or store.has_changed:
            with unreported():
                run.notes += update_results(store, workers)
        store.tidy()
    done = [store.records[mask] for mask in images.keys() - run.failures if mask in store.records]
    segmented = sum(record.mask in run.segmented for record in done)
    failures = _by_file(run.failures, run.images)
    cells = sum(record.cells for record in done)
    return Run(
        Path(output), segmented, len(done) - segmented, cells, failures, (*notes, *run.notes)
    )


class _Runner:
    """Brings the masks of a locked folder in line with a run's images and settings."""

    def __init__(self, store: MaskStore, settings: RunSettings, run: Callable[..., Any]) -> None:
        self._store, self._settings, self._run = store, settings, run
        self.notes: list[str] = []
        self.images: dict[str, ImageEntry] = {}
        self.segmented: set[str] = set()
        self.failures: dict[str, Failure] = {}
        self.has_begun = False

    def segment(self, images: dict[str, ImageEntry]) -> None:
        store, settings = self._store, self._settings
        matching = Matching(store, dict(images))
        with unreported():
            matching.find(settings, lambda job, items: list(self._run(job, items)))
        self._refuse_second_recipe(matching)
        self.notes += matching.apply()
        self.images = matching.images
        blocked = self._blocked(matching)
        tasks = [
            task
            for mask, entry in matching.images.items()
            if mask not in blocked and (task := self._task(entry, mask))
        ]
        # Masks of other settings stay, with their tables, until all the new ones are ready.
        outdated = [
            t.earlier
            for t in tasks
            if t.earlier and not t.keeps_mask and t.earlier.run_key != settings.key
        ]
        ready, remarks = [], defaultdict(list)
        job = SegmentJob(store.folder, settings)
        results = self._run(job, tasks, name=lambda task: task.entry.name, memory=job.memory)
        with closing(results):
            for task, result in zip(tasks, results, strict=True):
                if isinstance(result, Done):
                    result = self._checked(result)
                if isinstance(result, Failure):
                    self.failures[task.mask] = result
                    continue
                for note in result.notes:
                    remarks[note].append(task.entry.name)
                ready.append(result.record)
                if not outdated:
                    self._commit(ready)
        self.notes += [f"{some_of(names)}: {note}" for note, names in remarks.items()]
        if self.has_begun or ready or len(self.failures) < len(matching.images):
            for task in tasks:
                if task.mask in self.failures and task.earlier:
                    store.leave_out(task.earlier)
            for record in outdated:
                if record.mask not in self.failures:
                    store.delete_own(record)
            self._commit(ready)
            reasons = {failure.name: failure.reason for failure in self.failures.values()}
            store.use_settings(replace(settings, failures=reasons))
            self._note_corrections()

    def _refuse_second_recipe(self, matching: Matching) -> None:
        store = self._store
        if store.settings and store.settings.choices == self._settings.choices:
            return
        others = [store.records[mask] for mask in sorted(matching.added)] + matching.elsewhere
        if masks := [record.mask for record in others if not store.is_corrected(record)]:
            raise InputError(
                f"{store.folder} holds masks that another recipe or other options made "
                f"({some_of(masks)}); run on their images too, or choose another folder."
            )

    def _blocked(self, matching: Matching) -> set[str]:
        """Fail the images whose mask's place belongs to another image."""
        store = self._store
        causes = {
            record.mask: "was corrected for an image that has since changed or become unreadable"
            for record in store.records.values()
            if record.is_left_out
        }
        for record in matching.elsewhere:
            source = absolute_path(record.source["path"], store.folder)
            causes[record.mask] = f"is the mask of {source}"
        for mask in causes.keys() & matching.images.keys():
            reason = f"{store.folder / mask} {causes[mask]}, {STAYS}"
            self.failures[mask] = Failure(matching.images[mask].name, reason)
        return set(causes)

    def _task(self, entry: ImageEntry, mask: str) -> Task | None:
        """Say what an image needs, if anything."""
        record = self._store.records.get(mask)
        if record is None:
            return Task(entry, mask)
        contents, is_current = self._store.contents(mask), record.run_key == self._settings.key
        is_whole = is_current and all(contents[kind] for kind in contents if record.measured[kind])
        if not contents["mask"] or not (is_whole or record.differs_from(contents)):
            return Task(entry, mask, record)
        if not is_current or needs_measuring(self._store, record, contents, self._settings):
            return Task(entry, mask, record, keeps_mask=True)
        return None

    def _checked(self, done: Done) -> Done | Failure:
        try:
            self._store.check_free(done.record.mask)
        except InputError as error:
            return Failure(done.record.image, str(error))
        return done

    def _commit(self, ready: list[MaskRecord]) -> None:
        self._store.use_settings(self._settings)
        self.has_begun = True
        while ready:
            record = ready.pop()
            try:
                if self._store.commit(record):
                    self.segmented.add(record.mask)
            except InputError as error:
                self.failures[record.mask] = Failure(record.image, str(error))

    def _note_corrections(self) -> None:
        records = (record for record in self._store.records.values() if not record.is_left_out)
        if masks := [
            r.mask for r in records if r.is_corrected and r.recipe != self._settings.recipe_id
        ]:
            self.notes.append(f"Corrected, so not made again with this recipe: {some_of(masks)}.")


def _by_file(failures: dict[str, Failure], images: dict[str, ImageEntry]) -> tuple[Failure, ...]:
    """Give the positions of a file one line, where they failed for one reason."""
    alike = defaultdict(list)
    for mask, entry in images.items():
        if mask in failures:
            alike[entry.path, failures[mask].reason].append(entry.name)
    return tuple(
        Failure(names[0] if len(names) == 1 else f"{path.name} ({len(names):,} images)", reason)
        for (path, reason), names in alike.items()
    )


def _by_mask(entries: Sequence[ImageEntry], folder: Path) -> dict[str, ImageEntry]:
    """Name masks ``<stem>.tif``, or ``<name>.tif`` where ``a.png`` and ``a.tif`` would share it."""
    uses = Counter(entry.stem.casefold() for entry in entries)
    images = {}
    for entry in entries:
        is_plain = uses[entry.stem.casefold()] == 1 or f"{entry.stem}.tif" == entry.name
        images[f"{entry.stem if is_plain else entry.name}.tif"] = entry
    inputs = {path.resolve() for entry in entries for path in entry.files}
    for mask in images:
        if folder / mask in inputs:
            raise InputError(
                f"A mask would replace the input {folder / mask}; choose another folder."
            )
    return images
