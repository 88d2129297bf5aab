"""The switch that says whether a reference holds every cell."""

from magicgui.widgets import CheckBox
from napari.layers import Labels

from cellgauge.widgets.common.layers import stated_facts


class PartialSwitch(CheckBox):
    """Shows what a reference layer says of itself, which any dock can change."""

    def __init__(self, tooltip: str = "Undrawn cells then count against nothing.") -> None:
        super().__init__(text="Only some cells are drawn", tooltip=tooltip)

    def show_layer(self, layer: Labels | None, is_guessed: bool = False) -> None:
        """Follow a layer silently; ``is_guessed`` ticks the box whatever the layer says."""
        complete = True if layer is None else stated_facts(layer).get("complete", True)
        with self.changed.blocked():
            self.value = complete is not True or is_guessed
        # Unticking would forget the patches that were marked complete.
        self.enabled = layer is not None and complete in (True, False, ())
