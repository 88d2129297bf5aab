"""Scoring a folder of masks against a folder of references."""

import json
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cellgauge.core.atomic import PathLike
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.io.output import check_replaceable, locked, output_folder, writing_files
from cellgauge.io.pairing import pair_files
from cellgauge.io.sources import pair_images
from cellgauge.io.tables import Table
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.study.batch import Failure, run_jobs
from cellgauge.study.experiment.conditions import some_of
from cellgauge.study.experiment.overview import Overview
from cellgauge.study.experiment.score_job import Files, ScoreJob

_WRITTEN = ("cells.csv", "images.csv", "overall.csv", "scatter.png", "scatter_een.png")
_LEARNED_NOTE = (
    "These masks come from a learned recipe. Any reference cells that it learnt from flatter the "
    "scores, so judge it on other images."
)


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
    channel_files: ChannelFiles | None = None,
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
    channel_files, workers, scheduler, progress, cancel
        As in :func:`cellgauge.study.experiment.segment_files`.
    **options
        Those of :func:`cellgauge.evaluate`, such as ``partial``.
    """
    folder = output_folder(output)
    work, notes = _gather(
        masks, references, images, second_references, patterns or {}, channel_files
    )
    job = ScoreJob(folder, options)
    results = run_jobs(
        job,
        work,
        name=lambda files: files.name,
        workers=workers,
        memory=job.memory,
        scheduler=scheduler,
    )
    failures, kept, overview = [], 0, Overview()
    figures: dict[str, Any] = {"images": 0}
    noted: dict[str, list[str]] = defaultdict(list)
    with (
        monitored(progress, cancel),
        locked(folder),
        closing(results),
        Table() as cells,
        Table() as summaries,
    ):
        check_replaceable(folder, _WRITTEN)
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
            with writing_files(folder, _WRITTEN) as staging:
                cells.save(staging / "cells.csv")
                summaries.save(staging / "images.csv")
                figures = overview.save(staging, options.get("een_cutoff", EEN_CUTOFF))
    notes += [f"{some_of(names)}: {note}" for note, names in noted.items()]
    notes += [_LEARNED_NOTE] * _has_learned_recipe(Path(masks))
    return Scores(figures, tuple(notes), tuple(failures), kept)


def _gather(
    masks: PathLike,
    references: PathLike,
    images: PathLike | None,
    seconds: PathLike | None,
    patterns: dict[str, str | None],
    channel_files: ChannelFiles | None,
) -> tuple[list[Files], list[str]]:
    """Pair masks with references, and the references with whatever else is given."""
    drawn = patterns.get("references")
    pairing = pair_files(masks, references, ("labels", "labels"), (patterns.get("masks"), drawn))
    image_of, second_of, unpaired = {}, {}, list(pairing.unpaired)
    if images is not None:
        shown = pair_images(images, references, (patterns.get("images"), drawn), channel_files)
        image_of = {pair.second: pair.first for pair in shown.pairs}
    if seconds is not None:
        wanted = drawn, patterns.get("second_references")
        others = pair_files(references, seconds, ("labels", "labels"), wanted)
        second_of = {pair.first: pair.second.resolve() for pair in others.pairs}
    for source, found in ((images, image_of), (seconds, second_of)):
        lacking = (pair.second for pair in pairing.pairs if source and pair.second not in found)
        unpaired += [f"{path} has no single partner in {source}." for path in lacking]
    work = [
        Files(name, mask.resolve(), path.resolve(), image_of.get(path), second_of.get(path))
        for name, mask, path in ((pair.name, pair.first, pair.second) for pair in pairing.pairs)
    ]
    return work, unpaired


def _has_learned_recipe(masks: Path) -> bool:
    """Tell whether the recipe beside some masks holds weights, without loading any method."""
    with suppress(OSError, ValueError, AttributeError):
        recipe = (masks if masks.is_dir() else masks.parent) / "recipe.json"
        entries = json.loads(recipe.read_bytes()).values()
        return any(isinstance(entry, dict) and "weights" in entry for entry in entries)
    return False
