"""The two ways in which a call ends early."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message is one plain sentence, fit to show as it is."""


class Cancelled(Exception):
    """The caller's ``cancel`` asked for the work to stop."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Return the error for a misspelt name, with the nearest valid one."""
    names = list(valid)
    nearest = get_close_matches(str(name).lower(), names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}."
    return InputError(f"There is no {kind} {name!r}; {advice}")
