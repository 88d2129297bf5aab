"""The box for the distance between a stack's planes."""

import math

from magicgui.widgets import LineEdit
from napari.layers import Layer

from cellgauge.core.errors import InputError
from cellgauge.widgets.common.layers import SPACING_KEY, image_of


class ZStepBox(LineEdit):
    """Shows the z step that a layer states or a run estimated, and takes the user's own."""

    def __init__(self) -> None:
        super().__init__(label="Z step", tooltip="The distance from one plane to the next.")
        self._layer: Layer | None = None

    def show_layer(self, layer: Layer | None) -> None:
        """Show this stack's step; with ``None``, hide."""
        self._layer, self.visible = layer, layer is not None
        if layer is not None:
            typed, spacing = layer.metadata.get(SPACING_KEY), image_of(layer).spacing or ()
            self.value = f"{typed[0]:g}" if typed else ""
            is_stated = len(spacing) == 3 and not typed
            self._hint(f"{spacing[0]:.4g}" if is_stated else "unknown; give it in")

    def show_estimate(self, anisotropy: float) -> None:
        """Show the step that a run worked out, given in pixel widths."""
        if self._layer is not None:
            self._hint(f"estimated: {anisotropy * self._pixel_size(self._layer)[-1]:.2g}")

    def store(self) -> None:
        """Keep the typed step on the layer, where every dock finds it."""
        if (layer := self._layer) is None:
            return
        layer.metadata.pop(SPACING_KEY, None)
        if text := self.value.strip():
            try:
                step = float(text.replace(",", ".").removesuffix(image_of(layer).unit or "px"))
            except ValueError:
                step = math.nan
            if not 0 < step < math.inf:
                raise InputError(f"The z step must be a number above 0, not {text!r}.")
            layer.metadata[SPACING_KEY] = (step, *self._pixel_size(layer))

    def _hint(self, text: str) -> None:
        image = image_of(self._layer)
        unit = image.unit or ("px" if self._pixel_size(self._layer)[-1] == 1 else "layer units")
        self.native.setPlaceholderText(f"{text} {unit}")
        self.tooltip = f"The distance from one plane to the next, in {unit}."

    @staticmethod
    def _pixel_size(layer: Layer) -> tuple[float, ...]:
        return (image_of(layer).spacing or (1.0, 1.0))[-2:]
