"""Which recipes take part in a comparison or a search, and what they are called."""

from collections.abc import Sequence

from cellgauge.methods.registry import METHODS, SPLITTERS
from cellgauge.recipe.recipe import Recipe

DEFAULT_METHOD = Recipe.create().method


def method_names(methods: Sequence[str] | None = None, baselines: bool = False) -> list[str]:
    """Check the methods asked for, or list the everyday ones; the baselines join on request."""
    if methods is None:
        names = [name for name, method in METHODS.items() if method.group == "everyday"]
    else:
        asked = [methods] if isinstance(methods, str) else methods
        names = [Recipe.create(name).method for name in asked]
    if baselines:
        names += [name for name, method in METHODS.items() if method.group == "baseline"]
    return list(dict.fromkeys(names))


def splitter_variants(name: str, recipe: Recipe) -> dict[str, Recipe]:
    """Return the recipe with each other splitter, under names such as ``otsu + geodesic``."""
    return {
        name + _ending(split): recipe.with_splitter(split)
        for split in SPLITTERS
        if split != recipe.split
    }


def without_splitter(name: str) -> str:
    """Return the name from which :func:`splitter_variants` made this one, or else the same."""
    return next(
        (name.removesuffix(end) for end in map(_ending, SPLITTERS) if name.endswith(end)), name
    )


def describe(recipe: Recipe) -> str:
    """Name a recipe's method and splitter, and the settings that are not their defaults."""
    specs = recipe.specs
    changed = [
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {str(value).lower()}"
        for name, value in recipe.settings.items()
        if value != specs[name].default
    ]
    return ", ".join([f"method {recipe.method}", f"splitter {recipe.split}", *changed])


def _ending(split: str) -> str:
    return f" + {'no split' if split == 'none' else split}"
