"""The work of a run on one pair of files: read them, score them and keep the scores."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.core.reference import Reference
from cellgauge.io.entries import ImageEntry, file_entry
from cellgauge.io.labels import OUTLINE_READERS, read_labels
from cellgauge.io.outlines import UNSIZED_NOTE
from cellgauge.io.records import (
    RECORDS_FOLDER,
    code_digest,
    digest,
    file_digest,
    load_record,
    save_record,
)
from cellgauge.metrics.evaluation import evaluate
from cellgauge.metrics.verdict import looks_partial
from cellgauge.study.experiment.identity import source_stamp
from cellgauge.study.memory import memory_to_score

_LOOKS_PARTIAL = (
    "Most objects lie outside the drawn cells and count as errors; if only some cells are drawn, "
    "add --partial."
)


class Files(NamedTuple):
    """The name of a field, and the absolute paths of its files."""

    name: str
    mask: Path
    reference: Path
    image: ImageEntry | None
    second: Path | None


class Scored(NamedTuple):
    """A field's rows in the tables. ``pooled`` holds what else the set's figures need."""

    name: str
    cells: dict[str, Array]
    summary: dict[str, Any]
    notes: list[str]
    pooled: dict[str, Array]
    was_kept: bool = False


@dataclass(frozen=True)
class ScoreJob:
    """The output folder and the options of :func:`cellgauge.evaluate`. Calling it does a field."""

    output: Path
    options: dict[str, Any]

    def __call__(self, files: Files) -> Scored:
        """Score a field, unless its record shows that nothing has changed."""
        labels = [
            path and file_digest(path) for path in (files.mask, files.reference, files.second)
        ]
        image = files.image and (files.image, source_stamp(files.image))
        facts = sorted(self.options.items()), labels, image, files.mask == files.reference
        made_from = digest(repr((code_digest(), facts)))
        path = self.output / RECORDS_FOLDER / "scores" / f"{digest(files.name)}.json"
        earlier = load_record(path)
        if earlier.pop("made_from", None) == made_from and tuple(earlier) == Scored._fields:
            return Scored(**earlier)._replace(was_kept=True)
        scored = _score(files, self.options)
        save_record(path, {"made_from": made_from, **scored._asdict()})
        return scored

    def memory(self, files: Files) -> int:
        """Estimate the bytes that a field needs, from the first of its files that has a size."""
        for path in (files.mask, files.reference):
            with suppress(InputError):
                return memory_to_score(file_entry(path).open())
        return 0


def _score(files: Files, options: dict[str, Any]) -> Scored:
    image = None if files.image is None else files.image.read()
    mask, reference = _read_both(files, image, options.get("axes"))
    second = None if files.second is None else _read_like(files.second, reference)
    result = evaluate(mask, reference, image=image, second_reference=second, **options)
    pooled = {"counted": result.counted, "match_errors": result.match_errors}
    if second is not None:
        theirs = evaluate(second, reference, **options)
        pooled |= {f"second_{n}": theirs.columns[n][theirs.counted] for n in ("tet", "tee")}
    notes = [f"In the mask, {note[0].lower()}{note[1:]}" for note in mask.notes]
    notes += [*result.notes, *[_LOOKS_PARTIAL] * looks_partial(result)]
    if files.mask == files.reference:
        notes.append("The mask and the reference are the same file.")
    return Scored(files.name, result.columns, result.summary.as_dict(), notes, pooled)


def _read_both(files: Files, image: Image | None, axes: str | None) -> tuple[Reference, Reference]:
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
