"""The top of the dock: which layers are scored, and how."""

from collections.abc import Callable

from magicgui.widgets import CheckBox, ComboBox
from napari.layers import Labels

from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import REFERENCE_KEY, labels_layers, update_reference
from cellgauge.widgets.common.look import button, form, row
from cellgauge.widgets.metrics.pairing import clear_pair
from cellgauge.widgets.metrics.scene import Scope, scopes


class Choices:
    """The mask, the reference, the scope of a stack, and whether the reference is partial."""

    def __init__(
        self, dock: Dock, on_change: Callable[[], object], on_open: Callable[[], object]
    ) -> None:
        self._viewer, self._on_change = dock.viewer, on_change
        self._picked: list[Labels | None] = [None, None]
        self.mask = dock.layer_choice("Mask", labels_layers, "The cells to judge.", nullable=True)
        self.reference = dock.layer_choice(
            "Reference", labels_layers, "The cells that you trust.", nullable=True
        )
        self.scope = ComboBox(label="Score", choices=self._scopes)
        self.partial = CheckBox(
            text="Only some cells are drawn", tooltip="Undrawn cells then count against nothing."
        )
        open_file = button("Open…", "Load a reference from a file.", on_open)
        open_file.max_width = 60
        reference_row = row(self.reference, open_file)
        reference_row.label = "Reference"
        self.form = form(self.mask, reference_row, self.scope)
        reference_row.margins = (0, 0, 0, 0)  # The form indents a nested row.
        self.mask.changed.connect(lambda layer: self._on_pick(0, layer))
        self.reference.changed.connect(lambda layer: self._on_pick(1, layer))
        self.scope.changed.connect(lambda: on_change())
        self.partial.changed.connect(self._set_partial)

    def choose_clear_layers(self) -> None:
        """Fill in what the user has not picked, where it is clear; else keep what is in use."""
        present = labels_layers(self._viewer)
        picked = (layer if layer in present else None for layer in self._picked)
        pair = clear_pair(present, *picked)
        for choice, layer in zip((self.mask, self.reference), pair, strict=True):
            if layer is not None or choice.value in pair:
                with choice.changed.blocked():
                    choice.value = layer
        self._changed()

    def use_reference(self, layer: Labels) -> None:
        """Score against a layer that was just opened, whatever its name suggests."""
        self._picked[1] = layer
        self.choose_clear_layers()

    def show_completeness(self) -> None:
        """Make the switch say what the reference layer does, which other docks can change."""
        reference = self.reference.value
        facts = {} if reference is None else reference.metadata.get(REFERENCE_KEY, {})
        complete = facts.get("complete", True)
        with self.partial.changed.blocked():
            self.partial.value = complete is not True
        # Unticking would forget the patches that were marked complete.
        self.partial.enabled = reference is not None and complete in (True, False, ())

    def next_step(self) -> tuple[str, str]:
        """Say what is lacking, and how to get it."""
        mask, reference = self.mask.value, self.reference.value
        segment = "Make one in the Segment tab, or drop any tool's labels on the viewer."
        draw = "Open… loads one from a file, or draw a few cells in the Reference tab."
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

    def _on_pick(self, role: int, layer: Labels | None) -> None:
        self._picked[role] = layer
        self._changed()

    def _changed(self) -> None:
        with self.scope.changed.blocked():
            self.scope.reset_choices()
        self.scope.visible = bool(self.scope.choices)
        self._on_change()

    def _set_partial(self, partial: bool) -> None:
        # The layer keeps the fact, so that the other docks and saved files agree.
        if self.reference.value is not None:
            update_reference(self.reference.value, complete=not partial)
