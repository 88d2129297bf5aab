"""A cell's edge from one click inside it, judged from the image around the click alone."""

import math

import numpy as np
import skimage as ski
from scipy import ndimage as ndi

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.core.errors import InputError
from cellgauge.editing.click_network import SIDE, View, click_inputs, clicked_odds, read_view
from cellgauge.editing.edit import Edit, Point, add_cell, box_around, check_inside, enclosed
from cellgauge.methods.auto.method import outline_odds
from cellgauge.network.unet import DIAMETER

#: The mirror images that are averaged in each round. All rounds but the last only aim the next.
_MIRRORS = (1, 1, 4)
#: A view holds a long cell in this share of its side.
_FULLEST = 0.7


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
    along = ndi.gaussian_filter1d(edge, 1.5, axis=0, order=1, mode="wrap")
    outward = along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)
    region = enclosed(edge + max(slack, -0.35 * _diameter(edge)) * outward, labels.shape)
    if not region.mask.any():
        raise InputError("There is no edge around this point; try Trace.")
    return add_cell(labels, region, new_id)


def find_edge(image: Array, labels: Array, point: Point, diameter: float) -> FloatArray:
    """Return the edge of the cell under a click, as a closed line of (row, column) points.

    The first view is centred on the click, at the typical cell's scale. Each later one is centred
    on what the last one found, at its scale, so the result depends little on either.
    """
    check_inside(point, labels.shape)
    if labels[point]:
        raise InputError("A cell is already drawn here.")
    view = View.of(np.array(point), diameter)
    for mirrors in _MIRRORS:
        pixels = read_view(image, view)
        if np.ptp(pixels) == 0:
            raise InputError("The image is blank around this point.")
        odds = clicked_odds(click_inputs(pixels, labels, view, point), mirrors)
        odds -= outline_odds(view.step * DIAMETER)
        edge = view.to_image(_edge_near(odds, view.from_image(np.array(point))))
        length = float(np.ptp(edge, axis=0).max()) * DIAMETER / (_FULLEST * SIDE)
        view = View.of((edge.min(axis=0) + edge.max(axis=0)) / 2, max(_diameter(edge), length))
    return edge


def _edge_near(odds: FloatArray, click: FloatArray) -> FloatArray:
    """Return the outer edge of the likely pixels at a click; there always are some."""
    near = box_around(click, 3, odds.shape)
    likeliest = np.unravel_index(odds[near].argmax(), odds[near].shape)
    level = min(0.0, float(odds[near].max()) - 1)
    pieces, _ = ndi.label(odds > level)
    inside = ndi.binary_fill_holes(pieces == pieces[near][likeliest])
    heights = np.abs(odds - level) * np.where(inside, 1, -1)
    lines = ski.measure.find_contours(np.pad(heights, 1, constant_values=-1), 0, "low", "high")
    return max(lines, key=len)[:-1] - 1


def _diameter(edge: FloatArray) -> float:
    """Return the diameter of a disc with the area inside a closed line."""
    rows, columns = (edge - edge[0]).T
    return math.sqrt(2 * abs(rows @ np.roll(columns, 1) - columns @ np.roll(rows, 1)) / math.pi)
