"""The public call: learn from the drawn cells, and keep the result only if its gain holds up."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored, span
from cellgauge.imaging.threads import worker_budget
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.network.model import Model
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import LOOKS_PARTIAL, ReadOptions, gather
from cellgauge.study.learning.check import FOLDS, Check, cross_validate, cross_validate_choice
from cellgauge.study.learning.fitting import fit
from cellgauge.study.learning.learned import LearnedRecipe, Learning
from cellgauge.study.learning.regions import DrawnRegion
from cellgauge.study.learning.supervision import Supervision
from cellgauge.study.learning.training_set import TrainingSet
from cellgauge.study.lineup import method_names
from cellgauge.study.match_errors import MatchErrors

#: Steps of training for the first model, which is shown at once, and for each fold of the check.
_FIRST_STEPS = 56
#: The final model goes on from the first, for this many steps for each cell, within limits.
_STEPS_PER_CELL, _FINAL_STEPS = 3, (80, 2400)
#: The learning rates of the first model and the folds, and of the final one.
_FIRST_RATE, _FINAL_RATE = 5e-3, 3e-3
#: If the final steps still lower the error by this much, the folds were too short to be fair.
_LATE_GAIN = 0.06
_EDGE_ONLY = "The network is unchanged; only how far to grow the outlines was learnt."


def learn(
    images: Any,
    references: Any,
    *,
    partial: bool = False,
    start: Recipe | None = None,
    methods: Sequence[str] | None = None,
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
    preview: Callable[[Recipe], object] | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> LearnedRecipe:
    """Teach the default's network to segment as your references do.

    Parameters
    ----------
    images, references
        One of each, two lists, or two folders. A few complete patches of ten cells are enough.
    partial
        Only some cells are drawn, so undrawn ones count against nothing.
    start
        The recipe to beat; learning goes on from its weights. By default it is the first of
        ``methods``, or ``auto``.
    fixed
        Settings that stay as ``start`` has them, or that are held at given values. Otherwise
        ``edge``, ``sensitivity`` and ``splitting`` return to 0, since the network learns them.
    seed
        Equal seeds give equal weights on one machine.
    nuclei
        The nuclear channel, if the references are whole cells that grow from nuclei.
    preview
        Is called with a first recipe as soon as there is one. That recipe has not been checked.
    progress, cancel
        As in :func:`cellgauge.segment`.

    The other arguments are those of :func:`cellgauge.tune`. Training always runs on this machine,
    whatever the ``scheduler``.

    Returns
    -------
    LearnedRecipe
        A recipe like any other, whose ``report`` holds the cross-validated score. It is ``start``
        unless cells that a model did not learn from show a gain.

    Examples
    --------
    >>> recipe = learn(images, references)  # doctest: +SKIP
    >>> labels = recipe.run(other_image)  # doctest: +SKIP
    """
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}.")
    start = LearnedRecipe.of(start or Recipe.create(method_names(methods)[0]), None)
    channels: dict[str, Any] = {"channel": channel, "nuclei": nuclei}
    start = replace(start, **{key: value for key, value in channels.items() if value is not None})
    if isinstance(fixed, Mapping):
        start = start.with_settings(fixed)
    rng = np.random.default_rng(seed)
    sources, unpaired = gather(
        images, references, None, None, (pattern, reference_pattern), channel_files
    )
    options = ReadOptions(partial, include_border, axes, spacing, start.outlined_channel)

    with monitored(progress, cancel), worker_budget(workers):
        with span(0, 0.05):
            drawn = TrainingSet(
                [sources[i] for i in rng.permutation(len(sources))], options, start, fixed
            )
        with span(0.05, 0.2):
            first = fit(drawn.model, drawn.taught, _FIRST_STEPS, _FIRST_RATE, rng)
        if preview:
            preview(drawn.recipe_with(first))
        with span(0.2, 1):
            final, check = _finish(drawn, first, rng)
        recipe, notes = drawn.recipe_with(final), drawn.notes
        if check and not check.shows_gain and drawn.may_move_edge:
            moved, edge_check = _move_edge(drawn)
            if edge_check.shows_gain:
                recipe, check, notes = moved, edge_check, (_EDGE_ONLY, *notes)

    improved = bool(check and check.shows_gain)
    report = Learning(
        improved,
        error_before=check.before.mean if check else None,
        error_after=check.after.mean if check else None,
        p=check.p if check else None,
        cells=drawn.cells,
        images=drawn.images,
        notes=notes + (LOOKS_PARTIAL,) * (drawn.looks_partial and not improved),
        unpaired=tuple(unpaired),
        failures=tuple(map(str, drawn.failures)),
    )
    return LearnedRecipe.of(recipe if improved else start, report)


def _finish(
    drawn: TrainingSet, first: Model, rng: np.random.Generator
) -> tuple[Model, Check | None]:
    """Train the first model on, and cross-validate for no longer than it takes to show a gain."""
    final_steps = int(np.clip(_STEPS_PER_CELL * drawn.cells, *_FINAL_STEPS))
    fold_models = [drawn.model] * FOLDS

    def check_after(steps: int, rate: float) -> Check | None:
        def learn_from(fold: int, taught: list[Supervision]) -> Callable[[DrawnRegion], IntArray]:
            fold_models[fold] = fit(fold_models[fold], taught, steps, rate, rng)
            return drawn.segmenter(drawn.recipe_with(fold_models[fold]))

        return cross_validate(drawn.taught, drawn.errors, drawn.judges, learn_from)

    with span(0, 0.45):
        check = check_after(max(_FIRST_STEPS, final_steps // FOLDS), _FIRST_RATE)
    if check is None:
        return first, None
    with span(0.45, 0.7):
        final = fit(first, drawn.taught, final_steps, _FINAL_RATE, rng)
    if check.shows_gain:
        return final, check
    early, late = (drawn.errors_of(drawn.recipe_with(model)).mean for model in (first, final))
    if early - late < _LATE_GAIN:
        return final, check
    with span(0.7, 1):
        return final, check_after(final_steps, _FINAL_RATE)


def _move_edge(drawn: TrainingSet) -> tuple[Recipe, Check]:
    """Keep the weights and choose ``edge``: one number can show a gain on fewer cells."""
    unmoved = drawn.recipe_with(drawn.model)
    recipes = [unmoved.with_settings({"edge": edge}) for edge in unmoved.specs["edge"].tune]
    best, check = cross_validate_choice(
        [each.region for each in drawn.taught],
        MatchErrors.joined(drawn.errors),
        drawn.judges,
        [drawn.errors_of(recipe) for recipe in recipes],
    )
    return recipes[best], check
