"""Making the tables of a results folder agree with the masks that are in it."""

import shutil
from dataclasses import replace
from pathlib import Path

from cellgauge.core.errors import InputError
from cellgauge.io.finding import natural_order
from cellgauge.io.output import foreign_files, writing_files
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.experiment.identity import restored_entry
from cellgauge.study.experiment.mask_record import LABEL_KINDS, MaskRecord, file_names
from cellgauge.study.experiment.segment_job import SegmentJob, Task
from cellgauge.study.experiment.settings import RunSettings, recipe_id
from cellgauge.study.experiment.store import RECIPE, VERSIONS, MaskStore, table_path
from cellgauge.study.experiment.tables import DamagedTable, write_tables


def update_results(store: MaskStore, workers: int | None = None) -> list[str]:
    """Measure the masks that have changed, write all that derives from them, and return notes."""
    while True:
        records, failures = measure_changes(store, workers)
        try:
            return write_results(store, records, failures, workers)
        except DamagedTable as damage:
            damage.path.unlink(missing_ok=True)


def measure_changes(
    store: MaskStore, workers: int | None = None
) -> tuple[list[MaskRecord], dict[str, str]]:
    """Return the records of the masks that are there, and why any others cannot be measured."""
    assert store.settings
    present, tasks = [], []
    for record in store.records.values():
        contents = store.contents(record.mask)
        if not contents["mask"]:  # The user has deleted it.
            store.remove_tables()
        elif not record.is_left_out:
            present.append(record.mask)
            if needs_measuring(store, record, contents, store.settings):
                entry = restored_entry(record.source, store.folder)
                tasks.append(Task(entry, record.mask, record, keeps_mask=True))
    job = SegmentJob(store.folder, store.settings, may_segment=False)
    results = run_jobs(job, tasks, workers=workers, memory=job.memory)
    failures = {}
    for task, result in zip(tasks, results, strict=True):
        if isinstance(result, Failure):
            failures[task.entry.name] = result.reason
            present.remove(task.mask)
            store.remove_tables()
        else:
            store.commit(result.record)
    records = [store.records[mask] for mask in present]
    return sorted(records, key=lambda record: natural_order(record.image)), failures


def needs_measuring(
    store: MaskStore, record: MaskRecord, contents: dict[str, str | None], settings: RunSettings
) -> bool:
    """Tell whether a mask has changed, or its measurements or outlines are missing."""
    outlines = [kind for kind in record.written if kind not in LABEL_KINDS]
    files = [store.folder / file_names(record.mask)[kind] for kind in outlines]
    return (
        contents != record.measured
        or outlines != settings.outlines
        or not all(path.exists() for path in (*files, table_path(store.folder, record.table)))
    )


def write_results(
    store: MaskStore, records: list[MaskRecord], failures: dict[str, str], workers: int | None
) -> list[str]:
    """Write the tables, the recipe and, where there is something to compare, the report."""
    folder, settings = store.folder, store.settings
    assert settings
    groups = settings.conditions.groups([record.image for record in records])
    names = wanted_files(store, settings)
    notes = [f"{name}: {reason}" for name, reason in failures.items()]
    with writing_files(folder, names) as staging:
        sums = write_tables(folder, staging, records, groups, settings.failures | failures)
        (staging / VERSIONS).write_text(settings.versions_text(), "utf-8")
        if RECIPE in names:
            shutil.copyfile(settings.recipe_file(folder), staging / RECIPE)
        has_conditions = any(group.condition for group in groups.values())
        if records and (has_conditions or settings.plot or settings.references):
            from cellgauge.study.experiment.report import write_report  # It loads matplotlib.

            notes += write_report(folder, staging, settings, records, groups, sums, workers)
    store.has_changed = False
    return notes


def wanted_files(store: MaskStore, settings: RunSettings) -> list[str]:
    """Name the files that a run writes. The user's own recipe file stays if it is the run's."""
    if foreign_files(store.folder, [RECIPE]) and holds_recipe(
        store.folder / RECIPE, settings.recipe
    ):
        return store.derived_files
    return [*store.derived_files, RECIPE]


def holds_recipe(path: Path, recipe: Recipe) -> bool:
    """Tell whether a file gives this recipe, perhaps without naming its channel."""
    try:
        held = Recipe.load(path)
    except InputError:
        return False
    channel = recipe.channel if held.channel is None else held.channel
    return recipe_id(replace(held, channel=channel)) == recipe_id(recipe)
