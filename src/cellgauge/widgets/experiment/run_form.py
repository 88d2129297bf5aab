"""The first page of the dock: how a folder is read, and what is run on it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from magicgui.widgets import CheckBox, ComboBox, Container, LineEdit
from psygnal import Signal
from qtpy.QtWidgets import QComboBox

from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment.conditions import SUBFOLDERS, Conditions
from cellgauge.study.experiment.identity import absolute_path
from cellgauge.study.experiment.settings import RunSettings
from cellgauge.widgets.common.controls import Message, button, folded, form, row, with_button
from cellgauge.widgets.common.dock import Dock

_PLATE_MAPS = "Plate maps (*.csv *.tsv *.txt *.xlsx)"
_START = "Open a folder of images. You see how it is understood before anything runs."


class RunForm(Container):
    """The options of a run.

    ``reading_changed`` means that the folder must be looked at again, and ``channels_changed``
    that the user chose other channels.
    """

    reading_changed = Signal()
    channels_changed = Signal()

    def __init__(
        self, dock: Dock, run: Callable[[], object], choose_output: Callable[[], object]
    ) -> None:
        self._dock = dock
        self._channels: tuple[str, ...] = ()
        #: The conditions that a results folder remembers, whose plate map may have moved since.
        self._remembered = Conditions()
        self.understood, self.recipe_text = Message(_START), Message()
        self.channel = ComboBox(label="Cells", tooltip="The channel that shows what to outline.")
        self.nuclei = ComboBox(
            label="Nuclei", tooltip="With a nuclear channel, each nucleus grows into one cell."
        )
        self.conditions = self._text(
            "Conditions",
            "subfolders, none, a plate map, or a pattern of names such as {condition}_*",
            SUBFOLDERS,
        )
        self.channel_files = self._text(
            "Channel files",
            "For a file per channel: auto, or parts of the names, as in DAPI=w1,actin=w2. "
            "Type no if they are separate images.",
            "one file holds all channels",
        )
        self.pattern = self._text("Only files", "Take only files named like *_ch1.tif.", "all")
        self.axes = self._text("Axes", "Such as ZYX or TYX.", "as the files say")
        self.spacing = self._text("Pixel size", "In µm: one size, or Z,Y,X.", "as the files say")
        self.references = self._text(
            "References",
            "A folder of drawn cells, for the bias in each condition.",
            "corrected patches",
        )
        self.output = LineEdit(label="Results", tooltip="The folder for the masks and tables.")
        self.output.native.setReadOnly(True)
        self.outlines = {
            "roiset": CheckBox(text="ImageJ ROIs", tooltip="Also save each mask as a RoiSet."),
            "geojson": CheckBox(text="QuPath GeoJSON", tooltip="Also save each mask as GeoJSON."),
        }
        self.run_button = button(
            "Run", "Segment every image. Corrections are kept.", run, main=True
        )
        widgets = [
            self.understood,
            form(
                self.nuclei,
                self.channel,
                self.channel_files,
                with_button(self.conditions, button("Map…", "Open a plate map.", self._ask_map)),
                with_button(self.output, button("…", "Choose another folder.", choose_output)),
            ),
            folded(
                "More options",
                form(
                    self.pattern,
                    self.axes,
                    self.spacing,
                    with_button(self.references, button("…", "Choose it.", self._ask_references)),
                ),
                row(*self.outlines.values()),
            ),
            self.recipe_text,
            dock.links("Segment"),
            self.run_button,
        ]
        super().__init__(widgets=widgets, labels=False)
        self.margins = (2, 6, 2, 2)
        self.native.layout().addStretch()
        for choice in (self.channel, self.nuclei):
            choice.native.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            choice.native.activated.connect(lambda: self.channels_changed.emit())

    @property
    def reading(self) -> dict[str, Any]:
        """The options that decide which images there are, and their channels."""
        fields = {"pattern": self.pattern, "channel_files": self.channel_files, "axes": self.axes}
        return {name: field.value.strip() or None for name, field in fields.items()}

    @property
    def rule(self) -> Conditions:
        """The conditions as they are typed."""
        text = self.conditions.value.strip() or SUBFOLDERS
        return self._remembered if text == self._remembered.rule else Conditions.parse(text)

    def run_options(self) -> dict[str, Any]:
        """Return the keyword arguments of :func:`segment_files`."""
        try:
            spacing = [float(size) for size in self.spacing.value.split(",") if size.strip()]
        except ValueError:
            raise InputError("The pixel size needs numbers, such as 0.65 or 2,0.5,0.5.") from None
        if len(spacing) == 2 and spacing[0] != spacing[1] and "." not in self.spacing.value:
            raise InputError("Write the pixel size with a point, as in 0.65.")
        return self.reading | {
            "spacing": spacing or None,
            "conditions": self.rule,
            "references": self.references.value.strip(),
            "outlines": [kind for kind, box in self.outlines.items() if box.value],
        }

    def show_settings(self, settings: RunSettings | None, folder: Path) -> None:
        """Show the options of a results folder's last run, or the defaults."""
        settings = settings or RunSettings(Recipe.create())
        self._remembered = settings.conditions
        self.output.value, self.output.tooltip = str(folder), str(folder)
        self.conditions.value = settings.conditions.rule * (settings.conditions.rule != SUBFOLDERS)
        self.channel_files.value = _as_typed(settings.channel_files)
        self.pattern.value, self.axes.value = settings.pattern or "", settings.axes or ""
        self.spacing.value = ",".join(map(str, settings.spacing or ()))
        references = settings.references
        self.references.value = str(absolute_path(references, folder)) if references else ""
        for kind, box in self.outlines.items():
            box.value = kind in settings.outlines

    def show_channels(self, recipe: Recipe, names: tuple[str, ...] | None = None) -> None:
        """Show a recipe's channels among those of the images."""
        self._channels = names = self._channels if names is None else names
        self.channel.visible = self.nuclei.visible = (
            len(names) > 1 or recipe.nuclei is not None or recipe.channel is not None
        )
        self._list_channels(self.nuclei, "none: outline one channel", recipe.nuclei)
        unset = "choose…" if recipe.nuclei is None else "a ring around each nucleus"
        self._list_channels(self.channel, unset, recipe.channel)

    def check_channels(self, recipe: Recipe) -> None:
        """Refuse at once a recipe that would fail on every image for want of a channel."""
        is_colour = self._channels == ("red", "green", "blue")
        if len(self._channels) > 1 and not is_colour and recipe.outlined_channel is None:
            raise InputError("Choose beside Cells which channel to outline.")

    def with_channels(self, recipe: Recipe) -> Recipe:
        """Return the recipe with the channels on show."""
        return replace(recipe, channel=self.channel.value, nuclei=self.nuclei.value)

    def _list_channels(self, choice: ComboBox, unset: str, wanted: Channel | None) -> None:
        """List the channels. The wanted one keeps its spelling, so the recipe stays the same."""
        listed: dict[str, Channel | None] = {unset: None}
        for index, name in enumerate(self._channels):
            is_wanted = str(wanted).casefold() in (name.casefold(), str(index))
            listed[f"channel {name}" if name.isdecimal() else name] = wanted if is_wanted else name
        if wanted not in listed.values():
            listed[f"{wanted} (not in these images)"] = wanted
        choice.native.clear()  # magicgui would list a reworded choice last.
        choice.choices = list(listed.items())
        choice.value = wanted

    def _text(self, label: str, tooltip: str, placeholder: str) -> LineEdit:
        field = LineEdit(label=label, tooltip=tooltip)
        field.native.setPlaceholderText(placeholder)
        field.native.editingFinished.connect(lambda: self._take_edit(field))
        return field

    def _take_edit(self, field: LineEdit) -> None:
        if field.native.isModified():
            field.native.setModified(False)
            self.reading_changed.emit()

    def _ask_map(self) -> None:
        if path := self._dock.ask_open("Open a plate map", _PLATE_MAPS):
            self.conditions.value = str(path)
            self.reading_changed.emit()

    def _ask_references(self) -> None:
        if path := self._dock.ask_folder("The folder of references"):
            self.references.value = str(path)
            self.reading_changed.emit()


def _as_typed(rule: ChannelFiles | None) -> str:
    """Spell a rule for channel files, which may have come from Python, as it would be typed."""
    match rule:
        case None | str():
            return rule or ""
        case bool():
            return "auto" if rule else "no"
        case Mapping():
            return ",".join(f"{name}={part}" for name, part in rule.items())
    return ",".join(rule)
