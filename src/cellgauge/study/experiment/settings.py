"""The settings of a run, which its results folder remembers."""

import json
import platform
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from cellgauge import __version__
from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError, unknown_name
from cellgauge.io.records import RECORDS_FOLDER, code_digest, digest, load_record, save_record
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment.conditions import Conditions
from cellgauge.study.experiment.identity import relative_path
from cellgauge.study.experiment.mask_record import OUTLINE_KINDS

_SETTINGS = Path(RECORDS_FOLDER, "run", "settings.json")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-image", "tifffile")


@dataclass(frozen=True)
class RunSettings:
    """The arguments of :func:`segment_files` as plain values, with paths from the results folder.

    Attributes
    ----------
    run_key
        What :attr:`key` was when the run began; the code or the weights may have changed since.
    failures
        Why each image that the run could not do failed.
    """

    recipe: Recipe
    inputs: list[str] = field(default_factory=list)
    pattern: str | None = None
    channel_files: Any = None
    axes: str | None = None
    spacing: list[float] | None = None
    outlines: list[str] = field(default_factory=list)
    conditions: Conditions = field(default_factory=Conditions)
    plot: str | None = None
    references: str | None = None
    run_key: str = ""
    failures: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Read the settings of a folder's last run, if it has had one."""
        stored = load_record(folder / _SETTINGS)
        try:
            recipe = Recipe.load(recipe_path(folder, stored.pop("recipe")))
            return cls(recipe, conditions=Conditions(**stored.pop("conditions")), **stored)
        except InputError, KeyError, TypeError:
            return None

    def save(self, folder: Path) -> None:
        """Store the settings, but for the recipe."""
        stored = {one.name: getattr(self, one.name) for one in fields(self)}
        stored |= {"recipe": self.recipe_id, "conditions": asdict(self.conditions)}
        save_record(folder / _SETTINGS, stored)

    def save_recipe(self, folder: Path) -> None:
        """Store the recipe beside the earlier ones, which corrected masks may still name."""
        self.recipe.save(self.recipe_file(folder))

    def recipe_file(self, folder: Path) -> Path:
        """Return where a folder keeps this recipe."""
        return recipe_path(folder, self.recipe_id)

    @cached_property
    def recipe_id(self) -> str:
        """A short hash of the recipe."""
        return recipe_id(self.recipe)

    @property
    def model_id(self) -> str:
        """The hash of the weights in use, if there are any."""
        return model.digest if (model := self.recipe.model_in_use) else ""

    @property
    def choices(self) -> tuple[object, ...]:
        """All that the user chose and that decides the masks."""
        return self.recipe_id, self.axes, self.spacing

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the masks, the code and the weights included."""
        return digest(repr((self.choices, self.model_id, code_digest())))

    def versions_text(self) -> str:
        """Return the content of ``versions.json``."""
        versions = {"cellgauge": __version__, "python": platform.python_version()}
        versions |= {library: version(library) for library in _LIBRARIES}
        channel = self.recipe.channel
        document = {
            "format": "cellgauge run",
            "version": 1,
            "channel": None if channel is None else str(channel),
            "axes": self.axes,
            "spacing": self.spacing,
            "channel_files": self.channel_files,
            "conditions": self.conditions.rule,
            "versions": versions,
        }
        return json.dumps(document, indent=2) + "\n"


def remembered_options(
    folder: Path,
    conditions: PathLike | Conditions | None = None,
    plot: str | None = None,
    references: PathLike | None = None,
    outlines: Iterable[str] | None = None,
) -> dict[str, Any]:
    """Check the options that a folder remembers, and return those that were given."""
    chosen: dict[str, Any] = {} if plot is None else {"plot": plot}
    if conditions is not None:
        chosen["conditions"] = (
            conditions if isinstance(conditions, Conditions) else Conditions.parse(conditions)
        )
    if references is not None:
        if references and not Path(references).exists():
            raise InputError(f"There is no file or folder {references}.")
        chosen["references"] = (
            relative_path(Path(references).resolve(), folder) if references else None
        )
    if outlines is not None:
        kinds = {kind.lower() for kind in ([outlines] if isinstance(outlines, str) else outlines)}
        for kind in kinds - {*OUTLINE_KINDS, "none"}:
            raise unknown_name("kind of outlines", kind, OUTLINE_KINDS)
        chosen["outlines"] = [kind for kind in OUTLINE_KINDS if kind in kinds]
    return chosen


def recipe_id(recipe: Recipe) -> str:
    """Hash all that a recipe does, but not how it was tuned or learned."""
    return digest(repr([str(getattr(recipe, one.name)) for one in fields(Recipe)]))[:12]


def recipe_path(folder: Path, identifier: str) -> Path:
    """Return where a folder keeps the recipe with this hash."""
    return folder / RECORDS_FOLDER / "recipes" / f"{identifier}.json"
