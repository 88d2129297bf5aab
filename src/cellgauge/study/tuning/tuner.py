"""The public call: read a sample, search it, and keep the result only if its gain holds up."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np

from cellgauge.core.errors import Cancelled, InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored, span
from cellgauge.imaging.threads import worker_budget
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import ReadOptions, gather
from cellgauge.study.lineup import method_names
from cellgauge.study.tuning.search import Space
from cellgauge.study.tuning.subjects import Sample, Subject
from cellgauge.study.tuning.tuned import TunedRecipe
from cellgauge.study.tuning.validation import Validation

_DIAMETER_FACTORS = (0.5, 0.75, 1.33, 2.0)
#: Images differ plainly in scale when one's cells are this many times as wide as another's.
_OTHER_SCALE = 1.5
#: A diameter whose relative standard error is larger does not stand for the experiment.
_MOST_UNCERTAINTY = 0.06


def tune(
    images: Any,
    references: Any,
    *,
    partial: bool = False,
    start: Recipe | None = None,
    methods: Sequence[str] | None = None,
    fixed: Collection[str] = (),
    seed: int = 0,
    include_border: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    pattern: str | None = None,
    reference_pattern: str | None = None,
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
        The recipe to beat. By default it is the first of ``methods`` with its own defaults.
    methods
        The methods to try; the everyday ones by default.
    fixed
        Settings that stay as ``start`` has them, such as ``["diameter"]``.
    seed
        Decides the folds, and which images are searched when there are too many for all.
    include_border, axes, spacing, channel
        As in :func:`cellgauge.evaluate`.
    pattern, reference_pattern, workers, scheduler
        As in :func:`cellgauge.compare`. The search itself runs on this machine.
    progress, cancel
        As in :func:`cellgauge.segment`, but cancelling returns the best recipe so far.

    Returns
    -------
    TunedRecipe
        A recipe like any other, whose ``report`` holds the cross-validated score. It is ``start``
        unless the gain holds up on held-out cells. It keeps the diameter that it resolved, except
        for images that plainly differ in scale, or if it rests on a few very unequal cells.
    """
    names = method_names(methods)
    start = start or Recipe.create(names[0])
    fixed = [start.full_name(name) for name in fixed]
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    rng = np.random.default_rng(seed)
    sources, unpaired = gather(images, references, patterns=(pattern, reference_pattern))
    reading = ReadOptions(partial, include_border, axes, spacing, channel)
    try:
        with monitored(progress, cancel), worker_budget(workers):
            sample = Sample([sources[i] for i in rng.permutation(len(sources))], reading, start)
            space = _space(sample.subjects, start, names, fixed)
            with span(0, searching := 0.7 if sample.rest else 1):
                validation = Validation(sample.subjects, space, rng)
            with span(searching, 1):
                validation.test_on(sample.rest, reading, scheduler)
    except Cancelled:  # Not even the start has been scored.
        return TunedRecipe.of(start, None)
    failures = tuple(map(str, sample.failures + validation.failures))
    report = replace(validation.report(), unpaired=tuple(unpaired), failures=failures)
    return TunedRecipe.of(validation.best if report.improved else space.start, report)


def _space(
    subjects: Sequence[Subject], start: Recipe, methods: Sequence[str], fixed: Collection[str]
) -> Space:
    diameters: tuple[float, ...] = ()
    with_cells = [subject for subject in subjects if subject.drawn_diameter]
    estimates = [subject.diameter for subject in with_cells]
    drawn = [subject.drawn_diameter for subject in with_cells]
    if "diameter" not in fixed and not (_differ(estimates) and _differ(drawn)):
        low, high = start.specs["diameter"].limits or (0, np.inf)
        diameter = float(np.clip(median_low(estimates), low, high))
        others = [factor * diameter for factor in _DIAMETER_FACTORS]
        if _differ([diameter, median_low(drawn)]):  # The estimate is far off; start afresh too.
            others.append(median_low(drawn))
        diameters = (diameter, *(round(other, 1) for other in others if low <= other <= high))
        if not _is_uncertain(with_cells):
            start = _with_diameter(start, diameter, estimates, fixed)
    if any(subject.example.reference.binary for subject in subjects):
        fixed = [*fixed, *(name for name in start.settings if name.startswith("split."))]
    rivals = tuple(
        replace(start, method=name, method_settings=Recipe.create(name).method_settings)
        for name in methods
        if name != start.method
    )
    return Space(start, rivals, diameters, fixed)


def _with_diameter(
    start: Recipe, diameter: float, estimates: Sequence[float], fixed: Collection[str]
) -> Recipe:
    """Keep an estimated diameter, but let later images at plainly another scale have their own."""
    kept = start.with_settings({"diameter": diameter})
    if start.common.diameter or "rescale" in fixed:
        return kept
    yielding = kept.with_settings({"rescale": True})
    in_use = {yielding.common.diameter_for(estimate.__float__) for estimate in estimates}
    return yielding if in_use == {diameter} else kept


def _is_uncertain(subjects: Sequence[Subject]) -> bool:
    """Say whether the objects are too few, for how much they vary, to fix the typical size."""
    widths = np.concatenate([subject.log_widths for subject in subjects])
    return len(widths) > 1 and bool(widths.std(ddof=1) / len(widths) ** 0.5 > _MOST_UNCERTAINTY)


def _differ(diameters: Sequence[float]) -> bool:
    return max(diameters) > _OTHER_SCALE * min(diameters)
