"""Scores kept on disk, so that memory stays flat and an interrupted comparison resumes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cellgauge import __version__
from cellgauge.core.atomic import atomic_path
from cellgauge.io.records import RECORDS_FOLDER, digest, stamp
from cellgauge.study.comparison.attempts import Contestant
from cellgauge.study.comparison.gallery import Thumbnail
from cellgauge.study.comparison.scores import ImageScores, Score
from cellgauge.study.examples import ReadOptions, Source


class Journal:
    """The sheets of each source, filed under everything that decides them."""

    def __init__(self, output: Path) -> None:
        self._folder = output / RECORDS_FOLDER / "comparison"

    @staticmethod
    def key(source: Source, contestants: Sequence[Contestant], reading: ReadOptions) -> str:
        """Name the result of one round on the files of one source, as they are now."""
        paths = map(Path, (source.image, source.reference, *source.masks.values()))
        files = [(str(path.absolute()), stamp(path)) for path in paths]
        folds = [getattr(getattr(one.recipe, "report", None), "folds", ()) for one in contestants]
        facts = (__version__, source.name, source.condition, files, contestants, folds, reading)
        return digest(repr(facts))

    def get(self, key: str) -> list[ImageScores] | None:
        """Read sheets; a file that is absent or damaged only costs a redo."""
        try:
            return [_sheet(**stored) for stored in json.loads(self._path(key).read_bytes())]
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            return None

    def __setitem__(self, key: str, sheets: list[ImageScores]) -> None:
        with atomic_path(self._path(key)) as draft:
            draft.write_text(json.dumps(sheets, default=_plain), "ascii")

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"values": value.tolist(), "dtype": value.dtype.str}
    return vars(value)


def _sheet(scores: dict[str, Any], **facts: Any) -> ImageScores:
    return ImageScores(**facts, scores={name: _score(**stored) for name, stored in scores.items()})


def _score(cells: dict[str, Any], worst: list[Any], **facts: Any) -> Score:
    columns = {name: np.array(one["values"], one["dtype"]) for name, one in cells.items()}
    return Score(columns, worst=[Thumbnail(*stored) for stored in worst], **facts)
