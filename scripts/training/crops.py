"""Randomly turned, scaled and crowded crops of labelled images."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from cellgauge.imaging.kernels import kernel
from cellgauge.network.inputs import Conditions
from cellgauge.network.unet import DIAMETER


class Source(NamedTuple):
    """An image whose levels are 0 and 1, with its labels and each label's diameter and centre."""

    pixels: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray
    centres: np.ndarray
    diameter: float

    @classmethod
    def of(cls, image, reference):
        labels = np.searchsorted(np.union1d(reference, 0), reference).astype(np.int32)
        areas = np.maximum(np.bincount(labels.ravel()), 1)
        sizes = 2 * np.sqrt(areas / np.pi)
        diameter = float(np.median(sizes[1:])) if len(sizes) > 1 else DIAMETER
        cut = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        sizes[cut] = np.maximum(sizes[cut], diameter)
        moments = [np.bincount(labels.ravel(), axis.ravel()) for axis in np.indices(labels.shape)]
        pixels = image.astype(np.float32)
        dark, bright, _ = Conditions.of(pixels)
        pixels = (pixels - dark) / ((bright - dark) or 1)
        return cls(pixels, labels, sizes, (moments / areas).T, diameter)


class Crop(NamedTuple):
    """``known`` is 0 beyond the source, where the pixels are mirrored and nothing is scored."""

    pixels: np.ndarray
    labels: np.ndarray
    foreground: np.ndarray
    known: np.ndarray
    sizes: np.ndarray


def random_crop(source, side, zoom, rng):
    """Cut a square in which the typical nucleus is ``zoom`` times the network's diameter."""
    step = source.diameter / (DIAMETER * zoom)
    angle = rng.uniform(0, 2 * math.pi) if rng.random() < 0.6 else rng.integers(4) * math.pi / 2
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    stretch = math.exp(rng.normal(0, 0.1))
    matrix = step * np.diag([stretch, rng.choice([-1, 1]) / stretch]) @ turn
    shape = np.array(source.labels.shape)
    centre = rng.uniform(0, shape)
    if rng.random() < 0.7:
        centre = rng.choice(source.centres) + rng.normal(0, side * step / 5, 2)
    margin = np.minimum(side * step, shape) / 2
    centre = np.clip(centre, margin, shape - margin) + rng.uniform(-1, 0, 2)
    warped = _warp(source.pixels, source.labels, matrix, centre, side, min(int(step + 0.7), 3) or 1)
    return Crop(*warped, source.sizes / step)


def crowd(crop, other, rng):
    """Add those nuclei of another crop that touch or partly cover this one's."""
    areas = np.bincount(other.labels.ravel(), minlength=len(other.sizes))
    covered = np.bincount(other.labels[crop.labels > 0], minlength=len(areas))
    whole = areas > 0.6 * np.pi * (other.sizes / 2) ** 2
    chosen = whole & (covered <= rng.uniform(0.1, 0.35) * areas)
    chosen[0] = False
    added = chosen[other.labels]
    if not added.any():
        return crop
    opacity = np.minimum(2 * ndi.uniform_filter(added.astype(np.float32), 3), 1)
    light = opacity * np.maximum(other.pixels - np.median(crop.pixels[::4, ::4]) * 0.5, 0)
    dimmer = np.minimum(crop.pixels, light)
    pixels = np.maximum(crop.pixels, light) + rng.choice([0, 0.3, 0.8]) * dimmer * (crop.labels > 0)
    on_top = added & ((crop.labels == 0) | (light[added].mean() > crop.pixels.mean() * 2))
    return Crop(
        pixels.astype(np.float32),
        np.where(on_top, other.labels + len(crop.sizes), crop.labels),
        np.maximum(crop.foreground, other.foreground * (opacity > 0)),
        crop.known,
        np.concatenate([crop.sizes, other.sizes]),
    )


@kernel
def _mirror(position, size):
    position = abs(position) % (2 * size - 2)
    return min(position, 2 * size - 2 - position, size - 1.001)


@kernel
def _warp(pixels, labels, matrix, centre, side, samples):
    rows, columns = pixels.shape
    warped, foreground, known = np.zeros((3, side, side), np.float32)
    ids = np.zeros((side, side), np.int32)
    for row in range(side * samples):
        for column in range(side * samples):
            down, right = (row + 0.5) / samples - side / 2, (column + 0.5) / samples - side / 2
            r = centre[0] + matrix[0, 0] * down + matrix[0, 1] * right
            c = centre[1] + matrix[1, 0] * down + matrix[1, 1] * right
            at = row // samples, column // samples
            known[at] = -1 < r < rows and -1 < c < columns
            if not (0 <= r < rows - 1 and 0 <= c < columns - 1):
                r, c = _mirror(r, rows), _mirror(c, columns)
            top, left = int(r), int(c)
            for i in range(2):
                for j in range(2):
                    share = abs(1 - i - (r - top)) * abs(1 - j - (c - left)) / samples**2
                    warped[at] += share * pixels[top + i, left + j]
                    foreground[at] += share * (labels[top + i, left + j] > 0)
            if row % samples == column % samples == samples // 2:
                ids[at] = labels[int(r + 0.5), int(c + 0.5)]
    return warped, ids, foreground, known
