"""Closed lines that could be the edge of the clicked cell.

Each is the best ring across a fan of rays. The fan then moves to the ring's centre and takes its
stretch, so the result depends little on where in the cell the click fell.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.editing.rings import best_rings, directions, fit_ellipses, normals, profiles
from cellgauge.imaging.kernels import kernel

_RAYS = directions(48)
#: In diameters. Even ratios make a ring's stiffness the same at any size.
_RADII = np.geomspace(0.05, 1.35, 45)
_ROUNDS = 3
#: In the window's pixels.
_LOOSER = 0.5

#: Fans as (count, distance from the click, reach, stiffness, wariness of dark and rising rays).
_FAN_KINDS = (
    (1, 0.0, 0.1, 0.12, 1.0),  # A speck.
    (1, 0.0, 0.2, 0.12, 1.0),
    (4, 0.07, 0.15, 0.24, 1.0),
    (3, 0.12, 0.25, 0.1, 2.0),
    (1, 0.0, 1.3, 0.12, 1.0),  # A cell by itself.
    (3, 0.22, 1.3, 0.12, 1.0),
    (4, 0.45, 1.3, 0.12, 1.0),
    (4, 0.17, 0.33, 0.3, 1.0),  # A round cell in a clump.
    (6, 0.3, 0.5, 0.36, 1.0),
    (5, 0.3, 0.6, 0.05, 3.0),  # A cell behind a faint seam.
    (3, 0.2, 1.3, 0.012, 0.3),  # A lobed or mottled cell.
    (3, 0.35, 1.3, 0.025, 0.1),
)
_OFFSETS = np.vstack([directions(count) * distance for count, distance, *_ in _FAN_KINDS])
_REACH, _STIFFNESS, _WARINESS = np.repeat(
    [kind[2:] for kind in _FAN_KINDS], [kind[0] for kind in _FAN_KINDS], axis=0
).T.copy()

# Brightness below is relative: 0 is the background and 1 the inside of the ring.
#: Spots brighter than this, such as chromocentres, have no edges of their own.
_BRIGHTEST = 1.15
#: A ray that falls below this has left the cell.
_DARK = 0.6
#: A fall of this much between two samples is half as good an edge as any.
_HALF_EDGE = 0.07
#: A ring settles on the steepest fall below this, which lies near half the cell's brightness.
_SHOULDER = 0.58
_SETTLING_STEPS = np.linspace(-1, 1, 17)


class Surroundings(NamedTuple):
    """The smoothed window around a click, with all lengths in its pixels."""

    pixels: FloatArray
    click: FloatArray
    diameter: float
    background: float
    #: The image's pixels per pixel of the window.
    step: int


def propose(surroundings: Surroundings) -> FloatArray:
    """Return rings around the click, of many sizes and degrees of roundness."""
    pixels, click, diameter, background, _ = surroundings
    centres: FloatArray = click + _OFFSETS * diameter
    strides = np.tile(_RAYS * diameter, (len(centres), 1, 1))
    cores = strides * np.minimum(_REACH / 3, 0.1)[:, None, None]
    inside = brightness(interior(surroundings, centres, cores))
    last_samples = np.digitize(_REACH, _RADII)
    found = []
    for done in range(_ROUNDS):
        values = profiles(pixels, centres[:, None], strides, _RADII)
        values -= background
        values /= np.maximum(inside - background, 1e-3)[:, None, None]
        gains = _edge_gains(values, last_samples, _WARINESS)
        # The first fan is off centre, so even a round cell's radii vary.
        chosen = best_rings(gains, _STIFFNESS if done else _STIFFNESS / 3, 4)
        radii = ndi.gaussian_filter1d((_RADII[chosen] + _RADII[chosen + 1]) / 2, 0.6, mode="wrap")
        rings = centres[:, None] + strides * radii[..., None]
        centres, _, stretch = fit_ellipses(rings)
        strides = _RAYS @ stretch * diameter
        inside = brightness(interior(surroundings, centres, rings - centres[:, None]))
        found.append(rings)
    earlier, last = np.split(settle(pixels, np.concatenate(found[-2:])), 2)
    # A speck or a cell that fades towards its rim ends beyond its steepest fall.
    return np.concatenate([earlier + _LOOSER * normals(earlier), last])


def interior(surroundings: Surroundings, centres: FloatArray, spokes: FloatArray) -> FloatArray:
    """Sample the inside of each ring, given as spokes from its centre."""
    values = profiles(
        surroundings.pixels, centres[:, None], spokes, np.array([0.25, 0.5, 0.65, 0.8])
    )
    return np.nan_to_num(values, nan=surroundings.background).reshape(len(centres), -1)


def brightness(samples: FloatArray) -> FloatArray:
    """Return the median of each row."""
    return np.sort(samples, axis=1)[:, samples.shape[1] // 2]


def settle(pixels: FloatArray, rings: FloatArray, least_band: float = 2.0) -> FloatArray:
    """Move each point along its normal onto the cell's edge, to a fraction of a pixel."""
    count = rings.shape[1]
    diameters = fit_ellipses(rings).diameter[:, None, None]
    rings = ndi.gaussian_filter1d(rings, count / 64, axis=1, mode="wrap")
    outward = normals(rings)
    across = outward * np.maximum(0.13 * diameters, least_band)
    values = np.nan_to_num(profiles(pixels, rings, across, _SETTLING_STEPS))
    outside = np.sort(values[..., -1], axis=1)[:, count // 4, None, None]
    nearby = ndi.gaussian_filter1d(values[..., :6].max(axis=2), count / 24, mode="wrap")
    inside = 0.75 * brightness(values[..., 0])[:, None, None] + 0.25 * nearby[..., None]
    levels = np.clip((values - outside) / np.maximum(inside - outside, 1e-3), 0, _SHOULDER)
    offsets = (_SETTLING_STEPS[:-1] + _SETTLING_STEPS[1:]) / 2
    gains = -4.4 * np.diff(levels) - 0.25 * offsets**2
    chosen = best_rings(gains, np.full(len(rings), 0.01), 2)
    return rings + across * ndi.gaussian_filter1d(offsets[chosen], 0.7, mode="wrap")[..., None]


@kernel
def _edge_gains(values: FloatArray, last_samples: IntArray, wariness: FloatArray) -> FloatArray:
    """Score each step of each ray as the cell's edge.

    An edge is the steepest fall nearby, or the rise into a brighter neighbour. It counts for less
    once the ray has been in the dark, or has climbed out of a valley.
    """
    fans, rays, count = values.shape
    gains = np.empty((fans, rays, count - 1))
    falls = np.empty(count - 1)
    for fan in range(fans):
        for ray in range(rays):
            line = values[fan, ray]
            for step in range(count - 1):
                fall = min(line[step], _BRIGHTEST) - min(line[step + 1], _BRIGHTEST)
                falls[step] = fall if fall > 0 else 0.0
            lowest, darkness, climb = _BRIGHTEST, 0.0, 0.0
            for step in range(count - 1):
                change = line[step + 1] - line[step]
                if np.isnan(change):  # The image's border is a fair edge.
                    edge = 0.3
                    darkness += 0.3
                else:
                    level = min(line[step], _BRIGHTEST)
                    lowest = min(lowest, level)
                    climb = max(climb, 0.9 * (level - lowest))
                    darkness += 0.4 * max(_DARK - level, 0.0)
                    steepest, rise = 0.0, max(change, 0.0)
                    for near in range(max(step - 3, 0), min(step + 4, count - 1)):
                        steepest = max(steepest, falls[near])
                    edge = falls[step] / (steepest + _HALF_EDGE)
                    edge += 0.3 * rise / (rise + 2 * _HALF_EDGE)
                overreach = 0.1 * max(step - last_samples[fan], 0)
                gains[fan, ray, step] = edge - wariness[fan] * (darkness + climb) - overreach
    return gains
