"""The recipe file: versioned JSON that spells out every setting."""

import json
from pathlib import Path
from typing import Any

from cellgauge import __version__
from cellgauge.core.atomic import PathLike, atomic_path
from cellgauge.core.errors import InputError, unknown_name
from cellgauge.recipe.stages import Stages

FORMAT_VERSION = 1
_MAX_BYTES = 1_000_000
#: A tuned recipe adds its cross-validation under "tuning", which running it does not need.
_KEYS = ("format", "version", "cellgauge", "method", "split", "settings", "tuning")


def recipe_document(recipe: Stages) -> dict[str, Any]:
    """Return what a recipe's file holds."""
    return {
        "format": "cellgauge recipe",
        "version": FORMAT_VERSION,
        "cellgauge": __version__,
        "method": recipe.method,
        "split": recipe.split,
        "settings": recipe.settings,
    }


def write_recipe(recipe: Stages, path: PathLike) -> None:
    """Write a recipe atomically."""
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(recipe_document(recipe), indent=2) + "\n", encoding="utf-8")


def read_recipe[S: Stages](recipe_class: type[S], path: PathLike) -> S:
    """Read a recipe; settings that the file leaves out take their defaults."""
    file = Path(path)
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise InputError("It is far too large to be one.")
        return _from_document(recipe_class, json.loads(file.read_bytes(), object_pairs_hook=_once))
    except OSError as error:
        reason = f"{error.strerror}."
    except InputError as error:
        reason = str(error)
    except json.JSONDecodeError as error:
        reason = f"It is not valid JSON at line {error.lineno}, column {error.colno}."
    except ValueError, RecursionError:
        reason = "It is not JSON text."
    raise InputError(f"Cannot read the recipe {file.name or file}: {reason[0].lower()}{reason[1:]}")


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if entries.setdefault(key, value) is not value and entries[key] != value:
            raise InputError(f"It gives two values for {key!r}.")
    return entries


def _from_document[S: Stages](recipe_class: type[S], document: Any) -> S:
    if not isinstance(document, dict) or document.get("format") != "cellgauge recipe":
        raise InputError("It is not a cellgauge recipe.")
    if document.get("version") not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(
            f"Its format version is {document.get('version')!r} and this cellgauge reads "
            f"{FORMAT_VERSION}; a newer file needs a newer cellgauge."
        )
    for key in document:
        if key not in _KEYS:
            raise unknown_name("entry", key, _KEYS)
    settings = document.get("settings", {})
    if not isinstance(settings, dict):
        raise InputError('Its "settings" must hold names and values.')
    recipe = recipe_class.create(document.get("method", "auto"), document.get("split", "auto"))
    return recipe.with_settings(settings)
