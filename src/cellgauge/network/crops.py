"""Randomly turned and scaled crops of labelled images."""

import math
from typing import NamedTuple, Self

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.kernels import kernel
from cellgauge.network.inputs import planes_read
from cellgauge.network.unet import DIAMETER


class LabelledImage(NamedTuple):
    """A plane or a stack to learn from. Tables have a row per id, and row 0 is the background's.

    Attributes
    ----------
    pixels, labels, known
        (planes, rows, columns). ``known`` is how much each pixel's label counts, from 0 to 1.
    diameters
        The equivalent diameter of each cell's widest section.
    centres
        Each cell's plane, row and column.
    z_ranges
        Each cell's first plane and one past its last.
    diameter, z_step
        The typical cell's diameter, and the distance between planes, in pixels.
    """

    pixels: FloatArray
    labels: IntArray
    known: FloatArray
    diameters: FloatArray
    centres: FloatArray
    z_ranges: FloatArray
    diameter: float
    z_step: float

    @classmethod
    def of(
        cls,
        pixels: FloatArray,
        reference: IntArray,
        known: FloatArray | None = None,
        z_step: float = 1.0,
    ) -> Self:
        """Measure the cells of a YX or ZYX reference."""
        shape = (-1, *reference.shape[-2:])
        ids = np.union1d(reference, reference.dtype.type(0))
        labels = np.searchsorted(ids, reference).astype(np.int32).reshape(shape)
        areas = np.max([np.bincount(plane.ravel(), minlength=len(ids)) for plane in labels], axis=0)
        diameters = 2 * np.sqrt(np.maximum(areas, 1) / np.pi)
        diameters[0] = diameter = float(np.median(diameters[1:])) if len(ids) > 1 else DIAMETER
        cut = np.union1d(labels[:, [0, -1]], labels[..., [0, -1]])
        diameters[cut] = np.maximum(diameters[cut], diameter)
        boxes = [
            tuple(slice(0, size) for size in labels.shape),
            *scipy.ndimage.find_objects(labels),
        ]
        ends = np.array([[(side.start, side.stop) for side in box] for box in boxes], float)
        known = np.ones(labels.shape, np.float32) if known is None else known
        pixels, known = (
            np.ascontiguousarray(a, np.float32).reshape(shape) for a in (pixels, known)
        )
        return cls(
            pixels, labels, known, diameters, ends.mean(axis=2), ends[:, 0], diameter, z_step
        )


class Crop(NamedTuple):
    """A square of one plane, at the network's scale.

    Attributes
    ----------
    planes
        The plane's pixels, followed in a stack by those of its neighbours.
    foreground
        The share of each pixel that lies in a cell.
    known
        As in :class:`LabelledImage`; 0 beyond the image, where the pixels are mirrored.
    diameters, heights
        By id: the cell's diameter, and how far through it the plane lies (NaN outside stacks).
    """

    planes: FloatArray
    labels: IntArray
    foreground: FloatArray
    known: FloatArray
    diameters: FloatArray
    heights: FloatArray


def random_crop(
    image: LabelledImage, centre: FloatArray, side: int, step: float, rng: np.random.Generator
) -> Crop:
    """Cut a square near a (plane, row, column), with pixels ``step`` of the image's wide."""
    angle = rng.uniform(0, 2 * math.pi) if rng.random() < 0.6 else rng.integers(4) * math.pi / 2
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    stretch = math.exp(rng.normal(0, 0.08))
    matrix = step * np.diag([stretch, rng.choice([-1, 1]) / stretch]) @ turn
    depth, *shape = image.labels.shape
    margin = np.minimum(side * step, shape) / 2
    middle = np.clip(centre[1:], margin, shape - margin) + rng.uniform(-1, 0, 2)
    z = int(np.clip(centre[0], 0, depth - 1))
    heights = np.full(len(image.diameters), np.nan)
    read = np.array([z])
    if depth > 1:
        per_diameter = image.diameter / image.z_step * math.exp(rng.normal(0, 0.25))
        read = planes_read(z, depth, per_diameter)
        heights = np.clip((z + 0.5 - image.z_ranges[:, 0]) / np.diff(image.z_ranges)[:, 0], 0, 1)
        if rng.random() < 0.5:
            read[1:], heights = read[:0:-1].copy(), 1 - heights
    samples = min(max(int(step + 0.7), 1), 3)
    place = matrix, middle, side, samples
    warped = _warp(image.pixels, read, image.labels[z], image.known[z], *place)
    return Crop(*warped, image.diameters / step, heights)


@kernel
def _mirror(position: float, size: int) -> float:
    position = abs(position) % max(2 * size - 2, 1)
    return max(min(position, 2 * size - 2 - position, size - 1.001), 0.0)


@kernel
def _warp(
    stack: FloatArray,
    planes: IntArray,
    labels: IntArray,
    known: FloatArray,
    matrix: FloatArray,
    centre: FloatArray,
    side: int,
    samples: int,
) -> tuple[FloatArray, IntArray, FloatArray, FloatArray]:
    """Average ``samples``² bilinear samples for each pixel of the crop."""
    rows, columns = labels.shape
    warped = np.zeros((len(planes), side, side), np.float32)
    foreground, counted = np.zeros((2, side, side), np.float32)
    ids = np.zeros((side, side), np.int32)
    share = 1 / samples**2
    for row in range(side):
        for sample in range(samples**2):
            down = row + (sample // samples + 0.5) / samples - side / 2
            offset = (sample % samples + 0.5) / samples - side / 2
            is_central = sample == samples // 2 * (samples + 1)
            for column in range(side):
                r = centre[0] + matrix[0, 0] * down + matrix[0, 1] * (column + offset)
                c = centre[1] + matrix[1, 0] * down + matrix[1, 1] * (column + offset)
                is_inside = -1 < r < rows and -1 < c < columns
                if not (0 <= r < rows - 1 and 0 <= c < columns - 1):
                    r, c = _mirror(r, rows), _mirror(c, columns)
                top, left = int(r), int(c)
                bottom, right = min(top + 1, rows - 1), min(left + 1, columns - 1)
                u, v = r - top, c - left
                foreground[row, column] += share * _bilinear(
                    labels[top, left] > 0,
                    labels[top, right] > 0,
                    labels[bottom, left] > 0,
                    labels[bottom, right] > 0,
                    u,
                    v,
                )
                for index in range(len(planes)):
                    z = planes[index]
                    warped[index, row, column] += share * _bilinear(
                        stack[z, top, left],
                        stack[z, top, right],
                        stack[z, bottom, left],
                        stack[z, bottom, right],
                        u,
                        v,
                    )
                if is_central:
                    ids[row, column] = labels[int(r + 0.5), int(c + 0.5)]
                    counted[row, column] = is_inside * known[int(r + 0.5), int(c + 0.5)]
    return warped, ids, foreground, counted


@kernel
def _bilinear(a: float, b: float, c: float, d: float, down: float, right: float) -> float:
    return (a * (1 - right) + b * right) * (1 - down) + (c * (1 - right) + d * right) * down
