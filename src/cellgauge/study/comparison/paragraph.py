"""The comparison in words for the methods section of a paper."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import TYPE_CHECKING

from cellgauge import __version__
from cellgauge.methods.method import Method
from cellgauge.methods.registry import SPLITTERS
from cellgauge.methods.splitter import Splitter
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.wording import counted, listed, number

if TYPE_CHECKING:
    from cellgauge.study.comparison.result import Comparison

_ORIGINS = {
    "drawn": "given as labels or drawn by hand",
    "traced": "traced along their edges",
    "outlined": "outlined semi-automatically from a click",
    "copied": "accepted from a segmentation",
}


def methods_paragraph(comparison: Comparison) -> str:
    """Describe the chosen method, the reference, the rivals and the score, with citations."""
    if comparison.best is None:
        return ""
    parts = _method(comparison), _reference(comparison), _rivals(comparison), _result(comparison)
    return " ".join(sentence for part in parts for sentence in part)


def _method(comparison: Comparison) -> Iterable[str]:
    name, software = str(comparison.best), f"cellgauge {__version__}"
    if (recipe := comparison.recipe) is None:
        yield f"Cells were segmented with {name}, and the segmentation was evaluated in {software}."
        return
    channel = "" if recipe.channel is None else f" in channel {recipe.channel}"
    yield f"Cells were segmented{channel} in {software} with {_in_words(recipe)}."
    splitter = SPLITTERS[recipe.split]
    if splitter.description and not recipe.keeps_labels:
        yield f"Touching cells were separated by {_cited(splitter)}."
    specs = recipe.specs
    changed = [
        f"{specs[name].label.lower()}: {_value(value)} {specs[name].unit}".strip()
        for name, value in recipe.settings.items()
        if value != specs[name].default and name != "background"
    ]
    if changed:
        yield f"Settings were the defaults, except for these: {'; '.join(changed)}."
    elif recipe.keeps_labels:
        yield "All settings were the defaults."
    else:
        yield (
            "Settings were the defaults: the cell diameter was estimated from each image, holes "
            "were filled, and objects under a third of that diameter across were discarded."
        )
    if held_out := comparison.standings.total(name, "held_out"):
        yield (
            f"The settings were tuned to {counted(held_out, 'reference cell')}, each of which was "
            "scored by cross-validation, with settings that were chosen without it."
        )


def _reference(comparison: Comparison) -> Iterable[str]:
    standings = comparison.standings
    cells = counted(standings.total(str(comparison.best), "cells"), "cell")
    if standings.complete_images == standings.images:
        extent = "in which every cell was annotated"
    elif standings.is_blind:
        extent = "in which only selected cells were annotated"
    else:
        extent = "in which every cell was annotated within chosen regions"
    border = "included" if comparison.options.include_border else "excluded"
    yield (
        f"The method was chosen against a reference of {cells} from "
        f"{counted(standings.images, 'image')}, {extent}; cells that touch the image border were "
        f"{border}."
    )
    if set(standings.origins) - {"drawn"}:
        shares = [f"{count:,} {_ORIGINS[kind]}" for kind, count in standings.origins.most_common()]
        yield f"Of the annotated cells, {listed(shares).replace(' ', ' were ', 1)}."
    if standings.excluded:
        yield (
            f"The {counted(standings.excluded, 'cell')} that a method had supplied or been trained "
            "on did not count towards its score."
        )
    if standings.binary:
        yield "The reference was a binary mask, so only the foreground was evaluated."
    if comparison.answers:
        yield (
            f"In addition, {counted(len(comparison.answers), 'object')} on which the leading "
            "methods disagreed were classified by eye as cell or not."
        )


def _rivals(comparison: Comparison) -> Iterable[str]:
    if others := comparison.advice.order[1:]:
        recipes = comparison.recipes
        words = [_in_words(recipes[name]) if name in recipes else name for name in others]
        # Two recipes of one method would read the same.
        words = [
            f'{text}, as in the recipe "{name}"'
            if name in recipes and name != recipes[name].method
            else text
            for name, text in zip(others, words, strict=True)
        ]
        yield f"It was compared with {listed(words, '; ')}."
    added = (
        "false objects outside the annotation could not be counted"
        if comparison.standings.is_blind
        else "each false object counting as 1"
    )
    yield (
        "Accuracy was measured as the match error, the mean over the reference cells of 1 minus "
        f"the intersection over union with the object that overlaps the cell most ({added})."
    )


def _result(comparison: Comparison) -> Iterable[str]:
    standings, advice = comparison.standings, comparison.advice
    best, *others = (row for row in comparison.rows if row.rank)
    interval = "" if best.low is None else f" (95% CI {best.low:.3f} to {best.high:.3f})"
    errors = sorted({number(row.match_error) for row in others})
    rest = f", against {' to '.join(dict.fromkeys(errors[:1] + errors[-1:]))} for the other"
    rest = rest + "s" * (len(others) > 1) if others else ""
    yield f"The match error of the chosen method was {number(best.match_error)}{interval}{rest}."
    if best.name != standings.ranked[0].name:
        yield (
            "It was preferred to the method with the lowest measured error because its error was "
            "expected to be lower on further images."
        )
    if others:
        ranking = standings.rankings["match_error"]
        beaten = sum(
            ranking.differ(best.name, name) and standings.errors[name] > standings.errors[best.name]
            for name in advice.order[1:]
        )
        share = {0: "none", len(others): "all"}.get(beaten, str(beaten))
        rivals = f"{share} of the {len(others)} others"
        yield (
            f"It was significantly better than {rivals if len(others) > 1 else 'the other'} "
            if beaten
            else "No difference in its favour was significant "
        ) + f"(two-sided t-tests paired by {standings.unit}, Bonferroni-corrected p < 0.05)."
    yield (
        "The overlap of each cell with its mask was plotted as TET against TEE (Dima et al., "
        "Cytometry A 79:545, 2011)."
    )


def _in_words(recipe: Recipe) -> str:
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


def _cited(step: Method | Splitter) -> str:
    words = step.description or step.title
    return f"{words} ({step.citation})" if step.citation else words


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
