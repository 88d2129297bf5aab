"""A Labels layer under edit: its ids, its cells' origins and where it is saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Labels

from cellgauge.core.errors import InputError
from cellgauge.core.reference import Origin, Reference
from cellgauge.editing.edit import Edit
from cellgauge.editing.recovery import fingerprint
from cellgauge.io.label_images import label_binary
from cellgauge.widgets.common.edits import write_patch
from cellgauge.widgets.common.layers import RECIPE_KEY, SAVE_KEY, reference_of, update_reference
from cellgauge.widgets.reference.undo import UndoHistory


@dataclass
class SaveState:
    """A layer's files and spent ids, kept for as long as it lives, though docks come and go.

    Attributes
    ----------
    saved
        The fingerprint of the state that needs no recovery.
    top_id
        The highest id that the layer has ever held. Since none is used twice, a table of origins
        by id stays right through undo and redo.
    file, file_time
        Where Save writes without asking, as long as nobody else has written there since.
    recovery_file, recovered
        The recovery file, and the fingerprint of what it holds.
    """

    saved: object = None
    top_id: int = 0
    file: Path | None = None
    file_time: int = 0
    recovery_file: Path | None = None
    recovered: object = None


SAVE_STATES: WeakKeyDictionary[Labels, SaveState] = WeakKeyDictionary()


class EditedLayer:
    """Makes edits to one layer, each a single undo step with ids that were never used."""

    def __init__(self, layer: Labels) -> None:
        self.layer = layer
        if layer not in SAVE_STATES:
            SAVE_STATES[layer] = SaveState(
                fingerprint(self.reference) if self.is_in_memory else None
            )
        self.state = SAVE_STATES[layer]
        self._knows_top = self._is_writing = self._is_ready = False
        self._brush_id = 0
        self._history = UndoHistory(layer)
        self.undoably, self.one_undo_step = self._history.run, self._history.one_step
        for emitter in self._emitters():
            emitter.connect(self._notice_other_edit)
        layer.mouse_drag_callbacks.insert(0, self._avoid_spent_id)

    def release(self) -> None:
        """Stop following the layer."""
        self._history.release()
        for emitter in self._emitters():
            emitter.disconnect(self._notice_other_edit)
        self.layer.mouse_drag_callbacks.remove(self._avoid_spent_id)

    @property
    def reference(self) -> Reference:
        """The live array with its facts."""
        return reference_of(self.layer)

    @property
    def is_in_memory(self) -> bool:
        """Whether the pixels are a plain array, rather than lazy or a pyramid."""
        return isinstance(self.layer.data, np.ndarray)

    @property
    def is_a_mask(self) -> bool:
        """Whether this is a result that is corrected in place, so that most cells are unchecked."""
        return RECIPE_KEY in self.layer.metadata or SAVE_KEY in self.layer.metadata

    def make_editable(self) -> str:
        """Load lazy labels and number a binary mask's cells; return a sentence on the latter."""
        if self.layer.multiscale:
            raise InputError("A multiscale layer cannot be edited; start from a copy of it.")
        if not self.is_in_memory or not self.layer.data.flags.writeable:
            reference = self.reference
            if isinstance(self.layer.data, Reference):
                update_reference(self.layer)  # The facts move from the data to the layer.
            self.layer.data = np.array(reference.data)
            if self.state.saved is None:
                self.state.saved = fingerprint(self.reference)
        self.layer.visible = True
        was_ready, self._is_ready = self._is_ready, True
        self.new_id()  # Ids that are deleted before any is added are spent too.
        if was_ready or (numbered := number_binary(self.reference)) is None:
            return ""
        write_patch(self.layer, tuple(slice(0, size) for size in numbered.shape), numbered)
        return f"The mask was binary, so its {numbered.max()} cells now have an id each."

    def new_id(self) -> int:
        """Return an id above all that the layer has held; it is spent once an edit uses it."""
        if not self._knows_top:
            reference = self.reference
            self.state.top_id = max(self.state.top_id, int(reference.max()), *reference.origins)
            self._knows_top = True
        return self.state.top_id + 1

    def origin(self, cell_id: int) -> Origin:
        """Return how a cell was made."""
        return self.reference.origins.get(cell_id, Origin())

    def apply(self, edit: Edit, origin: Origin) -> None:
        """Write an edit whose box has a side for each axis; the new cells in it get this origin."""
        added = range(self.new_id(), int(edit.patch.max()) + 1)
        if added:
            self.state.top_id = added[-1]
            reference = self.reference
            # A mask that is corrected in place gains no facts, which would pass it for a reference.
            if origin != Origin() or reference.binary:
                origins = {**reference.origins, **dict.fromkeys(added, origin)}
                update_reference(self.layer, origins=origins, binary=False)
        self._is_writing = True
        try:
            write_patch(self.layer, *edit)
        finally:
            self._is_writing = False
        if added:
            self.layer.selected_label = added[-1]  # So the brush touches up the latest cell.

    def select_new_id(self) -> None:
        """Give napari's brush an id of its own."""
        cell_id = self._brush_id = self.state.top_id = self.new_id()
        if cell_id > np.iinfo(self.layer.data.dtype).max:
            self.layer.data = self.layer.data.astype(np.int32 if cell_id < 2**31 else np.int64)
        self.layer.selected_label = cell_id

    def _emitters(self) -> list[Any]:
        return [self.layer.events.paint, self.layer.events.set_data]

    def _notice_other_edit(self, event: Any) -> None:
        if not self._is_writing:
            self._knows_top = False
            if event.type == "paint":  # The stroke may be undone before the next count.
                self.state.top_id = max(self.state.top_id, int(self.layer.selected_label))

    def _avoid_spent_id(self, layer: Labels, event: object) -> None:
        """Keep a stroke from reviving a deleted id, whose origin it would inherit."""
        is_drawing = layer.mode in ("paint", "polygon", "fill") and self.is_in_memory
        cell_id = layer.selected_label
        was_used = 0 < cell_id <= self.state.top_id and cell_id != self._brush_id
        if is_drawing and was_used and cell_id not in layer.data:
            self.select_new_id()


def number_binary(labels: Reference) -> np.ndarray | None:
    """Give an id each to the cells of a mask with one value; ``None`` for any other labels."""
    top = labels.max()
    if labels.origins or np.count_nonzero(labels.data) != np.count_nonzero(labels.data == top):
        return None
    numbered = label_binary(labels.data > 0, labels.axes)
    return numbered if numbered.max() > 1 else None
