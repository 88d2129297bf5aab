"""A recipe as the methods section of a paper describes it."""

from collections.abc import Iterator
from importlib.metadata import version

from cellgauge import __version__
from cellgauge.methods.method import Method
from cellgauge.methods.registry import SPLITTERS
from cellgauge.methods.splitter import Splitter
from cellgauge.recipe.recipe import Recipe
from cellgauge.recipe.stages import GIVEN_NUCLEI


def recipe_sentences(recipe: Recipe) -> Iterator[str]:
    """Describe the method, the splitter, the growth into cells and the settings."""
    grows, software = recipe.nuclei is not None, f"cellgauge {__version__}"
    objects, channel = ("Nuclei", recipe.nuclei) if grows else ("Cells", recipe.channel)
    if recipe.nuclei == GIVEN_NUCLEI:
        yield f"Nuclei were given to {software} as masks."
    else:
        where = "" if channel is None else f" in channel {channel}"
        yield f"{objects} were segmented{where} in {software} with {method_in_words(recipe)}."
        splitter = SPLITTERS[recipe.split]
        if splitter.description and not recipe.keeps_labels:
            yield f"Touching {objects.lower()} were separated by {_cited(splitter)}."
    if grows and (recipe.channel is None or recipe.cell_settings.ring):
        yield "A ring around each nucleus stood for its cytoplasm."
    elif grows:
        guide = ", guided by a network fine-tuned on annotated cells" * bool(recipe.cell_model)
        yield (
            f"Each nucleus was grown into a cell through channel {recipe.channel} by seeded "
            f"propagation (after Jones, Carpenter & Golland, CVBIA 2005){guide}."
        )
    yield _settings(recipe)
    for column, low, high in recipe.keep:
        ends = {"at least": low, "at most": high}
        limits = [f"{words} {_value(end)}" for words, end in ends.items() if end is not None]
        yield f"Objects were kept if their {column} was {' and '.join(limits) or 'known'}."


def method_in_words(recipe: Recipe) -> str:
    """Name a recipe's method, with its citation."""
    method = recipe.declared_method
    words = _cited(method)
    if method.packages:
        words += f", version {version(method.packages[0])}"
        words += f", with the model {recipe.settings['method.weights']}"
    if method.uses_model and recipe.model:
        words += ", fine-tuned on annotated cells"
    if method.subtracts(recipe.common.background):
        words += " after background subtraction by morphological opening"
    return words


def _settings(recipe: Recipe) -> str:
    specs = recipe.specs
    changed = [
        f"{specs[name].label.lower()}: {_value(value)} {specs[name].unit}".strip()
        for name, value in recipe.settings.items()
        if value != specs[name].default and name != "background"
    ]
    if changed:
        return f"Settings were the defaults, except for these: {'; '.join(changed)}."
    if recipe.keeps_labels:
        return "All settings were the defaults."
    return (
        "Settings were the defaults: the typical diameter was estimated from each image, holes "
        "were filled, and objects under a third of that diameter across were discarded."
    )


def _cited(step: Method | Splitter) -> str:
    words = step.description or step.title
    return f"{words} ({step.citation})" if step.citation else words


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
