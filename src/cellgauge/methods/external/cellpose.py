"""Cellpose 4 as a method, where it is installed."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from cellgauge.core.arrays import IntArray
from cellgauge.core.errors import InputError, unknown_name
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.external.function import external_method, raw_pixels


@dataclass(frozen=True)
class CellposeSettings(Settings):
    """The main settings of Cellpose, with its own names and defaults."""

    weights: str = setting(
        "cpsam_v2", "The name of a Cellpose model, or the file of your own.", label="Model"
    )
    cellprob_threshold: float = setting(
        0.0,
        "Lower finds more and larger cells.",
        label="Cell probability over",
        limits=(-6, 6),
        tune=(-2.0, -1.0, 0.0, 1.0, 2.0),
    )
    flow_threshold: float = setting(
        0.4, "Higher keeps more cells of odd shape.", label="Flow error under", limits=(0, 3)
    )
    resize: bool = setting(
        False,
        "Gives Cellpose the diameter, so that it resizes cells to 30 pixels across.",
        label="Resize by the diameter",
    )
    gpu: bool = setting(True, "Uses a graphics card if there is one.", label="Use GPU", rare=True)


def cellpose(plane: Plane, settings: CellposeSettings) -> IntArray:
    """Run Cellpose on the raw counts.

    Parameters
    ----------
    plane : Plane
        The image, with its cell diameter.
    settings : CellposeSettings
        The model and its two thresholds.

    Returns
    -------
    labels : ndarray of int, shape (rows, columns)
        Cellpose's own masks.

    Notes
    -----
    Cellpose downloads a named model on first use, and scales the intensities itself.

    References
    ----------
    .. [1] Stringer, Wang, Michaelos & Pachitariu, Nat. Methods 18:100, 2021.
    """
    labels: IntArray = load_model(settings.weights, settings.gpu).eval(
        raw_pixels(plane),
        diameter=plane.diameter if settings.resize else None,
        flow_threshold=settings.flow_threshold,
        cellprob_threshold=settings.cellprob_threshold,
    )[0]
    return labels


@lru_cache(maxsize=1)
def load_model(weights: str, gpu: bool) -> Any:
    """Load a model by name or from a file, and keep it for the next image."""
    from cellpose import models

    # Given a name that it does not know, Cellpose would run its default model instead.
    names = [*models.MODEL_NAMES, *models.get_user_models()]
    if weights not in names and not Path(weights).is_file():
        raise unknown_name("Cellpose model", weights, names)
    try:
        return models.CellposeModel(gpu=gpu, pretrained_model=weights)
    except OSError as error:
        raise InputError(f"Cellpose could not fetch its model {weights}: {error}.") from error


CELLPOSE = external_method(
    "cellpose",
    "Cellpose",
    "Cells have any shape, and you have a graphics card or minutes for each image.",
    cellpose,
    CellposeSettings,
    description="Cellpose",
    citation="Stringer, Wang, Michaelos & Pachitariu, Nat. Methods 18:100, 2021",
    packages=("cellpose",),
)
