"""The buttons that start, open and save a reference, and the care of its unsaved edits."""

from functools import partial
from pathlib import Path

from napari.layers import Labels, Layer

from cellgauge.core.reference import Reference
from cellgauge.editing.recovery import new_recovery_file
from cellgauge.io.labels import read_labels
from cellgauge.study.experiment import result_mask
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.reference import storage
from cellgauge.widgets.reference.autosave import Autosave
from cellgauge.widgets.reference.choices import ReferenceChoices
from cellgauge.widgets.reference.edited_layer import EditedLayer
from cellgauge.widgets.reference.recovery_offer import RecoveryOffer

_SAVE_FILES = "TIFF (*.tif);;QuPath (*.geojson);;ImageJ RoiSet (*.zip);;PNG (*.png)"
_BRUSH_SIZE = 3


class ReferenceFiles:
    """Adds reference layers, follows the edits to each, and writes them."""

    def __init__(self, dock: Dock, choices: ReferenceChoices) -> None:
        self._dock, self._viewer, self._runner = dock, dock.viewer, dock.runner
        self._choices = choices
        self.autosave = Autosave(dock.runner.message.complain)
        self.offer = RecoveryOffer(dock.viewer, self._restore)

    def start_empty(self) -> None:
        """Add a partial reference on the image."""
        image = self._choices.image.value
        self._add(storage.empty_reference(self._viewer, image), image, "reference")

    def start_from_mask(self) -> None:
        """Add a copy of the mask, to be corrected."""
        mask = self._choices.mask.value
        file = storage.label_image_behind(mask)

        def show(reference: Reference) -> None:
            state = self._add(reference, mask, "reference").state
            state.file = file if file and result_mask(file) else None

        copy = partial(storage.copied_reference, layers.reference_of(mask), mask.name)
        self._runner.submit(copy, show, "Copying…")

    def open(self, path: Path | None = None) -> None:
        """Add the reference in a file."""
        choices = self._choices
        if path := path or self._dock.ask_labels("Open a reference"):
            self._read(path, choices.image.value or choices.mask.value or choices.reference.value)

    def save(self, ask: bool = False) -> None:
        """Save to the reference's own file; any other name goes through a dialog that asks."""
        edited = self.edited(self._choices.reference.value)
        if not ask and (save_in_place := edited.layer.metadata.get(layers.SAVE_KEY)):
            with self._dock.reporting():
                save_in_place()
                self._runner.message.say("Saved.")
            return
        state, images = edited.state, layers.image_layers(self._viewer)
        name = storage.suggested_name(self._choices.image.value, state)
        path = None if ask else storage.own_file(state)
        if path := path or self._dock.ask_save("Save the reference", name, _SAVE_FILES):
            # Not in the runner, where any later request would cancel it.
            with self._dock.reporting():
                state.saved = storage.save(edited.reference, path, images)
                storage.remember_file(state, path)
                self.autosave.flush()
                self._runner.message.say(f"Saved {path.name}.")

    def edited(self, layer: Labels) -> EditedLayer:
        """Return the editor of a layer, whose unsaved edits can be recovered from now on."""
        edited = next((edited for edited in self.autosave.layers if edited.layer is layer), None)
        if edited is None:
            self.autosave.layers.append(edited := EditedLayer(layer))
        if edited.state.file is None:
            edited.state.file = storage.label_image_behind(layer)
        if edited.state.recovery_file is None and layers.SAVE_KEY not in layer.metadata:
            folder = self.offer.folder(self._choices.image.value or layer)
            edited.state.recovery_file = new_recovery_file(folder)
        return edited

    def forget_removed(self) -> None:
        """Let go of layers that the user removed, once their edits can be offered back."""
        if gone := [d for d in self.autosave.layers if d.layer not in self._viewer.layers]:
            self.autosave.flush().exception()
            self.autosave.layers = [d for d in self.autosave.layers if d not in gone]
        for edited in gone:
            edited.release()

    def close(self) -> None:
        """Write the recovery files, and let go of every layer."""
        self.autosave.close()
        for edited in self.autosave.layers:
            edited.release()

    def _add(self, reference: Reference, under: Layer | None, name: str) -> EditedLayer:
        layer = layers.add_labels_on(self._viewer, under, reference, name)
        layer.brush_size = _BRUSH_SIZE
        self._choices.reference.value = layer
        if (mask := self._choices.mask.value) not in (None, layer):
            mask.visible = False  # Its cells would pass for drawn ones.
        return self.edited(layer)

    def _restore(self, path: Path, under: Layer) -> None:
        if under in self._choices.image.choices:
            self._choices.image.value = under
        self._read(path, under, is_recovery=True)

    def _read(self, path: Path, under: Layer | None, is_recovery: bool = False) -> None:
        shape = under and layers.plain_shape(under)

        def show(reference: Reference) -> None:
            state = self._add(reference, under, "recovered" if is_recovery else path.stem).state
            if is_recovery:
                state.saved, state.recovery_file = None, path
            elif path.suffix.lower() in storage.LABEL_IMAGES and not reference.notes:
                # Other programs' outline files hold names and classes that saving would drop.
                storage.remember_file(state, path)
            self._runner.message.say(" ".join(reference.notes))
            self.offer.refresh()

        self._runner.submit(lambda: read_labels(path, shape), show, "Reading…")
