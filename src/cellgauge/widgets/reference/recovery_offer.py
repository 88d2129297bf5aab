"""The offer to restore edits that were never saved."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from magicgui.widgets import Container
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from qtpy.QtWidgets import QMessageBox

from cellgauge.editing.recovery import recovery_files, recovery_folder
from cellgauge.widgets.common.controls import Message, button, row
from cellgauge.widgets.common.layers import full_data, image_layers, labels_layers
from cellgauge.widgets.reference.edited_layer import SAVE_STATES


class RecoveryOffer(Container):
    """Names the newest unsaved edits to any open image, and hides while there are none."""

    def __init__(self, viewer: ViewerModel, restore: Callable[[Path, Layer], object]) -> None:
        self._viewer, self._restore = viewer, restore
        self._folders: WeakKeyDictionary[Layer, Path] = WeakKeyDictionary()
        self._lost: list[tuple[Path, Layer]] = []
        self.message = Message(bold=True)
        buttons = row(
            button("Restore", "Add them as a layer.", self.restore, main=True),
            button("Discard", "Delete them.", self.discard),
        )
        super().__init__(widgets=[self.message, buttons], labels=False)
        self.margins = (0, 0, 0, 8)

    def folder(self, layer: Layer) -> Path:
        """Return an image's recovery folder. Labels that have no image go by their shape."""
        if layer not in self._folders:
            data = full_data(layer)
            known_by = np.broadcast_to(0, data.shape) if isinstance(layer, Labels) else data
            self._folders[layer] = recovery_folder(known_by, layer.ndim - 2)
        return self._folders[layer]

    def forget(self, layer: Layer) -> None:
        """Work out a layer's folder anew, since it holds other pixels now."""
        self._folders.pop(layer, None)

    def refresh(self) -> None:
        """Look for recovery files that no open layer holds."""
        viewer = self._viewer
        held = {SAVE_STATES[layer].recovery_file for layer in viewer.layers if layer in SAVE_STATES}
        lost = {
            file: layer
            for layer in (*image_layers(viewer), *labels_layers(viewer))
            for file in recovery_files(self.folder(layer))
            if file not in held
        }
        self._lost = list(lost.items())
        self.visible = bool(lost)
        self.message.say(self._sentence() if lost else "")

    def restore(self) -> None:
        """Bring the edits on offer back."""
        self._restore(*self._lost[0])

    def discard(self) -> None:
        """Delete the edits on offer, once the user has confirmed it."""
        file, _ = self._lost[0]
        if self.confirm("Delete these unsaved edits for good?"):
            file.unlink(missing_ok=True)
        self.refresh()

    def confirm(self, question: str) -> bool:
        """Ask before something that cannot be undone."""
        answer = QMessageBox.question(self.native, "Reference", question)
        return answer == QMessageBox.StandardButton.Yes

    def _sentence(self) -> str:
        (file, layer), *others = self._lost
        when = datetime.fromtimestamp(file.stat().st_mtime)
        more = f" ({len(others)} more after these)" if others else ""
        return f"{layer.name} has unsaved edits from {when:%d %b %Y, %H:%M}{more}."
