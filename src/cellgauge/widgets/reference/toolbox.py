"""The tool buttons, their keys, and the one tool in hand."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from magicgui.widgets import PushButton

from cellgauge.widgets.common.controls import ACCENT, Message, button
from cellgauge.widgets.reference import tools
from cellgauge.widgets.reference.guides import Guides
from cellgauge.widgets.reference.pointer import Pointer
from cellgauge.widgets.reference.tool_context import ToolContext

_NO_TOOL = "Choose a tool. Ctrl+Z undoes any action, and Esc puts the tool down."
_BRUSH = "Paint the new cell, or only its outline and then Fill it. [ and ] size the brush."


class Toolbox:
    """Buttons by name, with what each one's key does.

    Attributes
    ----------
    buttons, keys
        Every tool and action, by its name and by its key.
    hint
        One line on the tool in hand.
    """

    def __init__(
        self,
        context: Callable[[], ToolContext],
        guides: Guides,
        acting: Callable[[], AbstractContextManager[None]],
        can_preview: Callable[[], bool],
        say: Callable[[str], object],
    ) -> None:
        self._context, self._guides, self._acting = context, guides, acting
        self._can_preview, self._say = can_preview, say
        self._pointer: Pointer | None = None
        self.buttons: dict[str, PushButton] = {}
        self.keys: dict[str, Callable[[], object]] = {}
        self.hint = Message(lines=2)  # So that the buttons below stay put from tool to tool.
        adding = tools.OutlineTool(), tools.TraceTool(), tools.AcceptTool()
        correcting = tools.CutTool(), tools.MergeTool(), tools.DeleteTool()
        for tool in (*adding, *correcting):
            self.add_tool(tool)
        self.add_action("New cell", "N", _BRUSH, self._new_cell)
        self.add_tool(tools.FillTool())

    @property
    def tool(self) -> tools.Tool | None:
        """The tool in hand."""
        return self._pointer.tool if self._pointer else None

    def add_action(self, name: str, key: str, hint: str, action: Callable[[], object]) -> None:
        """Make a button and a key for something that happens at once."""

        def act() -> None:
            with self._acting():
                action()
            self._mark_tool_in_hand()

        self.buttons[name], self.keys[key] = button(f"{name} ({key})", hint, act), act

    def add_tool(self, tool: tools.Tool) -> None:
        """Make a button and a key that pick a tool up."""
        self.add_action(tool.name, tool.key, tool.hint, partial(self._pick_up, tool))
        native = self.buttons[tool.name].native
        native.setCheckable(True)
        native.setStyleSheet(f"QPushButton:checked {{ background: {ACCENT}; color: white; }}")

    def put_down(self, hint: str = _NO_TOOL) -> None:
        """Give the mouse back to napari."""
        pointer, self._pointer = self._pointer, None
        if pointer:
            pointer.release()
            self._guides.clear_preview()
        self.hint.say(hint)
        self._mark_tool_in_hand()

    def _pick_up(self, tool: tools.Tool) -> None:
        self.put_down()
        context = self._context()
        context.check_view()
        self._say(context.edited.make_editable())
        if tool.needs_mask and context.mask_layer is not None:
            context.mask_layer.visible = True
        self._guides.place(context.edited.layer)
        self._pointer = Pointer(
            tool, self._context, self._guides, self._acting, self._can_preview, self.put_down
        )
        self.hint.say((context.depth and tool.hint_in_3d) or tool.hint)

    def _new_cell(self) -> None:
        self.put_down()
        context = self._context()
        self._say(context.edited.make_editable())
        context.edited.select_new_id()
        context.viewer.layers.selection.active = context.edited.layer
        context.edited.layer.mode = "paint"
        self.hint.say(_BRUSH)

    def _mark_tool_in_hand(self) -> None:
        for name, widget in self.buttons.items():
            widget.native.setChecked(self.tool is not None and self.tool.name == name)
