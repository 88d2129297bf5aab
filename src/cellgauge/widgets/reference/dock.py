"""The Reference dock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from magicgui.widgets import Container
from napari.components import ViewerModel
from napari.layers import Layer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractButton, QApplication

from cellgauge.core.errors import InputError
from cellgauge.widgets.common.controls import NO_IMAGE, Message, button, form, row, timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.reference.cell_size import CellSizeControls
from cellgauge.widgets.reference.choices import ReferenceChoices
from cellgauge.widgets.reference.edited_layer import EditedLayer
from cellgauge.widgets.reference.files import ReferenceFiles
from cellgauge.widgets.reference.guides import Guides
from cellgauge.widgets.reference.patches import PatchControls
from cellgauge.widgets.reference.pointer import bind
from cellgauge.widgets.reference.tool_context import ToolContext
from cellgauge.widgets.reference.toolbox import Toolbox
from cellgauge.widgets.reference.tools import MarkBoxTool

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
        self.choices = choices = ReferenceChoices(self)
        self.image, self.mask, self.reference = choices.image, choices.mask, choices.reference
        self.files = ReferenceFiles(self, choices)
        self.guides = Guides(self.viewer)
        self.cell_size = CellSizeControls(self.viewer, self.new_runner())
        self.patches = PatchControls(self.context, self.guides, self.new_runner())
        self.toolbox = Toolbox(
            self.context,
            self.guides,
            self._acting,
            lambda: not self.cell_size.runner.busy,
            self.runner.message.say,
        )
        self._edited: EditedLayer | None = None
        self._image: Layer | None = None
        self._keys, self._watched = ExitStack(), ExitStack()
        self._pause = timer(self._update_patches, _PAUSE_MS, self.native)
        self._build()
        self._connect()
        self.layers_changed()

    def context(self) -> ToolContext:
        """Return what the tools work with now."""
        if self._edited is None:
            raise InputError("Start a reference first, or choose a Labels layer to correct.")
        return ToolContext(
            self.viewer,
            self._edited,
            self._image,
            self.mask.value,
            self.cell_size.rgb_channel,
            lambda: self.cell_size.measured().diameter,
        )

    def start_empty(self) -> None:
        """Add a partial reference on the image, with Outline in hand."""
        self.files.start_empty()
        self.toolbox.keys["O"]()

    def layers_changed(self) -> None:
        """Choose the layers where the choice is clear, and let go of removed ones."""
        self.choices.choose_clear_layers()
        self.files.forget_removed()
        self._follow_choices()

    def shut_down(self) -> None:
        """Write the recovery files, and give the mouse and the keys back."""
        super().shut_down()
        self._pause.stop()
        self.toolbox.put_down()
        self._keys.close()
        self.files.close()
        self._watched.close()
        self.guides.remove()

    def _build(self) -> None:
        files = self.files
        self.starts = [
            button("New", "Draw some cells on an empty layer.", self.start_empty, main=True),
            button("Copy mask", "Correct a copy of the mask.", files.start_from_mask),
            button("Open…", "Read labels, ImageJ ROIs or QuPath GeoJSON.", files.open),
        ]
        self._main_style = self.starts[0].native.styleSheet()
        toolbox = self.toolbox
        toolbox.add_action("Next patch", "R", "Go to a random box of a few cells.", self._next)
        toolbox.add_action("Complete", "K", "Every cell in the box is drawn.", self._complete)
        toolbox.add_tool(MarkBoxTool(self.patches.mark, self.patches.unmark))
        buttons = list(toolbox.buttons.values())
        self.save_button = button("Save", "Save the reference.", files.save, main=True)
        editing = [
            Message("Draw and correct", bold=True),
            *(row(*buttons[start:stop]) for start, stop in ((0, 3), (3, 6), (6, 8))),
            toolbox.hint,
            Message("Sample the image fairly", bold=True),
            row(*buttons[8:]),
            self.patches.partial,
            row(
                self.save_button,
                button("Save as…", "Save to another file.", partial(files.save, ask=True)),
            ),
        ]
        self.guide = Message()
        choices = (
            self.image,
            self.cell_size.channel,
            self.cell_size.diameter,
            self.mask,
            self.reference,
        )
        self.editing = Container(widgets=editing, labels=False)
        self.editing.margins = (0, 0, 0, 0)
        self.lay_out(
            files.offer,
            form(*choices),
            row(*self.starts),
            self.guide,
            self.editing,
            Message("Next: score or compare", bold=True),
            self.links("Metrics", "Compare"),
            # Text that comes and goes is last, so that no button moves under the pointer.
            self.patches.hint,
            self.patches.runner,
            self.cell_size.runner,
        )
        # A clicked button or menu would take the tools' keys: O would pick the layer "otsu".
        for native in [*self.native.findChildren(QAbstractButton), *(c.native for c in choices)]:
            if native is not self.cell_size.diameter.native:
                native.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _connect(self) -> None:
        for choice in (self.image, self.reference, self.mask):
            choice.changed.connect(self._follow_choices)
        self.patches.partial.changed.connect(self._mark_whole)
        # Or a click meant for another dock would draw or delete a cell.
        self.tab.covered.connect(self._put_tool_down)
        self.follow(self.viewer.dims.events.point, self._follow_slider)
        self.follow(self.viewer.dims.events.ndisplay, self._follow_view)
        self.follow(self.viewer.scene.camera.events.zoom, self.guides.fit_to_zoom)
        for key, action in self.toolbox.keys.items():
            bind(self._keys, self.viewer, key, _ignoring_viewer(action))
        if application := QApplication.instance():
            self.follow(application.aboutToQuit, self.files.autosave.flush)

    def _follow_choices(self) -> None:
        if self.closed:
            return
        layer = self.reference.value
        if self.image.value is not self._image:
            self._image = self.image.value
            self.cell_size.show_layer(self._image)
        if layer is not (self._edited and self._edited.layer):
            self.toolbox.put_down()
            self.patches.current = None
            self._edited = None if layer is None else self.files.edited(layer)
        self._watched.close()
        for scored in {layer, self.mask.value} - {None}:
            for emitter in (scored.events.paint, scored.events.set_data, scored.events.metadata):
                emitter.connect(self._score_soon)
                self._watched.callback(emitter.disconnect, self._score_soon)
        self._refresh()
        self._score_soon()

    def _refresh(self) -> None:
        has_image, has_mask = self._image is not None, self.mask.value is not None
        new, copy, _ = self.starts
        new.enabled, copy.enabled = has_image, has_mask
        new.native.setStyleSheet("" if self._edited else self._main_style)
        self.editing.enabled = self._edited is not None
        self.cell_size.channel.visible = len(self.cell_size.channel.choices) > 1
        if self._edited:
            self.guide.say("")
        else:
            self.toolbox.hint.say("")
            self.guide.say(
                "Press New to draw some cells, or start from a mask or a file. "
                "To correct any Labels layer in place, choose it under Reference."
                if has_image or has_mask
                else NO_IMAGE
            )
        self.files.offer.refresh()

    @contextmanager
    def _acting(self) -> Iterator[None]:
        self.runner.message.say("")
        with self.reporting():
            yield

    def _next(self) -> None:
        self.patches.go_to_next(self.cell_size.measured().patch_side())
        if self.toolbox.tool is None or isinstance(self.toolbox.tool, MarkBoxTool):
            self.toolbox.keys["O"]()

    def _complete(self) -> None:
        self.patches.complete_current()
        self._next()

    def _mark_whole(self, is_partial: bool) -> None:
        with self._acting():
            self.patches.mark_whole(not is_partial)

    def _put_tool_down(self) -> None:
        if self.toolbox.tool:
            self.toolbox.put_down()

    def _follow_slider(self, event: object) -> None:
        self.cell_size.follow_slider()
        self._score_soon()

    def _follow_view(self, event: object) -> None:
        self.toolbox.put_down()
        self._score_soon()

    def _score_soon(self, event: object = None) -> None:
        self._pause.start()

    def _update_patches(self) -> None:
        if self._edited is None:
            self.guides.remove()
            self.patches.runner.message.say("")
            return
        with suppress(InputError):  # In a 3D view there is no plane to show.
            self.patches.show()
            self.patches.score()


def _ignoring_viewer(action: Callable[[], object]) -> Callable[[ViewerModel], object]:
    return lambda viewer: action()
