"""Estimating the typical cell's diameter from the scale at which an image is most blob-like.

No threshold is involved, so touching cells and uneven light do not mislead it. The measure is
the determinant of the Hessian, as in Lindeberg's scale selection.
"""

import math

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.imaging.kernels import vector_kernel
from cellgauge.imaging.masks import mask_level
from cellgauge.imaging.resampling import resample
from cellgauge.imaging.smoothing import gaussian

#: Used where an image shows no object to measure.
FALLBACK_DIAMETER = 30.0
_SPECK_DIAMETER = 3.0

#: The search runs on about this many pixels a side.
_SIDE = 256
#: Each level of the pyramid is this much coarser than the last, and smoothed by this sigma.
_RATIO, _SIGMA = math.sqrt(2), 1.2
#: A disc responds most at the level where it is this many pixels across.
_DISC_WIDTH = 4.0
#: A blob's vote grows with this power of its width: by count, specks would win; by area, clumps.
_SIZE_POWER = 1.5
#: White noise hardly ever curves the smoothed image by this many of its standard deviations.
_NOISE_CURVATURE = 0.4


def estimate_diameter(pixels: FloatArray, noise: float) -> float:
    """Return the typical cell's diameter in pixels.

    Parameters
    ----------
    pixels
        A 2D float32 array.
    noise
        The standard deviation of its background's noise.
    """
    step = max(1.0, math.sqrt(pixels.size) / _SIDE)
    diameter = _strongest_scale(pixels, noise, step)
    while step > 1 and (diameter or 0) < 1.6 * _DISC_WIDTH * step:
        # The cells may be too small for the shrunken image, so a part is searched more finely.
        step = max(1.0, step / 4)
        side = int(_SIDE * step)
        top, left = busiest_corner(pixels, side)
        pixels = pixels[top : top + side, left : left + side].copy()
        diameter = _strongest_scale(pixels, noise, step)
    # A mask's objects are real, even where they are too small for the search to measure.
    if (diameter or 0) <= _DISC_WIDTH and np.ptp(pixels) and mask_level(pixels):
        return _SPECK_DIAMETER
    return diameter or FALLBACK_DIAMETER


def busiest_corner(pixels: FloatArray, side: float) -> tuple[int, int]:
    """Return the top left corner of the square window that holds most structure."""
    if max(pixels.shape) <= side:
        return 0, 0
    stride = max(int(side / 48), int(math.sqrt(pixels.size) / _SIDE), 1)
    sparse = pixels[::stride, ::stride]
    busy = np.square(sparse - sparse.mean())
    busy = np.minimum(busy, 10 * busy.mean())
    length = math.ceil(side / stride)
    top = _best_start(busy.sum(axis=1), length)
    return top * stride, _best_start(busy[top : top + length].sum(axis=0), length) * stride


def _best_start(profile: FloatArray, length: int) -> int:
    return int(np.convolve(profile, np.ones(min(length, len(profile))), "valid").argmax())


def _strongest_scale(pixels: FloatArray, noise: float, step: float) -> float | None:
    """Return the best diameter among those that a pyramid starting at this step can see."""
    level = _shrunk(pixels, step)
    level = np.maximum(level - np.quantile(level[::4, ::4], 0.05, method="lower"), 0)
    # The logarithm keeps a few brilliant objects from outvoting many dim ones.
    offset = float(level.mean()) + 3 * noise / step + 1e-6
    level = np.log1p(level / np.float32(offset))
    votes: list[float] = []
    while min(level.shape) >= 4:
        width = step * _RATIO ** len(votes)
        floor = _NOISE_CURVATURE * noise / offset / width
        votes.append(_blobness(gaussian(level, _SIGMA), floor) * width**_SIZE_POWER)
        level = _shrunk(level, _RATIO)
    if not any(votes):
        return None
    best = int(np.argmax(votes))
    shift = 0.0
    if 0 < best < len(votes) - 1:
        finer, peak, coarser = np.log(np.maximum(votes[best - 1 : best + 2], 1e-3 * votes[best]))
        shift = (finer - coarser) / (finer - 2 * peak + coarser) / 2
    return float(_DISC_WIDTH * step * _RATIO ** (best + shift))


def _shrunk(pixels: FloatArray, step: float) -> FloatArray:
    """Resample on a centred grid, so that a flipped image gives the same answer."""
    shape = tuple(max(round(size / step), 1) for size in pixels.shape)
    corner = tuple((old - new * step) / 2 for old, new in zip(pixels.shape, shape, strict=True))
    return resample(pixels, shape, step, corner)


def blob_strength(pixels: FloatArray) -> FloatArray:
    """Return how much each pixel looks like the centre of a blob about four pixels across."""
    level = np.maximum(pixels - np.quantile(pixels[::4, ::4], 0.05, method="lower"), 0)
    level = np.log1p(level / np.float32(level.mean() + 1e-6))
    return _bulge(gaussian(level, _SIGMA))


def _blobness(smooth: FloatArray, floor: float) -> float:
    excess = np.maximum(_bulge(smooth) - np.float32(floor), 0).ravel()
    return float((excess * excess) @ excess)


@vector_kernel
def _bulge(smooth: FloatArray) -> FloatArray:
    """Return the geometric mean of the curvatures where the image bulges both ways, else 0."""
    bulge, zero = np.zeros_like(smooth), np.float32(0)
    for row in range(1, len(smooth) - 1):
        above, here, below = smooth[row - 1], smooth[row], smooth[row + 1]
        line = bulge[row, 1:]
        for left in range(len(here) - 2):
            twice = here[left + 1] + here[left + 1]
            down = twice - above[left + 1] - below[left + 1]
            across = twice - here[left] - here[left + 2]
            twist = (above[left] + below[left + 2] - above[left + 2] - below[left]) / np.float32(4)
            line[left] = np.sqrt(max(max(down, zero) * max(across, zero) - twist * twist, zero))
    return bulge
