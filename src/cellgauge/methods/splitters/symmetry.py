"""The fast radial symmetry transform (Loy & Zelinsky, IEEE TPAMI 25:959, 2003) of an outline."""

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.imaging.smoothing import gaussian

#: The radii that are tried, in cell diameters.
_RADII = (0.3, 0.4, 0.5, 0.6)
#: Votes fall on a grid with this many cells to a diameter, so their cost is the same at any scale.
_GRID = 20
_VOTE_LIMIT = 9.9
_STRICTNESS = 2


def symmetry_centre(contour: IntArray, diameter: float) -> FloatArray:
    """Return the (row, column) that most of a contour's inward normals point at.

    A mask has gradients of one size, on its contour alone, so the magnitude image M equals the
    orientation image O.
    """
    step = max(diameter / _GRID, 1.0)
    points = (contour[:-1] - contour.min(0)) / step
    reach = round(2 * step)
    tangents = np.roll(points, -reach, 0) - np.roll(points, reach, 0)
    inward = tangents[:, ::-1] * (1, -1) / np.hypot(*tangents.T).clip(1e-6)[:, None]
    height, width = points.max(0).astype(int) + 2
    symmetry = np.zeros((height, width))
    for radius in np.multiply(_RADII, diameter / step):
        rows, columns = np.rint(points + radius * inward).astype(int).T
        within = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        votes = np.bincount((rows * width + columns)[within], minlength=symmetry.size) / step
        votes = votes.reshape(symmetry.shape) / _VOTE_LIMIT
        symmetry += radius * gaussian(votes * votes.clip(max=1) ** _STRICTNESS, radius / 4)
    return contour.min(0) + step * np.array(divmod(symmetry.argmax(), width))


def centroid(contour: IntArray, swept: FloatArray) -> FloatArray:
    """Return the (row, column) of the centre of the area within a contour."""
    return np.diff(swept) @ (contour[:-1] + contour[1:]) / (3 * swept[-1])
