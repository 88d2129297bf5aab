"""The public call: read a sample, search it, and keep the result only if its gain holds up."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np

from cellgauge.core.errors import Cancelled, InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored, span
from cellgauge.imaging.threads import worker_budget
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.attempts import enrol
from cellgauge.study.comparison.rounds import Rounds
from cellgauge.study.examples import Example, ReadOptions, gather
from cellgauge.study.lineup import Methods, method_names, named_recipes
from cellgauge.study.tuned_recipe import TunedRecipe
from cellgauge.study.tuning.search import Space
from cellgauge.study.tuning.subjects import Sample, Subject
from cellgauge.study.tuning.validation import Validation

_DIAMETER_FACTORS = (0.5, 0.75, 1.0, 1.33, 2.0)
#: The share of the work that goes into choosing the start.
_CHOOSING = 0.25
_DISPUTED = (
    "The choice of method is open, as the leaders disagree on {:,} undrawn objects; "
    "draw every cell in a patch to settle it."
)
#: Images differ plainly in scale when one's cells are this many times as wide as another's.
_OTHER_SCALE = 1.5


def tune(
    images: Any,
    references: Any,
    *,
    partial: bool = False,
    start: Recipe | None = None,
    methods: Methods | None = None,
    fixed: Collection[str] | Mapping[str, Any] = (),
    seed: int = 0,
    include_border: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    nuclei: Channel | None = None,
    pattern: str | None = None,
    reference_pattern: str | None = None,
    channel_files: ChannelFiles | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> TunedRecipe:
    """Find the method and settings with the lowest match error against your references.

    Parameters
    ----------
    images, references
        One of each, two lists, or two folders.
    partial
        Only some cells are drawn, so undrawn ones count against nothing.
    start
        The recipe to beat, whose channels and learned weights stay. By default it is the one that
        :func:`cellgauge.compare` advises among ``methods``.
    methods
        The methods to try; as in :func:`cellgauge.compare`.
    fixed
        Settings that stay as ``start`` has them, such as ``["diameter"]``, or that are held at
        given values, such as ``{"diameter": 30}``.
    seed
        Decides the folds, and which images are searched when there are too many for all.
    include_border, axes, spacing, channel
        As in :func:`cellgauge.evaluate`.
    nuclei, pattern, reference_pattern, channel_files, workers, scheduler
        As in :func:`cellgauge.compare`. The search itself runs on this machine.
    progress, cancel
        As in :func:`cellgauge.segment`, but cancelling returns the best recipe so far.

    Returns
    -------
    TunedRecipe
        A recipe like any other, whose ``report`` holds the cross-validated score. It is ``start``
        unless the gain holds up on held-out cells.
    """
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    template = TunedRecipe.of(start or Recipe.create(), None)
    channels: dict[str, Any] = {"channel": channel, "nuclei": nuclei}
    template = replace(template, **{k: v for k, v in channels.items() if v is not None})
    candidates = dict(named_recipes(template, method_names(methods)))
    first = _holding({template.method: template} if start else candidates, fixed)
    rng = np.random.default_rng(seed)
    patterns = pattern, reference_pattern
    sources, unpaired = gather(images, references, None, None, patterns, channel_files)
    options = ReadOptions(partial, include_border, axes, spacing, template.outlined_channel)
    name, recipe = next(iter(first.items()))
    notes: list[str] = []
    try:
        with monitored(progress, cancel), worker_budget(workers):
            sample = Sample([sources[i] for i in rng.permutation(len(sources))], options)
            if start is None:
                with span(0, _CHOOSING):
                    name, recipe, notes = _advised(sample.examples, first, fixed)
            cache = StageCache()
            subjects = [Subject(example, recipe, cache) for example in sample.examples]
            space = _space(subjects, recipe, candidates.values(), fixed)
            with span(_CHOOSING, searching := 0.7 if sample.rest else 1):
                validation = Validation(subjects, space, rng)
            with span(searching, 1):
                validation.test_on(sample.rest, options, scheduler)
    except Cancelled:  # Not even the start has been scored.
        return TunedRecipe.of(recipe, None)
    report = validation.report()
    report = replace(
        report,
        start=name,
        notes=(*notes, *report.notes),
        unpaired=tuple(unpaired),
        failures=tuple(map(str, sample.failures + validation.failures)),
    )
    return TunedRecipe.of(validation.best if report.improved else recipe, report)


def _holding(recipes: Mapping[str, Recipe], fixed: Collection[str]) -> dict[str, Recipe]:
    """Keep the recipes that have all the fixed settings, and give them any values."""
    held, errors = {}, []
    for name, recipe in recipes.items():
        try:
            values = {key: recipe.settings[recipe.full_name(key)] for key in fixed}
            held[name] = recipe.with_settings(fixed if isinstance(fixed, Mapping) else values)
        except InputError as error:
            errors.append(error)
    if not held:
        raise errors[0] if errors else InputError("There is no method to tune; give one.")
    return held


def _advised(
    examples: Sequence[Example], recipes: Mapping[str, Recipe], fixed: Collection[str]
) -> tuple[str, Recipe, list[str]]:
    """Return the name and recipe of the comparison's first row, and any doubt about it."""
    first = next(iter(recipes.values()))
    keeps_splitter = any(first.full_name(name).startswith("split.") for name in fixed)
    rounds = Rounds(examples, in_full=False)
    (result,) = rounds.run(enrol(list(recipes.items())), () if keeps_splitter else recipes)
    name = result.rows[0].name
    doubt = [_DISPUTED.format(len(result.advice.disputed))] if result.advice.disputed else []
    return name, result.recipes[name], doubt


def _space(
    subjects: Sequence[Subject], start: Recipe, others: Iterable[Recipe], fixed: Collection[str]
) -> Space:
    fixed = [start.full_name(name) for name in fixed]
    if start.keeps_labels or any(subject.example.reference.binary for subject in subjects):
        fixed += [name for name in start.settings if name.startswith("split.")]
    if start.keeps_labels:  # Another tool scales the image itself, and is too slow to run idly.
        fixed += ["diameter", "log", "background"]
    # A setting that is held must go on meaning something, and another tool's trials take too long.
    rivals = tuple(
        start.with_method(other.method)
        for other in others
        if other.method != start.method
        and not other.keeps_labels
        and not any(name.startswith("method.") for name in fixed)
    )
    return Space(start, rivals, _diameters(subjects, start), fixed)


def _diameters(subjects: Sequence[Subject], start: Recipe) -> tuple[float, ...]:
    """List the diameters to try in place of each image's own, unless the images differ in scale."""
    estimates = [subject.diameter for subject in subjects if subject.drawn_diameter]
    drawn = [subject.drawn_diameter for subject in subjects if subject.drawn_diameter]
    if _differ(estimates) and _differ(drawn):
        return ()
    diameter = median_low(estimates)
    tried = [factor * diameter for factor in _DIAMETER_FACTORS]
    if start.nuclei is None and _differ([diameter, median_low(drawn)]):
        tried.append(median_low(drawn))
    low, high = start.specs["diameter"].limits or (0, np.inf)
    return tuple(round(one, 1) for one in tried if low <= one <= high)


def _differ(diameters: Sequence[float]) -> bool:
    return max(diameters) > _OTHER_SCALE * min(diameters)
