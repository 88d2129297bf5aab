"""A cell's edge from one click inside it, judged from the image around the click alone."""

import numpy as np

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.core.errors import InputError
from cellgauge.editing.edit import Edit, Point, add_cell, box_around, check_inside, enclosed
from cellgauge.editing.outline_ranker import measure, score_rings
from cellgauge.editing.proposals import Surroundings, propose, settle
from cellgauge.editing.rings import fit_ellipses, normals, resample
from cellgauge.editing.window import ImageWindow, read_window
from cellgauge.imaging.smoothing import gaussian

#: Pixels across a cell, at the least, while searching for its edge and while placing it.
_SEARCH_PIXELS, _FINE_PIXELS = 24, 64
_POINTS = 96
#: People outline a well-resolved cell about this many diameters beyond its steepest edge.
_MARGIN = 0.01
#: A cell well under the typical size comes out too loose, so it is sought again at its own size,
#: unless it is a speck of under this many pixels.
_RETRY_SHARE, _SMALLEST_RETRY = 0.8, 20


def outline(image: Array, labels: Array, point: Point, diameter: float, new_id: int) -> Edit:
    """Return the edit that adds the cell under a click.

    Parameters
    ----------
    image, labels
        Planes of one shape, which may be lazy; only the part near the click is read.
    point
        The (row, column) of any pixel of the cell.
    diameter
        The typical cell's diameter in pixels, roughly.
    new_id
        The id to give the cell, which never enters those already drawn.
    """
    return add_outlined(labels, find_edge(image, labels, point, diameter), new_id)


def add_outlined(labels: Array, edge: FloatArray, new_id: int, slack: float = 0.0) -> Edit:
    """Return the edit that fills an edge, moved outwards by ``slack`` pixels."""
    radius = fit_ellipses(edge[None]).diameter[0] / 2
    region = enclosed(edge + max(slack, -0.7 * radius) * normals(edge), labels.shape)
    if not region.mask.any():
        raise InputError("There is no edge around this point; try Trace.")
    return add_cell(labels, region, new_id)


def find_edge(image: Array, labels: Array, point: Point, diameter: float) -> FloatArray:
    """Return the edge of the cell under a click, as a closed line of (row, column) points."""
    check_inside(point, labels.shape)
    if labels[point]:
        raise InputError("A cell is already drawn here.")
    ring = _best_ring(image, labels, point, diameter)
    found = fit_ellipses(ring[None]).diameter[0]
    if _SMALLEST_RETRY < found < _RETRY_SHARE * diameter:
        ring = _best_ring(image, labels, point, found)
    return _sharpen(image, labels, ring)


def _best_ring(image: Array, labels: Array, point: Point, diameter: float) -> FloatArray:
    window, surroundings = read_surroundings(image, labels, point, diameter)
    if np.ptp(surroundings.pixels) == 0:
        raise InputError("The image is blank around this point.")
    rings = propose(surroundings)
    return window.to_image(rings[score_rings(measure(surroundings, rings)).argmax()])


def read_surroundings(
    image: Array, labels: Array, point: Point, diameter: float
) -> tuple[ImageWindow, Surroundings]:
    """Read the surroundings of a click, in which the cells already drawn are background."""
    box = box_around(point, 2 * diameter, image.shape)
    window = read_window(image, box, max(1, int(diameter / _SEARCH_PIXELS)), labels)
    diameter /= window.step
    pixels = gaussian(window.pixels, max(0.025 * diameter, 0.6))
    click = np.minimum(window.to_window(np.array(point)), np.subtract(pixels.shape, 1))
    background = np.percentile(pixels[box_around(click, diameter, pixels.shape)], 10)
    return window, Surroundings(pixels, click, diameter, float(background), window.step)


def _sharpen(image: Array, labels: Array, ring: FloatArray) -> FloatArray:
    """Settle a ring that was found on coarse pixels onto finer ones."""
    diameter = fit_ellipses(ring[None]).diameter[0]
    ring = resample(ring, _POINTS)
    if diameter < 2 * _SEARCH_PIXELS:
        return ring
    box = box_around(ring, 0.2 * diameter, image.shape)
    window = read_window(image, box, max(1, int(diameter / _FINE_PIXELS)), labels)
    pixels = gaussian(window.pixels, 0.018 * diameter / window.step)
    ring = window.to_image(settle(pixels, window.to_window(ring)[None])[0])
    return ring + _MARGIN * diameter * normals(ring)
