"""The top of the dock: which layers are scored, and how."""

from collections.abc import Callable

from magicgui.widgets import ComboBox
from napari.layers import Labels

from cellgauge.widgets.common.completeness import PartialSwitch
from cellgauge.widgets.common.controls import button, form, with_button
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import labels_layers, update_reference
from cellgauge.widgets.common.pairing import clear_pair
from cellgauge.widgets.metrics.scored_parts import Scope, scopes


class Choices:
    """The mask, the reference, the scope of a stack, and whether the reference is partial."""

    def __init__(
        self, dock: Dock, on_change: Callable[[], object], on_open: Callable[[str], object]
    ) -> None:
        self._viewer, self._on_change = dock.viewer, on_change
        self._picked: dict[str, Labels | None] = {"mask": None, "reference": None}
        self.mask = dock.layer_choice("Mask", labels_layers, "The cells to judge.", nullable=True)
        self.reference = dock.layer_choice(
            "Reference", labels_layers, "The cells that you trust.", nullable=True
        )
        self.scope = ComboBox(label="Score", choices=self._scopes)
        self.partial = PartialSwitch()
        open_mask = button("Open…", "Load any tool's mask from a file.", lambda: on_open("mask"))
        open_reference = button(
            "Open…", "Load a reference from a file.", lambda: on_open("reference")
        )
        self.form = form(
            with_button(self.mask, open_mask),
            with_button(self.reference, open_reference),
            self.scope,
        )
        self.mask.changed.connect(lambda layer: self.use("mask", layer))
        self.reference.changed.connect(lambda layer: self.use("reference", layer))
        self.scope.changed.connect(lambda: on_change())
        self.partial.changed.connect(self._set_partial)

    def choose_clear_layers(self) -> None:
        """Fill in what the user has not picked, where it is clear; else keep what is in use."""
        present = labels_layers(self._viewer)
        picked = (layer if layer in present else None for layer in self._picked.values())
        pair = clear_pair(present, *picked)
        for choice, layer in zip((self.mask, self.reference), pair, strict=True):
            if layer is not None or choice.value in pair:
                with choice.changed.blocked():
                    choice.value = layer
        self._changed()

    def use(self, role: str, layer: Labels | None) -> None:
        """Take a layer as the mask or the reference, whatever its name suggests."""
        self._picked[role] = layer
        if layer is None:
            self._changed()
        else:
            self.choose_clear_layers()  # One choice may leave no doubt of the other.

    def next_step(self) -> tuple[str, str]:
        """Say what is lacking, and how to get it."""
        mask, reference = self.mask.value, self.reference.value
        segment = "Open… loads any tool's labels, or make them in Segment."
        draw = "Open… loads labels, ROIs or GeoJSON, or draw a few cells in Reference."
        if mask is not None and reference is not None:
            return "Scoring…", ""
        if len(labels_layers(self._viewer)) > 1 and mask is None:
            return "Choose the mask to judge and the reference that you trust.", ""
        if mask is not None:
            return "Now choose a reference: the cells that you trust.", draw
        if reference is not None:
            return "Now choose a mask to judge.", segment
        return (
            "See, cell by cell, how a segmentation fails.",
            f"It takes a mask to judge. {segment}\n\nIt also takes a reference. {draw}\n\n"
            "To try it out, use File > Open Sample > cellgauge.",
        )

    def _scopes(self, widget: object) -> list[tuple[str, Scope]]:
        mask, reference = self.mask.value, self.reference.value
        if mask is None or reference is None:
            return []
        return [(scope.value, scope) for scope in scopes(self._viewer, mask, reference)]

    def _changed(self) -> None:
        with self.scope.changed.blocked():
            self.scope.reset_choices()
        self.scope.visible = bool(self.scope.choices)
        self._on_change()

    def _set_partial(self, partial: bool) -> None:
        # The layer keeps the fact, so that the other docks and saved files agree.
        if self.reference.value is not None:
            update_reference(self.reference.value, complete=not partial)
