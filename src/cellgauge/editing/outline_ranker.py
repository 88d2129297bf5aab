"""Choosing among rings: measures of each one's edge, inside and shape, and their fitted weights.

``scripts/fit_outline.py`` makes the weights. They only rank rings that the image itself gave, and
share nothing with any segmentation method.
"""

from functools import cache
from pathlib import Path

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.editing.proposals import Surroundings, brightness, interior
from cellgauge.editing.rings import Ellipses, cross, fit_ellipses, lengths, normals, profiles

WEIGHTS_FILE = Path(__file__).with_name("outline_weights.npz")

Measures = dict[str, FloatArray]


def measure(surroundings: Surroundings, rings: FloatArray) -> FloatArray:
    """Return a row of measures per ring. None depends on the image's intensity scale."""
    ellipses = fit_ellipses(rings)
    measures = _image_measures(surroundings, rings, ellipses) | _shape_measures(
        surroundings, rings, ellipses
    )
    return np.column_stack(list(measures.values()))


def score_rings(measures: FloatArray, weights: Measures | None = None) -> FloatArray:
    """Score rows of measures with one hidden layer; the best ring scores highest."""
    weights = weights or _fitted_weights()
    standard = (measures - weights["mean"]) / weights["spread"]
    hidden = np.tanh(standard @ weights["hidden"] + weights["bias"])
    return standard @ weights["direct"] + hidden @ weights["output"]


@cache
def _fitted_weights() -> Measures:
    with np.load(WEIGHTS_FILE) as stored:
        return dict(stored)


def _image_measures(surroundings: Surroundings, rings: FloatArray, ellipses: Ellipses) -> Measures:
    inside = interior(surroundings, ellipses.centre, rings - ellipses.centre[:, None])
    contrast = np.maximum(brightness(inside) - surroundings.background, 1e-3)[:, None]
    inside = (inside - surroundings.background) / contrast
    across = normals(rings) * np.maximum(0.04 * ellipses.diameter, 1)[:, None, None]
    levels = profiles(surroundings.pixels, rings, across, np.array([-2.5, -1, 0, 1, 2.5, 6]))
    levels = np.nan_to_num(np.moveaxis(levels, 2, 0) - surroundings.background) / contrast
    within, inner, on, outer, beyond, afar = np.clip(levels, 0, 2)
    fall = np.maximum(inner - outer, 0)
    valley = np.maximum(np.minimum(within, beyond) - np.minimum(np.minimum(inner, on), outer), 0)
    evidence = _saturated(np.maximum(np.abs(inner - outer), 2 * valley), 0.06)
    in_contact = np.minimum(beyond, 1) ** 2
    seams = profiles(
        _seams(surroundings.pixels),
        ellipses.centre[:, None],
        rings - ellipses.centre[:, None],
        np.array([0.15, 0.3, 0.45, 0.6, 0.75, 1]),
    )
    seams = _saturated(np.nan_to_num(seams) / contrast[..., None], 0.03)
    clicked = (
        surroundings.pixels[tuple(np.clip(surroundings.click, 0, None).astype(int))]
        - surroundings.background
    )
    return {
        "edge": _saturated(fall, 0.1).mean(axis=1),
        "fall": np.minimum(fall, 1).mean(axis=1),
        "evidence": evidence.mean(axis=1),
        "weakest evidence": np.sort(evidence, axis=1)[:, :6].mean(axis=1),
        "valley": _saturated(valley, 0.05).mean(axis=1),
        "rise": np.clip(beyond - within, 0, 0.5).mean(axis=1),
        "level on the ring": on.mean(axis=1),
        "highest level on the ring": on.max(axis=1),
        "level beyond": np.minimum(beyond, 1).mean(axis=1),
        "level afar": np.minimum(afar, 1).mean(axis=1),
        "contact": in_contact.mean(axis=1),
        "contact on a seam": (in_contact * seams[..., -1]).sum(1) / (in_contact.sum(1) + 1),
        "step to a neighbour": (in_contact * np.abs(afar - 1)).sum(1) / (in_contact.sum(1) + 1),
        "seams inside": seams[..., :-1].mean(axis=(1, 2)),
        "deepest seams inside": np.sort(seams[..., :-1].max(axis=2))[:, -6:].mean(axis=1),
        "dark inside": np.clip(0.7 - inside, 0, 1).mean(axis=1),
        "darkest inside": np.clip(inside.min(axis=1), 0, 1),
        "uneven inside": np.minimum(np.abs(inside - 1), 1).mean(axis=1),
        "uneven rim": np.abs(within - 1).mean(axis=1),
        "contrast": np.log(contrast[:, 0] / contrast.max() + 0.02),
        "level at the click": np.clip(clicked / contrast[:, 0], 0, 2),
    }


def _shape_measures(surroundings: Surroundings, rings: FloatArray, ellipses: Ellipses) -> Measures:
    centres, diameters, stretch = ellipses
    to_unit_disc = np.linalg.inv(stretch) / (diameters / 2)[:, None, None]
    spokes = (rings - centres[:, None]) @ to_unit_disc
    radii = lengths(spokes) + 1e-9
    click = (surroundings.click - centres[:, None]) @ to_unit_disc
    facing = ((spokes * click).sum(axis=2) / radii).argmax(axis=1)
    click_radius = lengths(click[:, 0]) / radii[np.arange(len(rings)), facing]
    click_gap = lengths(rings - surroundings.click).min(axis=1) / surroundings.diameter
    outward = normals(rings)
    notches = np.maximum(cross(np.roll(outward, -3, axis=1), outward), 0)
    half_a_lap = np.roll(notches, rings.shape[1] // 2, axis=1)
    size = np.log(diameters / surroundings.diameter + 1e-3)
    apart = lengths(centres - centres[:, None]) / diameters + np.abs(size - size[:, None])
    return {
        "unlike an ellipse": np.sqrt(radii.std(axis=1)),
        "elongation": np.log(np.trace(stretch, axis1=1, axis2=2) - 1),
        "notches": notches.mean(axis=1),
        "deepest notch": notches.max(axis=1),
        "waist": np.sqrt(notches * half_a_lap).max(axis=1),
        "size": size,
        "too large": np.maximum(size, 0) ** 2,
        "too small": np.minimum(size, 0),
        "click off centre": np.minimum(click_radius, 1.3) ** 2,
        "click outside": np.clip(click_radius - 1, 0, 1),
        "click's distance outside": np.sqrt(np.minimum(click_gap, 0.3)) * (click_radius > 1),
        # The better a cell is resolved, the more it means that no seam shows at a waist.
        "resolution": np.full(len(rings), np.log(surroundings.diameter * surroundings.step)),
        "agreement": np.log(np.exp(-((apart / 0.1) ** 2)).sum(axis=1)),
    }


def _seams(pixels: FloatArray) -> FloatArray:
    """Return how much darker each pixel is than both sides of the best line through it."""
    padded, (height, width) = np.pad(pixels, 2, mode="edge"), pixels.shape
    depth = np.zeros_like(pixels)
    for row, column in ((0, 2), (2, 0), (0, 0), (0, 4)):
        one_side = padded[row : row + height, column : column + width]
        other = padded[4 - row : 4 - row + height, 4 - column : 4 - column + width]
        np.maximum(depth, np.minimum(one_side, other) - pixels, out=depth)
    return depth


def _saturated(values: FloatArray, half: float) -> FloatArray:
    return values / (values + half)
