"""Small pictures of the cells that a contestant gets most wrong, with both outlines."""

import base64
from io import BytesIO
from typing import NamedTuple

import numpy as np
import PIL.Image
import skimage as ski

from cellgauge.core.arrays import Array, BoolArray
from cellgauge.metrics.result import Columns
from cellgauge.study.comparison.attempts import Attempt
from cellgauge.study.examples import Example

GALLERY_SIZE = 6
#: The most pixels across a picture, and the share of it that a round cell takes.
_SIDE, _CELL_SHARE = 112, 0.45
_MOST_OBJECTS = 12
#: An object with less than this share of the main object's overlap is only a neighbour.
_GRAZING = 0.1
#: The image is dimmed, so that outlines stand out on bright cells.
_WHITE = 180


class Thumbnail(NamedTuple):
    """One cell: a base64 JPEG, and outlines as SVG paths in the JPEG's pixels."""

    match_error: float
    image: str
    label: int
    status: str
    width: int
    height: int
    jpeg: str
    reference_path: str
    mask_path: str


def worst_cells(example: Example, attempt: Attempt, cells: Columns) -> list[Thumbnail]:
    """Picture the counted cells with the highest match error, the worst first."""
    eligible = np.flatnonzero(cells["counted"] & ~cells["copied"])
    worst = eligible[np.argsort(-cells["match_error"][eligible], kind="stable")[:GALLERY_SIZE]]
    return [_thumbnail(example, attempt, {k: v[row] for k, v in cells.items()}) for row in worst]


def _thumbnail(example: Example, attempt: Attempt, cell: dict[str, Array]) -> Thumbnail:
    label, area = int(cell["label"]), float(cell["area"])
    plane = (round(float(cell["plane"])),) if example.image.ndim == 3 else ()
    if plane:
        area = float(np.sum(example.reference[plane] == label)) or area ** (2 / 3)
    side = max(16, round(2 * np.sqrt(area / np.pi) / _CELL_SHARE))
    corner = (
        max(0, min(round(float(cell[axis]) - side / 2), size - side))
        for axis, size in zip(("row", "column"), example.image.shape[-2:], strict=True)
    )
    window = (*plane, *(slice(start, start + side, -(-side // _SIDE)) for start in corner))
    inside = np.asarray(example.reference[window]) == label
    objects = np.asarray(attempt.labels_for(label)[window])
    ids, shared = np.unique(objects[inside & (objects > 0)], return_counts=True)
    touching = ids[shared >= _GRAZING * shared.max(initial=0)][:_MOST_OBJECTS]
    return Thumbnail(
        float(cell["match_error"]),
        example.name,
        label,
        str(cell["status"]),
        inside.shape[1],
        inside.shape[0],
        _jpeg(np.asarray(example.image[window], float)),
        _path(inside),
        "".join(_path(objects == one) for one in touching),
    )


def _jpeg(pixels: Array) -> str:
    finite = pixels[np.isfinite(pixels)]
    low, high = np.percentile(finite, (1, 99.5)) if finite.size else (0, 1)
    # The square root brings out dim edges, which is where methods disagree.
    grey = np.sqrt(np.nan_to_num((pixels - low) / ((high - low) or 1)).clip(0, 1))
    stream = BytesIO()
    PIL.Image.fromarray((_WHITE * grey).astype(np.uint8)).save(stream, "JPEG", quality=80)
    return base64.b64encode(stream.getvalue()).decode()


def _path(region: BoolArray) -> str:
    # Padding by one pixel closes each contour; a pixel's centre is at a half in SVG.
    contours = ski.measure.find_contours(np.pad(region, 1), 0.5)
    return "".join(
        "M" + " ".join(f"{column:g},{row:g}" for row, column in (contour[::2] - 0.5).tolist()) + "Z"
        for contour in contours
    )
