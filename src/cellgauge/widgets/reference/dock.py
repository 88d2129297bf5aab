"""The Reference dock."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from magicgui.widgets import CheckBox, Container
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractButton, QApplication

from cellgauge.core.arrays import Box
from cellgauge.core.errors import InputError
from cellgauge.editing.edit import box_around
from cellgauge.widgets.common.controls import (
    NO_IMAGE,
    Message,
    button,
    folded,
    form,
    highlight,
    row,
    timer,
)
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import move_slider, reference_of
from cellgauge.widgets.common.tabs import dock_named
from cellgauge.widgets.reference.cell_size import CellSizeControls
from cellgauge.widgets.reference.choices import ReferenceChoices
from cellgauge.widgets.reference.edited_layer import EditedLayer
from cellgauge.widgets.reference.files import ReferenceFiles
from cellgauge.widgets.reference.guides import Guides
from cellgauge.widgets.reference.patches import PatchControls
from cellgauge.widgets.reference.pointer import bind
from cellgauge.widgets.reference.teaching import Teaching
from cellgauge.widgets.reference.tool_context import ToolContext, depth_scope
from cellgauge.widgets.reference.toolbox import Toolbox
from cellgauge.widgets.reference.tools import MarkBoxTool, NotACellTool

#: The patches are scored again after a pause this long.
_PAUSE_MS = 300


class ReferenceDock(Dock):
    """Draws and corrects a reference, teaches the mask from it, and keeps unsaved edits safe.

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
        self.teaching = Teaching(self, choices, self.patches, self.context)
        self.whole_cells = CheckBox(
            value=True,
            text="Edit whole 3D cells",
            tooltip="Accept, Cut, Merge and Delete act through the planes of the stack.",
        )
        self.copy_mask = CheckBox(
            value=True,
            text="Start patches with the mask's cells",
            tooltip="Untick it to draw every cell yourself, as a fair comparison of methods needs.",
        )
        #: The camera's centre and zoom before it went to a patch.
        self._overview: tuple[Any, float] | None = None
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
            depth_scope(self._edited.layer, self._image) if self.whole_cells.value else "",
        )

    def start_empty(self) -> None:
        """Add a partial reference on the image, with Outline in hand."""
        self.files.start_empty()
        self.toolbox.keys["O"]()

    def start(self) -> None:
        """Add a partial reference on the image, and go to its first patch."""
        with self._acting():
            self.start_empty()
            self.next_patch()

    def improve(self, mask: Labels, image: Layer) -> None:
        """Go to a patch of this mask, on the image's reference or else a new one."""
        self.image.value, self.mask.value = image, mask
        reference = self.reference.value
        if reference in (None, mask) or reference_of(reference).complete is True:
            self.start()
        else:
            self.toolbox.keys["R"]()

    def correct(self, layer: Labels, image: Layer) -> None:
        """Edit a Labels layer in place, on this image."""
        self.image.value, self.reference.value = image, layer

    def next_patch(self) -> None:
        """Go to a random patch that is not complete yet."""
        self._open_patch(self.patches.random_box(self.cell_size.measured().patch_side()))

    def patch_at(self, image: Layer, reference: Labels, point: Sequence[float]) -> None:
        """Go to a patch around a point of a reference. It stays out of the fair estimates."""
        self.correct(reference, image)
        with self._acting():
            for axis, index in enumerate(point[:-2]):
                move_slider(self.viewer, reference, axis, round(index))
            reach = self.cell_size.measured().patch_side() / 3
            box = box_around(point[-2:], reach, self.context().plane.shape)
            if reference_of(reference).complete is True:
                self.patches.zoom_to(box)
            else:
                self._open_patch(box, is_picked=True)

    def layers_changed(self) -> None:
        """Choose the layers where the choice is clear, and let go of removed ones."""
        self.choices.choose_clear_layers()
        self.files.forget_removed()
        self._follow_choices()

    def shut_down(self) -> None:
        """Write the recovery files, and give the mouse and the keys back."""
        super().shut_down()
        self._pause.stop()
        self.teaching.shut_down()
        self.toolbox.put_down()
        self._keys.close()
        self.files.close()
        self._watched.close()
        self.guides.remove()

    def _build(self) -> None:
        files = self.files
        self.starts = [
            button("New", "Start a reference, and go to a first patch.", self.start, main=True),
            button("Copy mask", "Correct a copy of the mask.", files.start_from_mask),
            button("Open…", "Read labels, ImageJ ROIs or QuPath GeoJSON.", files.open),
        ]
        toolbox, patches, teaching = self.toolbox, self.patches, self.teaching
        toolbox.add_tool(NotACellTool(patches.mark_empty))
        toolbox.add_action("Next patch", "R", "Go to a random box of ten cells.", self.next_patch)
        toolbox.add_action("Complete", "K", "Every cell in the box is right.", self._complete)
        toolbox.add_tool(MarkBoxTool(patches.mark, patches.unmark))
        toolbox.keys["G"] = teaching.learn
        buttons = list(toolbox.buttons.values())
        self.save_button = button("Save", "Save the reference.", files.save)
        more = folded(
            "More",
            form(self.cell_size.diameter),
            patches.partial,
            self.copy_mask,
            button("Start learning over", "Forget other images' cells.", teaching.start_over),
        )
        editing = [
            row(*buttons[9:]),
            patches.hint,
            *(row(*buttons[start : start + 3]) for start in (0, 3, 6)),
            self.whole_cells,
            toolbox.hint,
            teaching.buttons,
            row(
                self.save_button,
                button("Save as…", "Save to another file.", partial(files.save, ask=True)),
                button("Save recipe…", "Save what was learnt, as one file.", self._save_recipe),
            ),
            # Text that comes and goes is last, so that no button moves under the pointer.
            teaching.status,
            patches.runner,
            more,
        ]
        self.guide = Message()
        choices = (self.image, self.cell_size.channel, self.mask, self.reference)
        self.editing = Container(widgets=editing, labels=False)
        self.editing.margins = (0, 0, 0, 0)
        self.editing.native.layout().setSpacing(4)
        self.lay_out(
            files.offer,
            form(*choices),
            row(*self.starts),
            self.guide,
            self.editing,
            self.links("Metrics", "Compare", "Experiment"),
            self.cell_size.runner,
        )
        self.append(teaching.runner)
        # A clicked button or menu would take the tools' keys: O would pick the layer "otsu".
        for native in [*self.native.findChildren(QAbstractButton), *(c.native for c in choices)]:
            native.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _connect(self) -> None:
        for choice in (self.image, self.reference, self.mask):
            choice.changed.connect(self._follow_choices)
        self.follow_new_pixels(self.image, self._take_new_pixels)
        self.whole_cells.changed.connect(self._put_tool_down)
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
            self.patches.open = self._overview = None
            self._edited = None if layer is None else self.files.edited(layer)
        self._watched.close()
        for scored in {layer, self.mask.value} - {None}:
            for emitter in (scored.events.paint, scored.events.set_data, scored.events.metadata):
                emitter.connect(self._score_soon)
                self._watched.callback(emitter.disconnect, self._score_soon)
        self._refresh()
        self._score_soon()
        self._follow_edits()

    def _take_new_pixels(self) -> None:
        self.patches.open = self._overview = None
        self.files.offer.forget(self._image)
        self.cell_size.show_layer(self._image)
        if self.toolbox.tool:
            self.toolbox.tool.reset()

    def _refresh(self) -> None:
        has_image, has_mask = self._image is not None, self.mask.value is not None
        new, copy, _ = self.starts
        new.enabled, copy.enabled = has_image, has_mask
        self.whole_cells.visible = bool(
            self._edited and depth_scope(self._edited.layer, self._image)
        )
        self._highlight_next_step()
        self.editing.enabled = self._edited is not None
        self.cell_size.channel.visible = len(self.cell_size.channel.choices) > 1
        if self._edited:
            self.guide.say("")
        else:
            self.toolbox.hint.say("")
            self.guide.say(
                "Press New to correct a few patches, from which the mask learns. "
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

    def _open_patch(self, box: Box, is_picked: bool = False) -> None:
        camera, mask = self.viewer.scene.camera, self.mask.value
        self._overview = self._overview or (camera.center, camera.zoom)
        if self.toolbox.tool is None or self.toolbox.tool.name in ("Own box", "Not a cell"):
            self.toolbox.keys["O"]()
        self.patches.go_to(box, self.copy_mask.value, is_picked)
        if (tool := self.toolbox.tool) and mask not in (None, self.reference.value):
            mask.visible = tool.needs_mask  # Its cells would pass for drawn ones.
        self._highlight_next_step()

    def _complete(self) -> None:
        """Show the whole mask while it improves, or else go on to the next patch."""
        with self.context().edited.one_undo_step():
            if not (self.patches.complete_current() and self.teaching.follows_edits):
                self.next_patch()
                return
        camera = self.viewer.scene.camera
        camera.center, camera.zoom = self._overview or (camera.center, camera.zoom)
        self._overview = None
        if self.mask.value is not None:
            self.mask.value.visible = True
        self._highlight_next_step()
        self.teaching.follow_edits(at_once=True)

    def _highlight_next_step(self) -> None:
        buttons = self.starts[0], *(self.toolbox.buttons[n] for n in ("Next patch", "Complete"))
        step = 0 if self._edited is None else 2 if self.patches.open else 1
        for index, each in enumerate(buttons):
            highlight(each, index == step)

    def _save_recipe(self) -> None:
        segment = dock_named(self.viewer, "Segment")
        segment.recipes.save()
        self.runner.message.say(segment.runner.message.value)

    def _follow_edits(self) -> None:
        with suppress(InputError):  # There is no reference, or no image that fits it.
            self.teaching.follow_edits()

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
        self._highlight_next_step()
        self._follow_edits()
        with suppress(InputError):  # In a 3D view there is no plane to show.
            self.patches.show()
            self.patches.score()


def _ignoring_viewer(action: Callable[[], object]) -> Callable[[ViewerModel], object]:
    return lambda viewer: action()
