"""Which recipes take part in a comparison or a search, and what they are called."""

from collections.abc import Sequence
from itertools import count

from cellgauge.methods.external.function import Function
from cellgauge.methods.registry import METHODS, find_method
from cellgauge.recipe.recipe import Recipe

#: Names of methods, or functions from a 2D array to labels.
Methods = Sequence[str | Function]


def method_names(methods: Methods | None = None, baselines: bool = False) -> list[str | Function]:
    """Check the methods asked for, or list the everyday ones and any installed tools."""
    chosen: list[str | Function]
    if methods is None:
        chosen = [name for name, method in METHODS.items() if method.group != "baseline"]
    else:
        asked = [methods] if isinstance(methods, str) or callable(methods) else methods
        chosen = [one if callable(one) else find_method(one).name for one in asked]
    if baselines:
        chosen += [name for name, method in METHODS.items() if method.group == "baseline"]
    return [one for index, one in enumerate(chosen) if one not in chosen[:index]]


def named_recipes(template: Recipe, methods: Methods) -> list[tuple[str, Recipe]]:
    """Give a recipe each method in turn. Functions of one name, such as lambdas, are numbered."""
    named: dict[str, Recipe] = {}
    for method in methods:
        recipe = template.with_method(method)
        names = (f"{recipe.method} {n}".removesuffix(" 1") for n in count(1))
        taken = [*named, *(methods if callable(method) else ())]
        named[next(name for name in names if name not in taken)] = recipe
    return list(named.items())


def describe(recipe: Recipe) -> str:
    """Name a recipe's method and splitter, and the settings that are not their defaults."""
    specs = recipe.specs
    changed = [
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {str(value).lower()}"
        for name, value in recipe.settings.items()
        if value != specs[name].default
    ]
    return ", ".join([f"method {recipe.method}", f"splitter {recipe.split}", *changed])
