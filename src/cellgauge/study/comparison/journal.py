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
from cellgauge.study.comparison.disputes import Objects
from cellgauge.study.comparison.gallery import Thumbnail
from cellgauge.study.comparison.scores import ImageScores, Score
from cellgauge.study.examples import ReadOptions, Source
from cellgauge.study.tuned_recipe import tuning_folds


class Journal:
    """The scores of each source, filed under everything that decides them."""

    def __init__(self, output: Path) -> None:
        self._folder = output / RECORDS_FOLDER / "comparison"

    @staticmethod
    def key(source: Source, contestants: Sequence[Contestant], reading: ReadOptions) -> str:
        """Name the result of one round on the files of one source, as they are now."""
        files = [(str(path.absolute()), stamp(path)) for path in source.stored_files()]
        folds = [tuning_folds(one.recipe) for one in contestants]
        facts = (
            code_digest(),
            source.name,
            source.condition,
            files,
            contestants,
            folds,
            reading,
            source.image,
        )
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
        worst = [Thumbnail(*one) for one in stored.pop("worst")]
        objects = stored.pop("objects")
        scores[name] = Score(**stored, worst=worst, objects=objects and Objects(**objects))
    return ImageScores(**facts, scores=scores)
