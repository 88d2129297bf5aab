"""Markers stamped straight into a canvas's pixels, for plots that follow a brush.

Matplotlib draws each kind of marker once. Copying that picture to each point then costs about a
tenth of drawing the line.
"""

from functools import lru_cache

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.imaging.kernels import kernel

_LOOK = ("marker", "markersize", "color", "markerfacecolor", "markeredgewidth", "alpha")
#: A marker is all but opaque once it lies this many times on one spot.
_MOST_LAYERS = 2


def stamp_markers(line: Line2D, renderer: RendererAgg) -> None:
    """Draw the markers of a line on linear axes, over an opaque background."""
    look = tuple(getattr(line, f"get_{name}")() for name in _LOOK)
    across, up = (np.require(values, float, ["C", "W"]) for values in line.get_data())
    matrix = line.get_transform().get_matrix()
    _stamp(np.asarray(renderer.buffer_rgba()), _picture(look, renderer.dpi), across, up, matrix)


def compile_stamps() -> None:
    """Compile the kernel now; a window calls this from a worker so as not to freeze later."""
    nothing = np.empty(0)
    _stamp(np.empty((1, 1, 4), np.uint8), np.empty((0, 6), np.int64), nothing, nothing, np.eye(3))


@lru_cache(maxsize=128)
def _picture(look: tuple[object, ...], dpi: float) -> Array:
    """Return a marker's pixels as rows of (down, across, red, green, blue, alpha)."""
    reach = int(dpi / 4)
    line = Line2D([reach + 0.5], [reach + 0.5], linestyle="", figure=Figure(dpi=dpi))
    line.set(**dict(zip(_LOOK, look, strict=True)))
    renderer = RendererAgg(2 * reach + 1, 2 * reach + 1, dpi)
    line.draw(renderer)
    pixels = np.asarray(renderer.buffer_rgba())
    inked = pixels[..., 3] > 0
    return np.ascontiguousarray(np.hstack([np.argwhere(inked) - reach, pixels[inked]]), np.int64)


@kernel
def _stamp(
    canvas: Array, picture: Array, across: FloatArray, up: FloatArray, matrix: FloatArray
) -> None:
    height, width = canvas.shape[:2]
    layers = np.zeros((height, width), np.uint8)
    for point in range(len(across)):
        right = matrix[0, 0] * across[point] + matrix[0, 2]
        down = height - matrix[1, 1] * up[point] - matrix[1, 2]
        if not (0 <= right < width and 0 <= down < height):
            continue
        if layers[int(down), int(right)] == _MOST_LAYERS:
            continue
        layers[int(down), int(right)] += 1
        for ink in range(len(picture)):
            row, column = int(down) + picture[ink, 0], int(right) + picture[ink, 1]
            if 0 <= row < height and 0 <= column < width:
                for colour in range(3):
                    old = np.int64(canvas[row, column, colour])
                    change = (picture[ink, 2 + colour] - old) * picture[ink, 5]
                    canvas[row, column, colour] = old + change // 255
