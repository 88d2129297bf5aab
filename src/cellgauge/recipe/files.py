"""The recipe file: versioned JSON that spells out every setting."""

import base64
import json
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Base64Bytes, BaseModel, ValidationError

from cellgauge import __version__
from cellgauge.core.atomic import PathLike, atomic_path
from cellgauge.core.errors import InputError, unknown_name
from cellgauge.core.image import Channel
from cellgauge.network.model import LearntBox, Model
from cellgauge.recipe.stages import Stages

FORMAT_VERSION = 2
_KEPT_BACKGROUND_IN_VERSION_1 = (
    "chan_vese",
    "bls",
    "lsbr",
    "rsfe",
    "drlse",
    "two_step",
    "three_step",
)
_DEFAULT_CHANGED = (
    "The default network has changed since this recipe was saved, so its masks will differ "
    "from those that it gave then. Save it again to accept the change."
)
_MAX_BYTES = 50_000_000


class _ModelEntry(BaseModel, extra="forbid"):
    """The hash of the weights, and the weights themselves unless they are the default's."""

    digest: str
    weights: Base64Bytes | None = None
    learnt_from: tuple[LearntBox, ...] = ()


class _RecipeFile(BaseModel, extra="forbid"):
    """Version 1 is version 2 without the channels, ``keep``, the models and ``learning``."""

    format: Literal["cellgauge recipe"]
    version: Literal[1, 2, "1", "2"]
    cellgauge: Any = None
    method: str = "auto"
    split: str = "auto"
    channel: Channel | None = None
    nuclei: Channel | None = None
    settings: dict[str, Any] = {}
    keep: dict[str, Any] = {}
    model: _ModelEntry | None = None
    cell_model: _ModelEntry | None = None
    #: How a tuned or learned recipe was checked, which running it does not need.
    tuning: Any = None
    learning: Any = None


def recipe_document(recipe: Stages) -> dict[str, Any]:
    """Return what a recipe's file holds."""
    document = {
        "format": "cellgauge recipe",
        "version": FORMAT_VERSION,
        "cellgauge": __version__,
        "method": recipe.method,
        "split": recipe.split,
        "channel": recipe.channel,
        "nuclei": recipe.nuclei,
        "settings": recipe.settings,
        "keep": {column: [low, high] for column, low, high in recipe.keep},
    }
    if model := recipe.model_in_use:
        document["model"] = {"digest": model.digest}
    for name, learned in (("model", recipe.model), ("cell_model", recipe.cell_model)):
        if learned is not None:
            weights = base64.b64encode(learned.to_bytes()).decode()
            document[name] = {
                "digest": learned.digest,
                "learnt_from": learned.learnt_from,
                "weights": weights,
            }
    return document


def write_recipe(recipe: Stages, path: PathLike) -> None:
    """Write a recipe atomically."""
    if recipe.unregistered:
        raise InputError(
            f"A recipe file cannot hold the function {recipe.method}; "
            "register it as an entry point in the group cellgauge.methods."
        )
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(recipe_document(recipe), indent=2) + "\n", encoding="utf-8")


def read_recipe[S: Stages](recipe_class: type[S], path: PathLike) -> S:
    """Read a recipe; settings that the file leaves out take their defaults."""
    file = Path(path)
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise InputError("It is far too large to be one.")
        document = json.loads(file.read_bytes(), object_pairs_hook=_without_conflicts)
        return _from_file(recipe_class, _RecipeFile.model_validate(document))
    except OSError as error:
        reason = f"{error.strerror}."
    except ValidationError as error:
        reason = _explain(error)
    except InputError as error:
        reason = str(error)
    except json.JSONDecodeError as error:
        reason = f"It is not valid JSON at line {error.lineno}, column {error.colno}."
    except ValueError, RecursionError:
        reason = "It is not JSON text."
    raise InputError(f"Cannot read the recipe {file.name or file}: {reason[0].lower()}{reason[1:]}")


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if entries.setdefault(key, value) is not value and entries[key] != value:
            raise InputError(f"It gives two values for {key!r}.")
    return entries


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    match first["loc"]:
        case () | ("format",):
            return "It is not a cellgauge recipe."
        case ("version",):
            return (
                f"This cellgauge reads format versions up to {FORMAT_VERSION}; "
                "a newer file needs a newer cellgauge."
            )
        case ("model" | "cell_model", *_):
            return "Its weights are damaged."
        case (key,) if first["type"] == "extra_forbidden":
            return str(unknown_name("entry", key, _RecipeFile.model_fields))
    return f'Its "{first["loc"][0]}" is wrong. {first["msg"]}.'


def _from_file[S: Stages](recipe_class: type[S], file: _RecipeFile) -> S:
    recipe = recipe_class.create(
        file.method, file.split, channel=file.channel, nuclei=file.nuclei, keep=file.keep
    )
    recipe = replace(recipe, model=_model(file.model), cell_model=_model(file.cell_model))
    if recipe.model is None and (default := recipe.model_in_use):
        # A version 1 file names no weights, and was made with earlier ones.
        made_with = file.model.digest if file.model else int(file.version) > 1 and default.digest
        if made_with != default.digest:
            warnings.warn(_DEFAULT_CHANGED, skip_file_prefixes=(str(Path(__file__).parents[1]),))
    return recipe.with_settings(migrated_settings(int(file.version), recipe.method, file.settings))


def _model(entry: _ModelEntry | None) -> Model | None:
    if entry is None or entry.weights is None:
        return None
    model = Model.from_bytes(entry.weights)
    if model.digest != entry.digest:
        raise InputError("Its weights are damaged.")
    return replace(model, learnt_from=entry.learnt_from)


def migrated_settings(version: int, method: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that mean today what these meant in a file of an earlier version."""
    if version == 1 and method in _KEPT_BACKGROUND_IN_VERSION_1:
        return {"background": "keep", **settings}
    return settings
