"""The Reference dock."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from magicgui.widgets import Container
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QApplication, QMessageBox, QPushButton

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
from cellgauge.widgets.reference.patches import Patches
from cellgauge.widgets.reference.pointer import bind
from cellgauge.widgets.reference.scale import Scale
from cellgauge.widgets.reference.toolbox import Toolbox
from cellgauge.widgets.reference.tools import MarkBox

_OPEN_FILES = "Labels and outlines (*.tif *.tiff *.png *.zip *.roi *.geojson *.json)"
_SAVE_FILES = "TIFF (*.tif);;QuPath (*.geojson);;ImageJ RoiSet (*.zip);;PNG (*.png)"
_PATCH_HINT = "Draw every cell that reaches into the blue box, then press Complete (K)."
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
        self._draft: Draft | None = None
        self._image: Layer | None = None
        self._folder: Path | None = None
        self._keys = ExitStack()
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
        source = layers.reference_of(mask)

        def show(reference: Reference) -> None:
            self._add(reference, mask, "reference")
            self.mask.value, mask.visible = mask, False

        self.runner.submit(lambda: storage.copied_reference(source, mask.name), show, "Copying…")

    def open(self, path: Path | None = None) -> None:
        """Add the reference in a file."""
        if path := path or self.ask_open("Open a reference", _OPEN_FILES):
            self._read(path, is_recovery=False)

    def restore(self) -> None:
        """Bring back the newest unsaved edits to this image."""
        for file in storage.lost_edits(self.viewer, self._folder)[:1]:
            self._read(file, is_recovery=True)

    def discard(self) -> None:
        """Delete the unsaved edits on offer, once the user has confirmed it."""
        for file in storage.lost_edits(self.viewer, self._folder)[:1]:
            if self.confirm("Delete these unsaved edits for good?"):
                file.unlink(missing_ok=True)
        self._refresh()

    def confirm(self, question: str) -> bool:
        """Ask before something that cannot be undone."""
        return (
            QMessageBox.question(self.native, "Reference", question)
            == QMessageBox.StandardButton.Yes
        )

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
        self._edit(None)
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
        self.offer = Message(bold=True)
        self._offer_buttons = row(
            button("Restore", "Add them as a layer.", self.restore, main=True),
            button("Discard", "Delete them.", self.discard),
        )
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
            self.patches.whole,
            self.patches.runner,
            row(self.save_button, button("Save as…", "Save to another file.", self._save_as)),
        ]
        self.guide = Message()
        choices = (self.image, self.scale.channel, self.scale.diameter, self.mask, self.reference)
        self.editing = Container(widgets=self._editing, labels=False)
        self.editing.margins = (0, 0, 0, 0)
        self.lay_out(
            self.offer,
            self._offer_buttons,
            form(*choices),
            row(*self.starts),
            self.guide,
            self.editing,
            self.scale.runner,
        )
        # A focused button would take Space and Enter from the canvas.
        for native in self.native.findChildren(QPushButton):
            native.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _connect(self) -> None:
        for choice in (self.image, self.reference, self.mask):
            choice.changed.connect(self._follow_choices)
        self.patches.whole.changed.connect(self._mark_whole)
        self._pause.timeout.connect(self._update_patches)
        self.follow(self.viewer.dims.events.point, self._follow_slider)
        self.follow(self.viewer.dims.events.ndisplay, self._follow_view)
        self.follow(self.viewer.scene.camera.events.zoom, self.guides.fit_to_zoom)
        for key, action in self.toolbox.keys.items():
            bind(self._keys, self.viewer, key, lambda viewer, action=action: action())
        QApplication.instance().aboutToQuit.connect(self.autosave.flush)

    def _follow_choices(self) -> None:
        if self.closed:
            return
        layer = self.reference.value
        is_new_image = self.image.value is not self._image
        if is_new_image:
            self._image = self.image.value
            self.scale.show_layer(self._image)
        if is_new_image or self._image is None:
            self._folder = storage.folder_for(self._image, layer or self.mask.value)
        if layer is not (self._draft and self._draft.layer):
            self.toolbox.put_down()
            self._edit(layer)
        self._refresh()
        self._pause.start()

    def _edit(self, layer: Labels | None) -> None:
        if self._draft:
            self._draft.layer.events.disconnect(self._score_soon)
        self._draft = next((d for d in self.autosave.drafts if d.layer is layer), None)
        self.patches.current = None
        if layer is None:
            return
        if self._draft is None:
            self.autosave.drafts.append(draft := Draft(layer))
            self._draft = draft
        record = self._draft.record
        if record.recovery_file is None and self._folder is not None:
            record.recovery_file = new_recovery_file(self._folder)
        for name in ("paint", "set_data", "metadata"):
            getattr(layer.events, name).connect(self._score_soon)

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
        lost = storage.lost_edits(self.viewer, self._folder)
        self._offer_buttons.visible = bool(lost)
        self.offer.say(_offer_sentence(lost))

    def _add(self, reference: Reference, under: Layer | None, name: str) -> Draft:
        if under is None:
            facts = {layers.REFERENCE_KEY: layers.reference_facts(reference)}
            layer = self.viewer.add_labels(reference.data, name=name, metadata=facts)
        else:
            layer = layers.add_labels_on(self.viewer, under, reference, name)
        layer.opacity, layer.brush_size = 0.4, 3
        self.reference.value = layer
        return self.desk().draft

    def _read(self, path: Path, is_recovery: bool) -> None:
        under = self._image or self.mask.value or self.reference.value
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
        self.runner.message.say(_PATCH_HINT)

    def _complete(self) -> None:
        self.patches.complete_current()
        self._next()

    def _mark_whole(self, is_complete: bool) -> None:
        with self._acting():
            self.patches.mark_whole(is_complete)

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


def _offer_sentence(files: list[Path]) -> str:
    if not files:
        return ""
    when = datetime.fromtimestamp(files[0].stat().st_mtime)
    older = f" ({len(files) - 1} older after these)" if len(files) > 1 else ""
    return f"This image has unsaved edits from {when:%d %b %Y, %H:%M}{older}."
