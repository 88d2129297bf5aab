"""Two-channel fields: nuclei, and a protein with a known nuclear to cytoplasmic ratio."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.smoothing import gaussian
from cellgauge.simulation.field import check_shape, draw_cells, random_streams
from cellgauge.simulation.microscope import add_stray_light, clouds, expose, through_optics
from cellgauge.simulation.outlines import draw_outlines
from cellgauge.simulation.settings import SimulationSettings, resolve
from cellgauge.simulation.staining import stain_cells

_CELLS = {
    "diameter": 54, "coverage": 0.3, "irregularity": 0.5, "lobed": 0, "protrusions": 0.3,
    "clustering": 0.4, "halo": 0,
}  # fmt: skip
_CONFLUENT = {"coverage": 0.7, "clustering": 0.7, "protrusions": 0.1}
#: In cell diameters: a nucleus's width, how far confluent cells spread, and the seams' width.
_NUCLEUS, _SPREAD, _SEAM = 0.42, 0.25, 0.03


class WholeCellField(NamedTuple):
    """A CYX image with the channels ``nuclei`` and ``protein``, and two masks that share ids."""

    image: Image
    labels: IntArray
    nuclei: IntArray


def simulate_whole_cells(
    ratio: float = 2.0,
    *,
    confluent: bool = False,
    shape: tuple[int, int] = (512, 512),
    seed: int = 0,
    **settings: Any,
) -> WholeCellField:
    """Draw cells with a nuclear stain in one channel and a protein in another.

    Parameters
    ----------
    ratio
        In every cell, the protein's mean level in the nucleus over that in the cytoplasm, before
        background, blur and noise.
    confluent
        Whether the cells spread until few gaps are left.
    shape, seed, **settings
        As in :func:`simulate`; ``diameter`` is the whole cell's.

    Returns
    -------
    WholeCellField
        ``(image, labels, nuclei)``. Each cell has one nucleus, with the same id.
    """
    if not (isinstance(ratio, int | float | np.number) and 0 <= ratio <= 1000):
        raise InputError(f"ratio must be a number from 0 to 1000, not {ratio!r}.")
    chosen = resolve("nuclei", None, _CELLS | (_CONFLUENT if confluent else {}) | settings)
    layout, stain, dye, *streams = random_streams(seed, 5)
    _, cells, centres = draw_cells(check_shape(shape), chosen, layout, stain)
    if confluent:
        cells = move_outlines(cells, _SPREAD * chosen.diameter)
    dna, nuclei = _draw_nuclei(cells, centres, chosen, dye)
    has_nucleus = np.bincount(nuclei[nuclei > 0], minlength=cells.max() + 1) > 0
    new_ids = (np.cumsum(has_nucleus) * has_nucleus).astype(np.int32)
    cells, nuclei = new_ids[cells], new_ids[nuclei]
    channels = []
    protein = _protein(cells, nuclei, ratio, chosen, dye)
    for light, stream in zip((dna, protein), streams, strict=True):
        stray, optics, camera = stream.spawn(3)
        light = light / (light[light > 0].mean() if light.any() else 1)
        light = add_stray_light(light, int(cells.max()), chosen, stray)
        channels.append(expose(through_optics(light, chosen, optics), cells > 0, chosen, camera))
    image = Image(np.stack(channels), "CYX", channel_names=("nuclei", "protein"))
    return WholeCellField(image, cells, nuclei)


def _draw_nuclei(
    cells: IntArray, centres: FloatArray, settings: SimulationSettings, rng: np.random.Generator
) -> tuple[FloatArray, IntArray]:
    """Return the light and labels of a nucleus at each centre, cut to fit inside its cell."""
    look = replace(SimulationSettings(), diameter=max(_NUCLEUS * settings.diameter, 4))
    outlines = draw_outlines(len(centres), look, rng)
    light, drawn = stain_cells(outlines, centres, (cells.shape[0], cells.shape[1]), look, rng)
    inner = move_outlines(cells, -0.03 * settings.diameter)
    middles = scipy.ndimage.center_of_mass(drawn > 0, drawn, range(1, drawn.max() + 1))
    owners = np.append(0, cells[*np.reshape(middles, (-1, 2)).T.round().astype(int)])
    nuclei = np.where(owners[drawn] == inner, inner, 0)
    return light * (nuclei > 0), nuclei


def _protein(
    cells: IntArray,
    nuclei: IntArray,
    ratio: float,
    settings: SimulationSettings,
    rng: np.random.Generator,
) -> FloatArray:
    """Return light that is grainy, dips where cells end, and has the ratio in every cell."""
    count = int(cells.max()) + 1
    brightness = np.exp(settings.brightness_spread * rng.normal(size=count).clip(-2.5, 2.5))
    rim = (cells > 0) & (move_outlines(cells, -max(_SEAM * settings.diameter, 1)) == 0)
    light = np.exp(settings.texture * clouds(cells.shape, 0.1 * settings.diameter, rng))
    light *= 1 - settings.seam * gaussian(rim, _SEAM * settings.diameter)
    parts = 2 * cells + (nuclei > 0)
    areas = np.bincount(parts.ravel(), minlength=2 * count)
    means = np.bincount(parts.ravel(), light.ravel(), 2 * count) / np.maximum(areas, 1)
    wanted = np.outer(brightness, [1, ratio]).ravel()
    return (light * wanted[parts] / means[parts] * (cells > 0)).astype(np.float32)
