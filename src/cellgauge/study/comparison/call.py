"""The public call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cellgauge.core.atomic import PathLike
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.attempts import enrol
from cellgauge.study.comparison.journal import Journal
from cellgauge.study.comparison.result import Comparison
from cellgauge.study.comparison.rounds import Rounds
from cellgauge.study.examples import ReadOptions, gather
from cellgauge.study.lineup import method_names
from cellgauge.study.tuning.tuned import TunedRecipe


def compare(
    images: Any,
    references: Any,
    *,
    partial: bool = False,
    methods: Sequence[str] | None = None,
    baselines: bool = False,
    splitters: bool = True,
    recipes: Mapping[str, Recipe | PathLike] | None = None,
    masks: Mapping[str, Any] | None = None,
    conditions: Sequence[str] | None = None,
    include_border: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    pattern: str | None = None,
    reference_pattern: str | None = None,
    output: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Comparison:
    """Run every method on your images, and rank them by match error against your references.

    Parameters
    ----------
    images, references
        One of each, two lists, or two folders, whose files pair by name.
    partial
        Only some cells are drawn, so undrawn ones count against nothing.
    methods, baselines
        The methods to run, by default the everyday ones; whether to add Gharipour & Liew's.
    splitters
        Also run each splitter on the best method. A binary reference cannot rank them.
    recipes
        Further recipes, or their files, by name. A tuned one shows its held-out score on the
        cells that it was tuned to.
    masks
        Other tools' masks by name, each given as the references are.
    conditions
        A name for each image's condition. In a folder it is the image's subfolder.
    include_border, axes, spacing, channel
        As in :func:`cellgauge.evaluate`.
    pattern, reference_pattern
        Take only such files from a folder, and pair them by the ``*``: ``"*_ch1.tif"``.
    output
        A folder for the report and its tables. The scores of image files then wait there and not
        in memory, and a run that was interrupted resumes.
    workers, scheduler
        The cores to use, all by default; or the address of a dask.distributed scheduler.
    progress, cancel
        As in :func:`cellgauge.segment`.

    Returns
    -------
    Comparison
        Printing it gives the verdict, the ranked table and the rankings as ``A > B = C``.
    """
    saved = {
        name: recipe if isinstance(recipe, Recipe) else TunedRecipe.load(recipe)
        for name, recipe in (recipes or {}).items()
    }
    names = method_names(methods, baselines)
    contestants = enrol(names, saved, list(masks or ()))
    sources, unpaired = gather(images, references, masks, conditions, (pattern, reference_pattern))
    on_disk = output is not None and all(source.is_stored for source in sources)
    journal = Journal(Path(output)) if output is not None and on_disk else None
    reading = ReadOptions(partial, include_border, axes, spacing, channel)
    rounds = Rounds(sources, reading, journal, workers=workers, scheduler=scheduler)
    with monitored(progress, cancel):
        (result,) = rounds.run(contestants, names if splitters else ())
        result.unpaired = tuple(unpaired)
        if output is not None:
            inputs = [
                path for path in (recipes or {}).values() if isinstance(path, str | os.PathLike)
            ]
            result.save(output, keep=inputs)
    return result
