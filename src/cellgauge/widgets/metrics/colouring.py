"""Colouring a mask's cells by a measurement."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_hex
from napari.layers import Labels
from napari.utils import DirectLabelColormap

from cellgauge.core.arrays import Array, BoolArray, IntArray

_COLOURS = colormaps["viridis"].resampled(32)
_GREY = np.array([0.45, 0.45, 0.45, 1.0])
#: A few outliers must not squeeze all other cells into one colour.
_QUANTILES = (0.02, 0.98)


class Colouring:
    """Colours one layer at a time, and gives it back its own colours afterwards."""

    def __init__(self) -> None:
        self._layer: Labels | None = None

    def show(
        self, layer: Labels, ids: IntArray, values: Array, kept: BoolArray
    ) -> tuple[float, float]:
        """Colour the kept cells by their values and the rest grey; return the scale's ends."""
        if layer is not self._layer:
            self.clear()
            self._layer, self._own = layer, layer.colormap
        known = values[np.isfinite(values)].astype(float)
        low, high = np.quantile(known, _QUANTILES).tolist() if len(known) else (0.0, 1.0)
        colours = _COLOURS(Normalize(low, high)(values.astype(float)))
        colours[~kept] = _GREY
        by_id = dict(zip(ids.tolist(), colours, strict=True))
        layer.colormap = DirectLabelColormap(color_dict={None: _GREY, 0: np.zeros(4), **by_id})
        return low, high

    def clear(self) -> None:
        """Restore the layer's own colours."""
        if self._layer is not None:
            self._layer.colormap, self._layer = self._own, None


def scale_gradient() -> str:
    """Return the colour scale as a gradient for a Qt style sheet."""
    stops = ", ".join(f"stop: {at:g} {to_hex(_COLOURS(at))}" for at in np.linspace(0, 1, 9))
    return f"qlineargradient(x1: 0, y1: 0, x2: 1, y2: 0, {stops})"
