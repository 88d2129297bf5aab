"""Settings that are declared once.

Forms, tooltips, ``--set``, recipe files, the tuner's search and the docs all read :class:`Spec`.
"""

import math
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Real
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from cellgauge.core.errors import InputError, unknown_name

_SWITCH_WORDS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def setting(
    default: Any,
    help: str,
    *,
    label: str = "",
    limits: tuple[float, float] | None = None,
    unit: str = "",
    tune: tuple[Any, ...] = (),
    rare: bool = False,
) -> Any:
    """Declare a field of a :class:`Settings` class.

    Parameters
    ----------
    default
        The value unless the user gives one. ``None`` means "work it out from the image".
    help
        One sentence in a biologist's terms.
    label
        Its name in a form: two or three words that need no tooltip. By default, the field's name.
    limits
        The lowest and highest value allowed; every number needs them.
    unit
        Such as ``"px"`` or ``"diameters"``.
    tune
        The values that the tuner tries, in order.
    rare
        Whether the dock folds the setting away.
    """
    facts = {"help": help, "limits": limits, "unit": unit, "tune": tune, "rare": rare}
    return field(default=default, metadata=facts | {"label": label})


@dataclass(frozen=True)
class Spec:
    """Everything that is known about one setting."""

    name: str
    kind: type
    default: Any
    optional: bool
    choices: tuple[Any, ...]
    help: str
    label: str
    limits: tuple[float, float] | None
    unit: str
    tune: tuple[Any, ...]
    rare: bool

    def check(self, value: Any) -> Any:
        """Return a value, or text as a user typed it, in this setting's own type."""
        if isinstance(value, np.generic):
            value = value.item()
        word = str(value).strip().lower()
        if self.optional and word in ("none", "auto"):
            return None
        if self.choices:
            by_word = {str(choice): choice for choice in self.choices}
            if word not in by_word:
                raise unknown_name(self.name, value, by_word)
            return by_word[word]
        if self.kind is bool:
            if word not in _SWITCH_WORDS:
                raise InputError(f"{self.name} must be true or false, not {value!r}.")
            return _SWITCH_WORDS[word]
        return str(value) if self.kind is str else self._check_number(value)

    def _check_number(self, value: Any) -> Any:
        is_number = isinstance(value, str | Real) and not isinstance(value, bool)
        try:
            number = float(value) if is_number else math.nan
        except ValueError, OverflowError:
            number = math.nan
        low, high = self.limits or (-math.inf, math.inf)
        if not low <= number <= high or (self.kind is int and not number.is_integer()):
            noun = "a whole number" if self.kind is int else "a number"
            unit = f" {self.unit}" if self.unit else ""
            raise InputError(
                f"{self.name} must be {noun} from {low:.10g} to {high:.10g}{unit}, not {value!r}."
            )
        return self.kind(number)


@dataclass(frozen=True)
class Settings:
    """Base of the frozen settings classes; it checks every field on creation."""

    def __post_init__(self) -> None:
        for spec in specs(self):
            object.__setattr__(self, spec.name, spec.check(getattr(self, spec.name)))


def specs(settings: Settings | type[Settings]) -> tuple[Spec, ...]:
    """Describe the fields of a settings class, in their declared order."""
    settings_class: type = settings if isinstance(settings, type) else type(settings)
    return _describe(settings_class)


@cache
def _describe(settings_class: type) -> tuple[Spec, ...]:
    hints = get_type_hints(settings_class)
    described = []
    for declared in fields(settings_class):
        hint = hints[declared.name]
        options = get_args(hint)
        choices = options if get_origin(hint) is Literal else ()
        kind = type(choices[0]) if choices else options[0] if options else hint
        optional = NoneType in options
        label = declared.metadata["label"] or declared.name.replace("_", " ").capitalize()
        facts: dict[str, Any] = {**declared.metadata, "label": label}
        described.append(Spec(declared.name, kind, declared.default, optional, choices, **facts))
    return tuple(described)
