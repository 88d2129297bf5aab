"""The comparison in words for the methods section of a paper."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cellgauge import __version__
from cellgauge.study.comparison.wording import counted, listed, number
from cellgauge.study.recipe_in_words import method_in_words, recipe_sentences

if TYPE_CHECKING:
    from cellgauge.study.comparison.result import Comparison

_ORIGINS = {
    "drawn": "given as labels or drawn by hand",
    "traced": "traced along their edges",
    "outlined": "outlined from a click by a convolutional network",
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
    yield from recipe_sentences(recipe)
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
        words = [method_in_words(recipes[name]) if name in recipes else name for name in others]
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
    if others and not standings.can_group:
        yield "There were too few images for tests of significance."
    elif others:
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
