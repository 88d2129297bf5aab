"""The Reference dock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from magicgui.widgets import Container
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QAbstractButton, QApplication

from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.editing.recovery import new_recovery_file
from cellgauge.io.labels import read_labels
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.look import Message, button, form, row
from cellgauge.widgets.metrics.pairing import clear_pair
from cellgauge.widgets.reference import storage
from cellgauge.widgets.reference.autosave import Autosave
from cellgauge.widgets.reference.desk import Desk
from cellgauge.widgets.reference.draft import Draft
from cellgauge.widgets.reference.guides import Guides
from cellgauge.widgets.reference.offer import Offer
from cellgauge.widgets.reference.patches import Patches
from cellgauge.widgets.reference.pointer import bind
from cellgauge.widgets.reference.scale import Scale
from cellgauge.widgets.reference.toolbox import Toolbox
from cellgauge.widgets.reference.tools import MarkBox

_OPEN_FILES = "Labels and outlines (*.tif *.tiff *.png *.zip *.roi *.geojson *.json)"
_SAVE_FILES = "TIFF (*.tif);;QuPath (*.geojson);;ImageJ RoiSet (*.zip);;PNG (*.png)"
#: The patches are scored again after a pause this long.
_PAUSE_MS = 300


class ReferenceDock(Dock):
    """Draws and corrects a reference, and keeps its unsaved edits safe.

    Attributes
    ----------
    image, reference, mask
        The choices of layer: under the cells, being edited, and to copy from and to score.
    """

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.guides = Guides(self.viewer)
        self.scale = Scale(self.viewer)
        self.patches = Patches(self.desk, self.guides)
        self.toolbox = Toolbox(
            self.desk,
            self.guides,
            self._acting,
            lambda: not self.scale.runner.busy,
            self.runner.message.say,
        )
        self.autosave = Autosave(self.runner.message.complain)
        self.offer = Offer(self.viewer, self._restore)
        self._draft: Draft | None = None
        self._image: Layer | None = None
        self._keys, self._watched = ExitStack(), ExitStack()
        self._pause = QTimer(self.native, singleShot=True, interval=_PAUSE_MS)
        self._build()
        self._connect()
        self.layers_changed()

    def desk(self) -> Desk:
        """Return what the tools work with now."""
        if self._draft is None:
            raise InputError("Start a reference first, or choose a Labels layer to correct.")
        return Desk(
            self.viewer,
            self._draft,
            self._image,
            self.mask.value,
            self.scale.rgb_channel,
            lambda: self.scale.measured().diameter,
        )

    def start_empty(self) -> None:
        """Add a partial reference on the image, with Outline in hand."""
        self._add(storage.empty_reference(self.viewer, self._image), self._image, "reference")
        self.toolbox.keys["O"]()

    def start_from_mask(self) -> None:
        """Add a copy of the mask, to be corrected."""
        mask = self.mask.value
        self.runner.submit(
            partial(storage.copied_reference, layers.reference_of(mask), mask.name),
            lambda reference: self._add(reference, mask, "reference"),
            "Copying…",
        )

    def open(self, path: Path | None = None) -> None:
        """Add the reference in a file."""
        if path := path or self.ask_open("Open a reference", _OPEN_FILES):
            self._read(path, self._image or self.mask.value or self.reference.value)

    def save(self, ask: bool = False) -> None:
        """Save to the reference's own file; any other name goes through a dialog that asks."""
        draft = self.desk().draft
        record, reference, images = draft.record, draft.reference, layers.image_layers(self.viewer)
        name = storage.suggested_name(self._image, record)
        path = None if ask else storage.own_file(record)
        if path := path or self.ask_save("Save the reference", name, _SAVE_FILES):
            # Not in the runner, where any later request would cancel it.
            with self._acting():
                record.saved = storage.save(reference, path, images)
                storage.remember_file(record, path)
                self.autosave.flush()
                self.runner.message.say(f"Saved {path.name}.")

    def layers_changed(self) -> None:
        """Choose the layers where the choice is clear, and let go of removed ones."""
        mask, reference = clear_pair(
            layers.labels_layers(self.viewer), self.mask.value, self.reference.value
        )
        with self.mask.changed.blocked(), self.reference.changed.blocked():
            self.mask.value, self.reference.value = mask, reference
        if gone := [d for d in self.autosave.drafts if d.layer not in self.viewer.layers]:
            self.autosave.flush().exception()  # Waits, so that the edits can be offered back.
            self.autosave.drafts = [d for d in self.autosave.drafts if d not in gone]
        self._follow_choices()
        for draft in gone:
            draft.release()

    def shut_down(self) -> None:
        """Write the recovery files, and give the mouse and the keys back."""
        super().shut_down()
        self._pause.stop()
        self.toolbox.put_down()
        self._keys.close()
        self.autosave.close()
        self.scale.runner.abandon()
        self.patches.runner.abandon()
        for draft in self.autosave.drafts:
            draft.release()
        self._watched.close()
        self.guides.remove()

    def _build(self) -> None:
        self.image = self.layer_choice("Image", layers.image_layers, "The image to draw on.")
        self.reference = self.layer_choice(
            "Reference", layers.labels_layers, "The layer that the tools edit.", nullable=True
        )
        self.mask = self.layer_choice(
            "Mask", layers.labels_layers, "The mask to take cells from and to score.", nullable=True
        )
        self.starts = [
            button("New", "Draw some cells on an empty layer.", self.start_empty, main=True),
            button("Copy mask", "Correct a copy of the mask.", self.start_from_mask),
            button("Open…", "Read labels, ImageJ ROIs or QuPath GeoJSON.", self.open),
        ]
        self._main_style = self.starts[0].native.styleSheet()
        toolbox = self.toolbox
        toolbox.add_action("Next patch", "R", "Go to a random box of a few cells.", self._next)
        toolbox.add_action("Complete", "K", "Every cell in the box is drawn.", self._complete)
        toolbox.add_tool(MarkBox(self.patches.mark, self.patches.unmark))
        buttons = list(toolbox.buttons.values())
        self.save_button = button("Save", "Save the reference.", self.save, main=True)
        self._editing = [
            Message("Draw and correct", bold=True),
            *(row(*buttons[start:stop]) for start, stop in ((0, 3), (3, 6), (6, 8))),
            toolbox.hint,
            Message("Sample the image fairly", bold=True),
            row(*buttons[8:]),
            self.patches.hint,
            self.patches.partial,
            self.patches.runner,
            row(self.save_button, button("Save as…", "Save to another file.", self._save_as)),
        ]
        self.guide = Message()
        choices = (self.image, self.scale.channel, self.scale.diameter, self.mask, self.reference)
        self.editing = Container(widgets=self._editing, labels=False)
        self.editing.margins = (0, 0, 0, 0)
        self.lay_out(
            self.offer,
            form(*choices),
            row(*self.starts),
            self.guide,
            self.editing,
            self.scale.runner,
        )
        # A clicked button or menu would take the tools' keys: O would pick the layer "otsu".
        for native in [*self.native.findChildren(QAbstractButton), *(c.native for c in choices)]:
            if native is not self.scale.diameter.native:
                native.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _connect(self) -> None:
        for choice in (self.image, self.reference, self.mask):
            choice.changed.connect(self._follow_choices)
        self.patches.partial.changed.connect(self._mark_whole)
        self._pause.timeout.connect(self._update_patches)
        self.follow(self.viewer.dims.events.point, self._follow_slider)
        self.follow(self.viewer.dims.events.ndisplay, self._follow_view)
        self.follow(self.viewer.scene.camera.events.zoom, self.guides.fit_to_zoom)
        for key, action in self.toolbox.keys.items():
            bind(self._keys, self.viewer, key, _ignoring_viewer(action))
        self.follow(QApplication.instance().aboutToQuit, self.autosave.flush)

    def _follow_choices(self) -> None:
        if self.closed:
            return
        layer = self.reference.value
        if self.image.value is not self._image:
            self._image = self.image.value
            self.scale.show_layer(self._image)
        if layer is not (self._draft and self._draft.layer):
            self.toolbox.put_down()
            self.patches.current = None
            self._draft = None if layer is None else self._draft_of(layer)
        self._watched.close()
        for scored in {layer, self.mask.value} - {None}:
            for emitter in (scored.events.paint, scored.events.set_data, scored.events.metadata):
                emitter.connect(self._score_soon)
                self._watched.callback(emitter.disconnect, self._score_soon)
        self._refresh()
        self._score_soon()

    def _draft_of(self, layer: Labels) -> Draft:
        """Return a layer's draft, which is kept safe from now on."""
        draft = next((draft for draft in self.autosave.drafts if draft.layer is layer), None)
        if draft is None:
            self.autosave.drafts.append(draft := Draft(layer))
        if draft.record.recovery_file is None:
            draft.record.recovery_file = new_recovery_file(self.offer.folder(self._image or layer))
        return draft

    def _refresh(self) -> None:
        has_image, has_mask = self._image is not None, self.mask.value is not None
        new, copy, _ = self.starts
        new.enabled, copy.enabled = has_image, has_mask
        new.native.setStyleSheet("" if self._draft else self._main_style)
        self.editing.enabled = self._draft is not None
        self.scale.channel.visible = len(self.scale.channel.choices) > 1
        if self._draft:
            self.guide.say("")
        else:
            self.toolbox.hint.say("")
            self.guide.say(
                "Press New to draw some cells, or start from a mask or a file. "
                "To correct any Labels layer in place, choose it under Reference."
                if has_image or has_mask
                else "Open an image: drop it on napari, or try File > Open Sample > cellgauge."
            )
        self.offer.refresh()

    def _add(self, reference: Reference, under: Layer | None, name: str) -> Draft:
        if under is None:
            facts = {layers.REFERENCE_KEY: layers.reference_facts(reference)}
            layer = self.viewer.add_labels(reference.data, name=name, metadata=facts)
        else:
            layer = layers.add_labels_on(self.viewer, under, reference, name)
        layer.opacity, layer.brush_size = 0.4, 3
        self.reference.value = layer
        if self.mask.value is not None:
            self.mask.value.visible = False  # Its cells would pass for drawn ones.
        return self.desk().draft

    def _restore(self, path: Path, under: Layer) -> None:
        if under in self.image.choices:
            self.image.value = under
        self._read(path, under, is_recovery=True)

    def _read(self, path: Path, under: Layer | None, is_recovery: bool = False) -> None:
        shape = None if under is None else layers.full_data(under).shape[: under.ndim]

        def show(reference: Reference) -> None:
            record = self._add(reference, under, "recovered" if is_recovery else path.stem).record
            if is_recovery:
                record.saved, record.recovery_file = None, path
            elif path.suffix.lower() in (".tif", ".tiff", ".png") and not reference.notes:
                # Other programs' outline files hold names and classes that saving would drop.
                storage.remember_file(record, path)
            self.runner.message.say(" ".join(reference.notes))
            self._refresh()

        self.runner.submit(lambda: read_labels(path, shape), show, "Reading…")

    @contextmanager
    def _acting(self) -> Iterator[None]:
        self.runner.message.say("")
        with self.reporting():
            yield

    def _next(self) -> None:
        self.patches.go_to_next(self.scale.measured().patch_side())
        if self.toolbox.tool is None or isinstance(self.toolbox.tool, MarkBox):
            self.toolbox.keys["O"]()

    def _complete(self) -> None:
        self.patches.complete_current()
        self._next()

    def _mark_whole(self, is_partial: bool) -> None:
        with self._acting():
            self.patches.mark_whole(not is_partial)

    def _save_as(self) -> None:
        self.save(ask=True)

    def _follow_slider(self, event: object) -> None:
        self.scale.follow_slider()
        self._score_soon()

    def _follow_view(self, event: object) -> None:
        self.toolbox.put_down()
        self._score_soon()

    def _score_soon(self, event: object = None) -> None:
        self._pause.start()

    def _update_patches(self) -> None:
        if self._draft is None:
            self.guides.remove()
            self.patches.runner.message.say("")
            return
        with suppress(InputError):  # In a 3D view there is no plane to show.
            self.patches.show()
            self.patches.score()


def _ignoring_viewer(action: Callable[[], object]) -> Callable[[ViewerModel], object]:
    return lambda viewer: action()
