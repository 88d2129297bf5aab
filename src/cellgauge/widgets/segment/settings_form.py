"""A form for a recipe, generated from the settings that its stages declare."""

import math
from dataclasses import replace
from typing import Any

from magicgui.widgets import CheckBox, ComboBox, Container, FloatSpinBox, LineEdit, SpinBox, Widget
from magicgui.widgets.bases import ValueWidget
from psygnal import Signal
from qtpy.QtGui import QStandardItemModel

from cellgauge.core.settings import Spec
from cellgauge.methods.method import Method
from cellgauge.methods.registry import METHODS, SPLITTERS
from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common.controls import (
    Message,
    align_labels,
    button,
    folded,
    form,
    with_button,
)
from cellgauge.widgets.segment.wording import describe_extras

_BASELINES = "Gharipour & Liew's baselines"


class RecipeForm(Container):
    """The method, the splitter and their settings; ``fields`` holds a widget per setting."""

    edited = Signal()

    def __init__(self, *actions: Widget) -> None:
        self.method = ComboBox(label="Method", choices=_method_choices())
        self.splitter = ComboBox(
            label="Touching cells", choices=[(s.title, name) for name, s in SPLITTERS.items()]
        )
        self.fields: dict[str, ValueWidget[Any]] = {}
        self._recipe = Recipe.create()
        self._hint = Message()
        self._extra_text = Message()
        self.remove_button = button("Remove", "Go back to the plain method.", self._drop_extras)
        self._extras = with_button(self._extra_text, self.remove_button)
        self._usual, self._rare = form(), form()
        stages = form(self.method, self.splitter)
        more = folded("More settings", self._rare)
        # The actions come before the settings, so that they stay put as the method changes.
        super().__init__(
            widgets=[stages, *actions, self._hint, self._extras, self._usual, more], labels=False
        )
        self.margins = (0, 0, 0, 0)
        _make_heading(self.method, _BASELINES)
        self._rebuild()
        self.method.changed.connect(self._choose_stages)
        self.splitter.changed.connect(self._choose_stages)

    @property
    def recipe(self) -> Recipe:
        """The recipe on show. Reading it raises ``InputError`` if a typed value is no good."""
        typed = {
            name: field.value or self._recipe.specs[name].default
            for name, field in self.fields.items()
            if isinstance(field, LineEdit)
        }
        return self._recipe.with_settings(typed)

    @recipe.setter
    def recipe(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._rebuild()
        self.edited.emit()

    @property
    def method_in_use(self) -> Method:
        """The declaration of the method on show."""
        return self._recipe.declared_method

    def show_growth(self, grows: bool) -> None:
        """Show or hide the settings by which nuclei grow into cells."""
        if grows != (self._recipe.nuclei is not None):
            self._change(replace(self._recipe, nuclei=0 if grows else None))

    def show_estimates(self, diameter: float | None) -> None:
        """Show in the empty boxes what the last run worked out for them."""
        area = diameter and self._recipe.common.smallest_area(diameter)
        for name, value in (("diameter", diameter), ("min_area", area)):
            text = f"auto: {value:.0f} px" if value else "auto"
            self.fields[name].native.setPlaceholderText(text)

    def _choose_stages(self) -> None:
        recipe = self._recipe
        if recipe.method != self.method.value:
            recipe = recipe.with_method(self.method.value)
        if recipe.split != self.splitter.value:
            recipe = recipe.with_splitter(self.splitter.value)
        self._change(recipe)
        self.edited.emit()

    def _drop_extras(self) -> None:
        self._change(replace(self._recipe, model=None, cell_model=None, keep=()))
        self.edited.emit()

    def _change(self, recipe: Recipe) -> None:
        """Show another recipe, but keep what is typed in the boxes that it shares with this one."""
        typed = {
            name: field.value
            for name, field in self.fields.items()
            if isinstance(field, LineEdit) and recipe.specs.get(name) is self._recipe.specs[name]
        }
        self._recipe = recipe
        self._rebuild()
        for name, text in typed.items():
            self.fields[name].value = text

    def _rebuild(self) -> None:
        recipe = self._recipe
        for choice, name, stage in (
            (self.method, recipe.method, METHODS[recipe.method]),
            (self.splitter, recipe.split, SPLITTERS[recipe.split]),
        ):
            with choice.changed.blocked():
                choice.value = name
            choice.tooltip = stage.use_when
        lead = "" if recipe.method == "auto" else "When to use: "
        self._hint.say(lead and lead + METHODS[recipe.method].use_when)
        self._extra_text.say(extras := describe_extras(recipe))
        self._extras.visible = bool(extras)
        self._usual.clear()
        self._rare.clear()
        self.fields = {}
        for name, spec in recipe.specs.items():
            field = self.fields[name] = self._make_field(name, spec, recipe.settings[name])
            (self._rare if spec.rare else self._usual).append(field)
        align_labels(self._usual)
        align_labels(self._rare)

    def _make_field(self, name: str, spec: Spec, value: Any) -> ValueWidget[Any]:
        field = _widget_for(spec, value)
        field.label = spec.label
        if isinstance(field, CheckBox):
            field.text = field.label
        field.tooltip = f"{spec.help} In {spec.unit}." if spec.unit else spec.help
        if isinstance(field, LineEdit):
            field.native.editingFinished.connect(lambda: self._finish_typing(field))
        else:
            # The recipe, not the widget, holds the value, so a loaded one keeps all its digits.
            field.changed.connect(lambda new: self._set(name, new))
        return field

    def _finish_typing(self, field: LineEdit) -> None:
        if field.native.isModified():
            field.native.setModified(False)
            self.edited.emit()

    def _set(self, name: str, value: Any) -> None:
        self._recipe = self._recipe.with_settings({name: value})
        self.edited.emit()


def _widget_for(spec: Spec, value: Any) -> ValueWidget[Any]:
    if spec.choices:
        return ComboBox(value=value, choices=spec.choices)
    if spec.kind is bool:
        return CheckBox(value=value)
    if spec.optional or spec.kind is str:
        text = LineEdit(value="" if value is None else str(value).removesuffix(".0"))
        text.native.setPlaceholderText("auto")
        return text
    low, high = spec.limits or (0, 1)
    box: SpinBox | FloatSpinBox
    if spec.kind is int:
        box = SpinBox(value=value, min=int(low), max=int(high))
    else:
        step = 10.0 ** math.floor(math.log10(min((high - low) / 20, abs(spec.default) or math.inf)))
        box = FloatSpinBox(min=low, max=high, step=step)
        box.native.setDecimals(max(1, 1 - round(math.log10(step))))
        box.native.setSuffix(f" {spec.unit}" if spec.unit else "")
        box.min, box.value = low, value
        if low < 0 == spec.default and not spec.unit:
            box.changed.connect(lambda: _say_direction(box))
            _say_direction(box)
    box.native.setKeyboardTracking(False)
    return box


def _say_direction(box: FloatSpinBox | SpinBox) -> None:
    """Say what a dial's number means, since 0 would read as "off"."""
    box.native.setSuffix(f" ({'more' if box.value > 0 else 'less' if box.value else 'as usual'})")


def _method_choices() -> list[tuple[str, str]]:
    everyday, external, baselines = (
        [(method.title, name) for name, method in METHODS.items() if method.group == group]
        for group in ("everyday", "external", "baseline")
    )
    return [*everyday, *external, (_BASELINES, _BASELINES), *baselines]


def _make_heading(choice: ComboBox, text: str) -> None:
    model: QStandardItemModel = choice.native.model()
    heading = model.item(choice.native.findText(text))
    assert heading is not None
    font = heading.font()
    font.setBold(True)
    heading.setFont(font)
    heading.setEnabled(False)
    choice.native.setMaxVisibleItems(model.rowCount())
