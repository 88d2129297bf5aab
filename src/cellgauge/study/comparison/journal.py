"""Scores kept on disk, so that memory stays flat and an interrupted comparison resumes."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cellgauge.io.records import (
    RECORDS_FOLDER,
    code_digest,
    digest,
    load_record,
    save_record,
    stamp,
)
from cellgauge.study.comparison.attempts import Contestant
from cellgauge.study.comparison.gallery import Thumbnail
from cellgauge.study.comparison.scores import ImageScores, Score
from cellgauge.study.examples import ReadOptions, Source


class Journal:
    """The scores of each source, filed under everything that decides them."""

    def __init__(self, output: Path) -> None:
        self._folder = output / RECORDS_FOLDER / "comparison"

    @staticmethod
    def key(source: Source, contestants: Sequence[Contestant], reading: ReadOptions) -> str:
        """Name the result of one round on the files of one source, as they are now."""
        paths = map(Path, (source.image, source.reference, *source.masks.values()))
        files = [(str(path.absolute()), stamp(path)) for path in paths]
        folds = [getattr(getattr(one.recipe, "report", None), "folds", ()) for one in contestants]
        facts = (code_digest(), source.name, source.condition, files, contestants, folds, reading)
        return digest(repr(facts))

    def get(self, key: str) -> list[ImageScores]:
        """Read the scores of each frame; an absent or damaged file only costs a redo."""
        return [
            _image_scores(**stored) for stored in load_record(self._path(key)).get("images", ())
        ]

    def __setitem__(self, key: str, images: list[ImageScores]) -> None:
        save_record(self._path(key), {"images": list(map(asdict, images))})

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"


def _image_scores(scores: dict[str, Any], **facts: Any) -> ImageScores:
    for name, stored in scores.items():
        scores[name] = Score(**stored | {"worst": [Thumbnail(*one) for one in stored["worst"]]})
    return ImageScores(**facts, scores=scores)
