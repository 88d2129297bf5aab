"""A network that says which pixels belong to the cell under a click.

It has the default's layers, with weights of its own that ``scripts/fit_outline.py`` makes. Where
the default reads a stack's neighbouring planes, this one reads the click and the drawn cells.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from cellgauge.core.arrays import Array, Box, FloatArray
from cellgauge.editing.edit import Point, box_around, corner
from cellgauge.editing.window import read_window
from cellgauge.network.features import Arena, Features
from cellgauge.network.inputs import Conditions, network_inputs
from cellgauge.network.model import Model
from cellgauge.network.unet import DIAMETER, FOREGROUND, run_network

WEIGHTS_FILE = Path(__file__).with_name("outline_weights.bin")
#: The side of a view, in its own pixels.
SIDE = 64
#: The first input channel that holds something other than the image.
CLICK_CHANNEL = 3
_MIDDLE = (SIDE - 1) / 2
#: Enlarging a speck further shows nothing more.
_FINEST_STEP = 0.25


class View(NamedTuple):
    """A square of the image, turned and scaled: its pixel p lies at ``centre + matrix @ p``.

    Its pixels are counted from its middle.
    """

    centre: FloatArray
    matrix: FloatArray

    @classmethod
    def of(cls, centre: Array, diameter: float, angle: float = 0.0) -> View:
        """Centre a view so that a cell of this diameter has the size that the network knows."""
        turn = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        return cls(
            np.asarray(centre, float), max(diameter / DIAMETER, _FINEST_STEP) * np.array(turn)
        )

    @property
    def step(self) -> float:
        """The width of the view's pixels, in the image's."""
        return float(np.sqrt(abs(np.linalg.det(self.matrix))))

    def box(self, shape: tuple[int, ...]) -> Box:
        """Return the box of the image that holds the view."""
        ends = self.to_image(np.array([(0, 0), (0, SIDE), (SIDE, 0), (SIDE, SIDE)]))
        return box_around(ends, 2 * self.step, shape)

    def to_image(self, points: Array) -> FloatArray:
        """Map (row, column) indices of the view into the image."""
        return self.centre + (points - _MIDDLE) @ self.matrix.T

    def from_image(self, points: Array) -> FloatArray:
        """Map (row, column) points of the image into the view."""
        return (points - self.centre) @ np.linalg.inv(self.matrix).T + _MIDDLE

    def sample(
        self, values: Array, origin: Array, step: float = 1, beyond: str = "nearest"
    ) -> FloatArray:
        """Interpolate values whose first pixel lies at ``origin``, with pixels ``step`` wide."""
        offset = (self.to_image(np.zeros(2)) - origin) / step
        return ndi.affine_transform(
            values, self.matrix / step, offset, (SIDE, SIDE), np.float32, order=1, mode=beyond
        )


def read_view(image: Array, view: View) -> FloatArray:
    """Return a view's pixels from a possibly lazy plane, on a scale of their own."""
    window = read_window(image, view.box(image.shape), max(int(view.step + 0.3), 1))
    return view.sample(window.pixels, window.origin, window.step)


def click_inputs(pixels: FloatArray, labels: Array, view: View, click: Point) -> FloatArray:
    """Return the network's input channels for a view's pixels."""
    inputs = network_inputs(pixels[None], Conditions.of(pixels)).values
    rows, columns = np.ogrid[:SIDE, :SIDE]
    row, column = view.from_image(np.array(click))
    distances = np.hypot(rows - row, columns - column)
    box, stride = view.box(labels.shape), max(int(view.step), 1)
    drawn = np.asarray(labels[tuple(slice(s.start, s.stop, stride) for s in box)]) != 0
    inputs[..., CLICK_CHANNEL] = 4 * np.exp(-distances / 2)
    inputs[..., CLICK_CHANNEL + 1] = 3 * np.exp(-distances / DIAMETER) - 1
    inputs[..., CLICK_CHANNEL + 2] = view.sample(drawn, corner(box), stride)
    places = view.to_image(np.stack(np.broadcast_arrays(rows, columns), axis=-1))
    inputs[..., CLICK_CHANNEL + 3] = ((places < -0.5) | (places + 0.5 > labels.shape)).any(axis=-1)
    return inputs


def clicked_odds(inputs: FloatArray, mirrors: int = 1) -> FloatArray:
    """Return the log odds that each pixel lies in the clicked cell, averaged over mirrorings."""
    total = np.zeros((SIDE, SIDE), np.float32)
    for down, across in ((1, 1), (-1, -1), (1, -1), (-1, 1))[:mirrors]:
        outputs = run_network(Features.of(inputs[::down, ::across], Arena()), _model().layers)
        blocks = outputs.values[..., FOREGROUND].reshape(SIDE // 2, SIDE // 2, 2, 2)
        total += blocks.swapaxes(1, 2).reshape(SIDE, SIDE)[::down, ::across]
    return total / mirrors


@cache
def _model() -> Model:
    return Model.from_bytes(WEIGHTS_FILE.read_bytes())
