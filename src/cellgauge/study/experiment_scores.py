"""Scoring a folder of masks against a folder of references."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from functools import partial as with_options
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.core.reference import Reference
from cellgauge.io.images import read_image
from cellgauge.io.labels import OUTLINE_READERS, read_labels
from cellgauge.io.outlines import UNSIZED_NOTE
from cellgauge.io.pairing import Kind, pair_files
from cellgauge.io.tables import Table
from cellgauge.metrics.agreement import agreement_region
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.metrics.evaluation import evaluate
from cellgauge.metrics.summary import mean
from cellgauge.plots.export import save_figure
from cellgauge.plots.scatter import scatter_figure
from cellgauge.plots.series import EEN_D_SEG
from cellgauge.study.batch import Failure, fitting_at_once, run_jobs

_PLOTTED = ("tet", "tee", "d_seg", "status", "border", "identical", "een")
_MEANS_OVER_IMAGES = ("jaccard", "f1", "mean_f1", "seg")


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
    """

    figures: dict[str, Any]
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]


class _Files(NamedTuple):
    name: str
    mask: Path
    reference: Path
    image: Path | None
    second: Path | None


class _Scored(NamedTuple):
    name: str
    cells: dict[str, Array]
    summary: dict[str, Any]
    notes: tuple[str, ...]
    #: What the set's figures and plots are pooled from.
    pooled: dict[str, Array]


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
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"The output {folder} is a file; give a folder.")
    work, unpaired = _gather(masks, references, images, second_references, patterns or {})
    results = run_jobs(
        with_options(_score, options),
        work,
        name=lambda files: files.name,
        workers=workers,
        at_once=None if scheduler else fitting_at_once(files.mask for files in work),
        scheduler=scheduler,
    )
    failures, scored = [], 0
    pooled: dict[str, list[Array]] = defaultdict(list)
    noted: dict[str, list[str]] = defaultdict(list)
    with monitored(progress, cancel), closing(results), Table() as cells, Table() as summaries:
        for result in results:
            if isinstance(result, Failure):
                failures.append(result)
                continue
            scored += 1
            cells.add(result.cells, image=result.name)
            notes = " ".join(result.notes)
            summaries.add_row({"image": result.name, **result.summary, "notes": notes})
            for name, values in result.pooled.items():
                pooled[name].append(values)
            for note in result.notes:
                noted[note].append(result.name)
        joined = {name: np.concatenate(parts) for name, parts in pooled.items()}
        figures = {"images": scored} | (_figures(joined) if scored else {})
        if scored:
            cells.save(folder / "cells.csv")
            summaries.save(folder / "images.csv")
            _save_overview(figures, joined, options.get("een_cutoff", EEN_CUTOFF), folder)
    remarks = [f"{_some_of(names)}: {note}" for note, names in noted.items()]
    return Scores(figures, (*unpaired, *remarks), tuple(failures))


def _gather(
    masks: PathLike,
    references: PathLike,
    images: PathLike | None,
    seconds: PathLike | None,
    patterns: dict[str, str | None],
) -> tuple[list[_Files], list[str]]:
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
        _Files(name, mask.resolve(), drawn.resolve(), image_of.get(drawn), second_of.get(drawn))
        for name, mask, drawn in ((pair.name, pair.first, pair.second) for pair in pairing.pairs)
    ]
    return work, unpaired


def _score(options: dict[str, Any], files: _Files) -> _Scored:
    image = None if files.image is None else read_image(files.image)
    mask, reference = _read_both(files, image, options.get("axes"))
    second = None if files.second is None else _read_like(files.second, reference)
    result = evaluate(mask, reference, image=image, second_reference=second, **options)
    cells, summary = result.columns, result.summary.as_dict()
    unmeasured = np.full(len(result.counted), np.nan)
    pooled = {name: cells.get(name, unmeasured) for name in _PLOTTED}
    pooled |= {name: np.array([summary[name]], float) for name in _MEANS_OVER_IMAGES}
    pooled |= {"counted": result.counted, "match_errors": result.match_errors}
    if second is not None:
        theirs = evaluate(second, reference, **options)
        pooled |= {f"second_{n}": theirs.columns[n][theirs.counted] for n in ("tet", "tee")}
    notes = (*(f"In the mask: {note}" for note in mask.notes), *result.notes)
    return _Scored(files.name, cells, summary, notes, pooled)


def _read_both(files: _Files, image: Any, axes: str | None) -> tuple[Reference, Reference]:
    """Read the mask and the reference, starting with one that knows its own size."""
    paths = [files.mask, files.reference]
    for first in sorted((0, 1), key=lambda side: paths[side].suffix.lower() in OUTLINE_READERS):
        if image is None:
            labels = read_labels(paths[first])
        else:
            named = axes if axes and len(axes) == image.ndim else image.axes
            labels = read_labels(paths[first], image.shape, axes=named)
        if UNSIZED_NOTE not in labels.notes:
            other = _read_like(paths[1 - first], labels, axes)
            return (other, labels) if first else (labels, other)
    raise InputError("Neither file of outlines gives the image's size; add --images.")


def _read_like(path: Path, labels: Reference, axes: str | None = None) -> Reference:
    named = axes if axes and len(axes) == labels.ndim else labels.axes
    if path.suffix.lower() not in OUTLINE_READERS:
        return read_labels(path)  # Scoring says more clearly which side has which size.
    return read_labels(path, labels.shape, axes=named or "TZYX"[-labels.ndim :])


def _figures(pooled: dict[str, Array]) -> dict[str, Any]:
    counted = pooled["counted"]
    return {
        "cells": len(counted),
        "counted": int(counted.sum()),
        "match_error": mean(pooled["match_errors"]),
        "mean_d_seg": mean(pooled["d_seg"][counted]),
        **{name: mean(_known(pooled[name])) for name in _MEANS_OVER_IMAGES},
    }


def _known(values: FloatArray) -> FloatArray:
    return values[np.isfinite(values)]


def _save_overview(
    figures: dict[str, Any], pooled: dict[str, Array], een_cutoff: float, folder: Path
) -> None:
    with Table() as overall:
        overall.add_row(figures)
        overall.save(folder / "overall.csv")
    region = None
    if "second_tet" in pooled:
        region = agreement_region(pooled["second_tet"], pooled["second_tee"])
    save_figure(scatter_figure(pooled, region=region), folder / "scatter.png")
    if len(_known(pooled["een"])):
        by_een = scatter_figure(pooled, view=EEN_D_SEG, een_cutoff=een_cutoff)
        save_figure(by_een, folder / "scatter_een.png")


def _some_of(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
