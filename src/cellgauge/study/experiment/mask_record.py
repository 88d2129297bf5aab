"""What a results folder records about each mask."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from cellgauge.io.records import load_record, save_record

#: The files that a user may correct; the outlines are derived from them.
LABEL_KINDS = ("mask", "nuclei")
OUTLINE_KINDS = ("roiset", "geojson")


def file_names(mask: str) -> dict[str, str]:
    """Name an image's files by kind. The mask comes last, as it does whenever they are moved."""
    stem = mask.removesuffix(".tif")
    return {
        "roiset": f"_rois/{stem}_RoiSet.zip",
        "geojson": f"_geojson/{stem}.geojson",
        "nuclei": f"_nuclei/{mask}",
        "mask": mask,
    }


@dataclass(frozen=True, kw_only=True)
class MaskRecord:
    """Where a mask came from, and how it was last measured.

    Attributes
    ----------
    image, mask
        The image's name in the tables, and the mask's path from the results folder.
    source, source_stamp
        Where the image is, and the state of its files when it was last identified.
    pixels, header
        Hashes of the image's pixels, and of its geometry and channel names.
    recipe, model, channels
        The hashes of the recipe and the weights that made the mask, and the channels of its cells
        and nuclei.
    run_key
        The key of the settings under which it was last made or measured.
    written, measured
        The hash of each kind of file as cellgauge wrote it, and as it was measured.
    table
        Names the stored measurements and thumbnail.
    cells, median_area
        A summary of those measurements.
    diameter, scale_in_doubt, uncertainty
        As in :class:`~cellgauge.recipe.pipeline.Segmentation`.
    is_left_out
        Whether it stays out of the tables, since it no longer fits an image of the run.
    """

    image: str
    mask: str
    source: dict[str, Any]
    source_stamp: str = ""
    pixels: str = ""
    header: str = ""
    recipe: str = ""
    model: str = ""
    channels: list[Any] = field(default_factory=list)
    run_key: str = ""
    written: dict[str, str | None] = field(default_factory=dict)
    measured: dict[str, str | None] = field(default_factory=dict)
    table: str = ""
    cells: int = 0
    median_area: float = 0.0
    diameter: float = 0.0
    scale_in_doubt: bool = False
    uncertainty: float = 0.0
    is_left_out: bool = False

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Read a record, unless it is absent or damaged."""
        try:
            return cls(**load_record(path))
        except TypeError:
            return None

    def save(self, path: Path) -> None:
        """Write the record atomically."""
        save_record(path, vars(self))

    def differs_from(self, contents: dict[str, str | None]) -> bool:
        """Tell whether any of these files, given by their hashes, is not as it was written."""
        return any(found not in (None, self.written.get(kind)) for kind, found in contents.items())

    @property
    def is_corrected(self) -> bool:
        """Whether the measurements are those of a mask that the user has changed."""
        return self.differs_from(self.measured)
