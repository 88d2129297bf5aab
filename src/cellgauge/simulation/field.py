"""Seeded fields of cells with exact truth, in the manner of SIMCEP."""

import math
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.progress import Cancel, Progress, monitored, span
from cellgauge.simulation.microscope import add_stray_light, expose, through_optics
from cellgauge.simulation.outlines import draw_outlines
from cellgauge.simulation.placement import place_cells
from cellgauge.simulation.settings import SimulationSettings, resolve
from cellgauge.simulation.staining import stain_cells

#: A 20,000×20,000 slide, which takes about 14 GB to draw.
MAX_PIXELS = 400_000_000
#: Cells beyond this many times the field's area cannot find room, so they are never drawn.
_MAX_COVERAGE = 2


class Field(NamedTuple):
    """A simulated uint16 image with 12-bit counts, and its true int32 labels."""

    image: IntArray
    labels: IntArray


def simulate(
    kind: str = "nuclei",
    *,
    condition: int | None = None,
    shape: tuple[int, int] = (512, 512),
    seed: int = 0,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    **settings: Any,
) -> Field:
    """Draw a fluorescence image of cells, with its exact labels.

    Parameters
    ----------
    kind
        ``"nuclei"`` in culture, ``"spread"`` cells with thin, dim edges, or the packed nuclei of
        a ``"tissue"`` section. A kind is a preset, and ``settings`` override it.
    condition
        One of the five imaging conditions of Dima et al. [2]_, a preset of noise, blur and
        saturation.
    shape
        Rows and columns.
    seed
        Equal seeds give equal fields. Settings of the stain, the surroundings and the microscope
        do not move the cells, so one seed shows the same cells under every condition.
    progress, cancel
        As in :func:`cellgauge.segment`.
    **settings
        Fields of :class:`~cellgauge.simulation.settings.SimulationSettings`, such as ``count``,
        ``diameter``, ``clustering`` or ``snr``.

    Returns
    -------
    Field
        ``(image, labels)``. Each cell is connected, and ids run from 1 without gaps. A field that
        is too full holds fewer cells than ``count``.

    References
    ----------
    .. [1] Lehmussola et al., IEEE Transactions on Medical Imaging 26:1010, 2007.
    .. [2] Dima et al., Cytometry A 79:545, 2011.

    Examples
    --------
    >>> image, labels = simulate(shape=(256, 256), count=12, seed=1)
    >>> int(labels.max())
    12
    """
    chosen = resolve(kind, condition, settings)
    layout, stain, stray, optics, camera = random_streams(seed, 5)
    with monitored(progress, cancel):
        light, labels, centres = draw_cells(check_shape(shape), chosen, layout, stain)
        cells = labels > 0
        if cells.any():
            light /= light[cells].mean()
        light = add_stray_light(light, len(centres), chosen, stray)
        return Field(expose(through_optics(light, chosen, optics), cells, chosen, camera), labels)


def random_streams(seed: int, count: int) -> list[np.random.Generator]:
    """Return independent generators, so that one step's settings do not move another's draws."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    return np.random.default_rng(seed).spawn(count)


def draw_cells(
    shape: tuple[int, int],
    settings: SimulationSettings,
    layout: np.random.Generator,
    stain: np.random.Generator,
) -> tuple[FloatArray, IntArray, FloatArray]:
    """Return the light, the labels and the centres of the cells that found room."""
    outlines = draw_outlines(_cell_count(shape, settings), settings, layout)
    with span(0, 0.25):
        centres = place_cells(outlines, shape, settings, layout)
    placed = ~np.isnan(centres[:, 0])
    with span(0.25, 0.7):
        light, labels = stain_cells(outlines[placed], centres[placed], shape, settings, stain)
    return light, labels, centres[placed]


def check_shape(shape: Any) -> tuple[int, int]:
    """Return a field's rows and columns, if they are whole, positive and within the limit."""
    if np.shape(shape) != (2,) or not all(isinstance(n, int | np.integer) and n > 0 for n in shape):
        raise InputError(f"shape must be a positive number of rows and of columns, not {shape!r}.")
    rows, columns = map(int, shape)
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"A field of {format_shape(shape)} is over the limit of {MAX_PIXELS:,} pixels."
        )
    return rows, columns


def _cell_count(shape: tuple[int, int], settings: SimulationSettings) -> int:
    cell_area = math.pi * settings.diameter**2 / 4 * math.exp(2 * settings.size_spread**2)
    to_cover_field = math.prod(shape) / cell_area
    if settings.count is None:
        return math.ceil(settings.coverage * to_cover_field)
    return min(settings.count, math.ceil(_MAX_COVERAGE * to_cover_field))
