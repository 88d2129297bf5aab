"""Scoring a folder of masks against a folder of references."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cellgauge.core.atomic import PathLike
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.io.pairing import Kind, pair_files
from cellgauge.io.tables import Table
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.study.batch import Failure, fitting_at_once, run_jobs
from cellgauge.study.experiment.folder import clearing_drafts, output_folder
from cellgauge.study.experiment.overview import Overview
from cellgauge.study.experiment.score_job import Files, ScoreJob


@dataclass(frozen=True)
class Scores:
    """The figures of a whole set, and what the user should know about its files.

    Attributes
    ----------
    figures
        ``images``, ``cells`` and ``counted``; ``match_error`` and ``mean_d_seg`` over the counted
        cells; ``jaccard``, ``f1``, ``mean_f1`` and ``seg`` over images. ``None`` means n/a.
    notes
        Sentences on files that had no partner, and on how files were read.
    failures
        The pairs that could not be scored.
    kept
        How many pairs an earlier run had scored.
    """

    figures: dict[str, Any]
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]
    kept: int


def evaluate_files(
    masks: PathLike,
    references: PathLike,
    output: PathLike,
    *,
    images: PathLike | None = None,
    second_references: PathLike | None = None,
    patterns: dict[str, str | None] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    **options: Any,
) -> Scores:
    """Score mask files, and write ``cells.csv``, ``images.csv``, ``overall.csv`` and the scatter.

    A second run scores only the pairs whose files or options have changed.

    Parameters
    ----------
    masks, references, images, second_references
        Each a file or a folder; they pair as in :func:`cellgauge.io.pairing.pair_files`.
    output
        The folder to write to.
    patterns
        A pattern such as ``*_ch1.tif`` for any of those four, by the argument's name.
    workers, scheduler, progress, cancel
        As in :func:`cellgauge.study.experiment.segment_files`.
    **options
        Those of :func:`cellgauge.evaluate`, such as ``partial``.
    """
    folder = output_folder(output)
    work, unpaired = _gather(masks, references, images, second_references, patterns or {})
    results = run_jobs(
        ScoreJob(folder, options),
        work,
        name=lambda files: files.name,
        workers=workers,
        at_once=None if scheduler else fitting_at_once(files.mask for files in work),
        scheduler=scheduler,
    )
    failures, kept, overview = [], 0, Overview()
    figures: dict[str, Any] = {"images": 0}
    noted: dict[str, list[str]] = defaultdict(list)
    with (
        monitored(progress, cancel),
        clearing_drafts(folder),
        closing(results),
        Table() as cells,
        Table() as summaries,
    ):
        for result in results:
            if isinstance(result, Failure):
                failures.append(result)
                continue
            kept += result.was_kept
            overview.add(result)
            cells.add(result.cells, image=result.name)
            summaries.add_row(
                {"image": result.name, **result.summary, "notes": " ".join(result.notes)}
            )
            for note in result.notes:
                noted[note].append(result.name)
        if overview.images:
            cells.save(folder / "cells.csv")
            summaries.save(folder / "images.csv")
            figures = overview.save(folder, options.get("een_cutoff", EEN_CUTOFF))
    remarks = [f"{_some_of(names)}: {note}" for note, names in noted.items()]
    return Scores(figures, (*unpaired, *remarks), tuple(failures), kept)


def _gather(
    masks: PathLike,
    references: PathLike,
    images: PathLike | None,
    seconds: PathLike | None,
    patterns: dict[str, str | None],
) -> tuple[list[Files], list[str]]:
    """Pair masks with references, and the references with whatever else is given."""
    of_masks, of_references = patterns.get("masks"), patterns.get("references")
    pairing = pair_files(masks, references, ("labels", "labels"), (of_masks, of_references))
    unpaired = list(pairing.unpaired)

    def partners(source: PathLike | None, kind: Kind, argument: str) -> dict[Path, Path]:
        if source is None:
            return {}
        wanted = (of_references, patterns.get(argument))
        pairs = pair_files(references, source, ("labels", kind), wanted).pairs
        found = {pair.first: pair.second.resolve() for pair in pairs}
        lacking = (pair.second for pair in pairing.pairs if pair.second not in found)
        unpaired.extend(f"{path} has no single partner in {source}." for path in lacking)
        return found

    image_of = partners(images, "images", "images")
    second_of = partners(seconds, "labels", "second_references")
    work = [
        Files(name, mask.resolve(), drawn.resolve(), image_of.get(drawn), second_of.get(drawn))
        for name, mask, drawn in ((pair.name, pair.first, pair.second) for pair in pairing.pairs)
    ]
    return work, unpaired


def _some_of(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
