"""StarDist as a method, where it is installed."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from cellgauge.core.arrays import IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.external.function import external_method, raw_pixels

#: The diameter, in pixels, to which ``resize`` brings the cells.
_RESIZED_DIAMETER = 30
#: StarDist bounds its memory by working in tiles of about this side.
_TILE_SIDE = 1024


@dataclass(frozen=True)
class StarDistSettings(Settings):
    """The main settings of StarDist, with its own names and defaults."""

    weights: str = setting(
        "2D_versatile_fluo",
        "The name of a StarDist model, or the folder of your own.",
        label="Model",
    )
    prob_thresh: float | None = setting(
        None,
        "Lower finds more nuclei. When absent, it is the model's own.",
        label="Probability over",
        limits=(0, 1),
        tune=(0.3, 0.5, 0.7),
    )
    nms_thresh: float | None = setting(
        None,
        "Higher lets nuclei overlap more. When absent, it is the model's own.",
        label="Overlap under",
        limits=(0, 1),
    )
    resize: bool = setting(
        False,
        "Resizes the image so that nuclei are 30 pixels across.",
        label="Resize by the diameter",
        tune=(False, True),
    )


def stardist(plane: Plane, settings: StarDistSettings) -> IntArray:
    """Run StarDist on the counts, scaled between their 1st and 99.8th percentiles.

    Parameters
    ----------
    plane : Plane
        The image, with its cell diameter.
    settings : StarDistSettings
        The model and its two thresholds.

    Returns
    -------
    labels : ndarray of int, shape (rows, columns)
        StarDist's own labels.

    Notes
    -----
    StarDist needs TensorFlow, and downloads a named model on first use.

    References
    ----------
    .. [1] Schmidt, Weigert, Broaddus & Myers, MICCAI, p. 265, 2018.
    """
    from csbdeep.utils import normalize

    scale = _RESIZED_DIAMETER / plane.diameter if settings.resize else None
    labels: IntArray = load_model(settings.weights).predict_instances(
        normalize(raw_pixels(plane), 1, 99.8),
        prob_thresh=settings.prob_thresh,
        nms_thresh=settings.nms_thresh,
        scale=scale,
        n_tiles=[1 + int(size * (scale or 1)) // _TILE_SIDE for size in plane.pixels.shape],
        show_tile_progress=False,
    )[0]
    return labels


@lru_cache(maxsize=1)
def load_model(weights: str) -> Any:
    """Load a model by name or from a folder, and keep it for the next image."""
    from stardist.models import StarDist2D

    if (folder := Path(weights).absolute()).is_dir():
        return StarDist2D(None, name=folder.name, basedir=folder.parent)
    if (model := StarDist2D.from_pretrained(weights)) is None:
        raise InputError(f"There is no StarDist model or folder {weights!r}.")
    return model


STARDIST = external_method(
    "stardist",
    "StarDist",
    "Nuclei are round or oval, and crowded.",
    stardist,
    StarDistSettings,
    description="StarDist",
    citation="Schmidt, Weigert, Broaddus & Myers, MICCAI, p. 265, 2018",
    packages=("stardist", "tensorflow"),
)
