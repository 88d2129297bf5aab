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
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.examples import LOOKS_PARTIAL, ReadOptions, gather
from cellgauge.study.learning.check import FOLDS, cross_validate
from cellgauge.study.learning.fitting import fit
from cellgauge.study.learning.learned import LearnedRecipe, Learning
from cellgauge.study.learning.regions import DrawnRegion
from cellgauge.study.learning.supervision import Supervision
from cellgauge.study.learning.training_set import TrainingSet
from cellgauge.study.lineup import method_names

#: Steps of training for the first model, which is shown at once, and for each fold of the check.
_FIRST_STEPS, _FOLD_STEPS = 32, 24
#: The final model goes on from the first, for this many steps for each cell, within limits.
_STEPS_PER_CELL, _FINAL_STEPS = 2, (48, 1200)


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
        steps = int(np.clip(_STEPS_PER_CELL * drawn.cells, *_FINAL_STEPS))
        with span(0.05, 0.25):
            first = fit(drawn.model, drawn.taught, _FIRST_STEPS, rng)
        if preview:
            preview(drawn.recipe_with(first))

        def learn_from(taught: list[Supervision]) -> Callable[[DrawnRegion], IntArray]:
            model = fit(drawn.model, taught, max(_FOLD_STEPS, steps // FOLDS), rng)
            return drawn.segmenter(drawn.recipe_with(model))

        with span(0.25, 0.7):
            check = cross_validate(drawn.taught, drawn.errors, drawn.judges, learn_from)
        recipe: Recipe = start
        if improved := bool(check and check.shows_gain):
            with span(0.7, 1):
                recipe = drawn.recipe_with(fit(first, drawn.taught, steps, rng))

    report = Learning(
        improved,
        error_before=check.before.mean if check else None,
        error_after=check.after.mean if check else None,
        p=check.p if check else None,
        cells=drawn.cells,
        images=drawn.images,
        notes=drawn.notes + (LOOKS_PARTIAL,) * (drawn.looks_partial and not improved),
        unpaired=tuple(unpaired),
        failures=tuple(map(str, drawn.failures)),
    )
    return LearnedRecipe.of(recipe, report)
