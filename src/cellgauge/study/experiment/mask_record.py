"""What ``segment`` keeps for each finished image."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cellgauge.core.arrays import Array
from cellgauge.io.records import load_record, mask_record_path, save_record


@dataclass(frozen=True, eq=False)
class MaskRecord:
    """An image's results, with what they were made from.

    Attributes
    ----------
    image, mask, source
        The image's name in the tables, and the paths of both files from the output folder.
    settings
        A digest of everything but the image that decides the result.
    source_stamp, mask_stamp
        The :func:`stamp` of each file when the record was made.
    is_corrected
        Whether someone changed the mask after it was made.
    """

    image: str
    mask: str
    source: str
    settings: str
    source_stamp: list[int] | None
    mask_stamp: list[int] | None
    is_corrected: bool
    diameter: float
    cells: dict[str, Array]
    thumbnail: Array

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Read a record; one that is absent or damaged only costs a redo."""
        try:
            return cls(**load_record(path))
        except TypeError:
            return None

    def save(self, output: Path) -> None:
        """Write the record into an output folder."""
        save_record(mask_record_path(output, self.mask), vars(self))
