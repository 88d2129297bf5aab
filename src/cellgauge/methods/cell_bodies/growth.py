"""Growing each nucleus through the stain of its cell."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.components import fill_own_holes
from cellgauge.imaging.outlines import move_outlines
from cellgauge.imaging.plane import Plane
from cellgauge.imaging.smoothing import gaussian
from cellgauge.methods.cell_bodies.propagation import propagate
from cellgauge.methods.cell_bodies.settings import CellSettings
from cellgauge.methods.cell_bodies.valleys import valley_cost
from cellgauge.network.grid import Grid
from cellgauge.network.model import Model
from cellgauge.network.prediction import predict

#: In nuclear diameters: the side of the opening that finds the background, the smoothing of the
#: signal, the width of the band around a nucleus that gives its cell's brightness, and the reach
#: of a cell that the stain does not show.
BACKGROUND_SIDE, _SIGMA, _BAND, _UNSTAINED_REACH = 8.0, 0.035, 0.2, 0.8
#: A cell's cut-off follows its own brightness to this power, and its neighbours' to the rest.
_OWN_SHARE, _NEIGHBOURS = 0.25, 25
#: No cut-off is lower than this many standard deviations of the smoothed noise, or than rounding.
_NOISE_DEVIATIONS, _ROUNDING = 2.0, 1e-4


def grow_cells(
    nuclei: IntArray,
    planes: Sequence[Plane],
    diameter: float,
    z_step: float,
    settings: CellSettings,
    model: Model | None = None,
) -> IntArray:
    """Grow each nucleus into one cell with the same id.

    Parameters
    ----------
    nuclei : (planes, rows, columns) array
        Small int32 ids.
    planes
        The cell stain, on each of those planes.
    diameter, z_step
        The typical nucleus's width and the distance between planes, in pixels.
    settings
        The cut-off and the reach.
    model
        Weights that have learnt this stain. They then say what is cell, in place of the cut-off.

    Returns
    -------
    (planes, rows, columns) array of int32

    Notes
    -----
    A cell may take the pixels whose stain, above the local background, exceeds a share of that
    beside its nucleus. Each goes to the nucleus with the cheapest path to it, as in [1]_. Here a
    path pays for crossing dark lines rather than for changes of intensity.

    References
    ----------
    .. [1] Jones, Carpenter & Golland, Voronoi-based segmentation of cells on image manifolds,
       CVBIA 2005.
    """
    if not nuclei.any():
        return nuclei
    signal = np.stack([_above_background(plane, diameter) for plane in planes])
    own, typical = _brightness(nuclei, signal, diameter)
    noise = planes[0].noise / max(2 * math.sqrt(math.pi) * _SIGMA * diameter, 1)
    lowest = max(_NOISE_DEVIATIONS * noise, _ROUNDING)
    levels = np.maximum(settings.cutoff * own**_OWN_SHARE * typical ** (1 - _OWN_SHARE), lowest)
    is_stained = own > levels
    brightness = float(np.median(typical[is_stained])) if is_stained.any() else 1.0
    cost = np.stack(
        [valley_cost(*pair, brightness, diameter) for pair in zip(signal, nuclei, strict=True)]
    )
    if model is not None:
        signal, levels = np.stack([_log_odds(plane, model) for plane in planes]), 0 * levels
    levels[~is_stained] = -np.inf
    reaches = np.where(is_stained, settings.reach, min(_UNSTAINED_REACH, settings.reach))
    checkpoint()
    cells = propagate(nuclei, cost, signal, levels, diameter * reaches, z_step)
    return np.stack([fill_own_holes(plane) for plane in cells])


def _above_background(plane: Plane, diameter: float) -> FloatArray:
    """Smooth a plane, and subtract its opening by a square wide enough to hold a gap."""
    checkpoint()
    factor = max(1, round(diameter / 4))
    side = round(BACKGROUND_SIDE * diameter / factor) | 1
    opened = scipy.ndimage.grey_opening(shrink(plane.pixels, factor), side)
    background = enlarge(gaussian(opened, side / 7), factor, plane.pixels.shape)
    return gaussian(plane.pixels, _SIGMA * diameter) - background


def _brightness(
    nuclei: IntArray, signal: FloatArray, diameter: float
) -> tuple[FloatArray, FloatArray]:
    """Return, by id, the signal just outside each nucleus, and its median over nearby nuclei."""
    step = max(1, round(diameter / 10))
    coarse = nuclei[:, ::step, ::step]
    grown = np.stack([move_outlines(plane, max(_BAND * diameter / step, 1)) for plane in coarse])
    band = np.nonzero(grown != coarse)
    ids, count = grown[band], int(nuclei.max()) + 1
    areas = np.bincount(ids, minlength=count)
    own, *centre = (
        np.bincount(ids, values, count) / np.maximum(areas, 1)
        for values in (signal[:, ::step, ::step][band].clip(0), *band[1:])
    )
    typical = np.zeros(count)
    if len(seen := np.flatnonzero(areas)):
        places, ranks = np.transpose(centre)[seen], range(1, min(_NEIGHBOURS, len(seen)) + 1)
        nearest = scipy.spatial.KDTree(places).query(places, ranks)[1]
        typical[seen] = np.median(own[seen][nearest], axis=1)
    return own, typical


def _log_odds(plane: Plane, model: Model) -> FloatArray:
    return Grid.over(plane).enlarge(plane.derive(predict, model).foreground, plane.pixels.shape)
