"""The public call."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from cellgauge.core.atomic import PathLike
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.io.output import writing_files
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.attempts import enrol
from cellgauge.study.comparison.journal import Journal
from cellgauge.study.comparison.result import Comparison, report_files
from cellgauge.study.comparison.rounds import Rounds
from cellgauge.study.examples import ReadOptions, gather
from cellgauge.study.lineup import Methods, method_names, named_recipes
from cellgauge.study.tuned_recipe import TunedRecipe


def compare(
    images: Any,
    references: Any,
    *,
    partial: bool = False,
    methods: Methods | None = None,
    baselines: bool = False,
    splitters: bool = True,
    recipes: Mapping[str, Recipe | PathLike] | None = None,
    masks: Mapping[str, Any] | None = None,
    conditions: Sequence[str] | None = None,
    include_border: bool = False,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    nuclei: Channel | None = None,
    pattern: str | None = None,
    reference_pattern: str | None = None,
    channel_files: ChannelFiles | None = None,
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
        The methods to run, as names or as functions from a 2D array to labels; by default the
        everyday ones and any installed tools. Whether to add Gharipour & Liew's baselines.
    splitters
        Also run each splitter on the best method, whose row then takes the best of them.
    recipes
        Further recipes, or their files, by name. A tuned one shows its held-out score on the
        cells that it was tuned to.
    masks
        Other tools' masks by name, each given as the references are.
    conditions
        A name for each image's condition. In a folder it is the image's subfolder.
    include_border, axes, spacing, channel
        As in :func:`cellgauge.evaluate`.
    nuclei
        The nuclear channel, for a reference of whole cells. Each method then finds the nuclei.
    pattern, reference_pattern
        Take only such files from a folder, and pair them by the ``*``: ``"*_ch1.tif"``.
    channel_files
        As in :func:`cellgauge.read_image`, for a folder with a file per channel.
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
        Printing it gives the verdict, the ranked table and the rankings as ``A > B = C``. Its
        ``best`` and ``recipe`` are the advice, and ``None`` if that rests on ``disputed`` objects.
    """
    files = [path for path in (recipes or {}).values() if not isinstance(path, Recipe)]
    saved = {
        str(name): recipe if isinstance(recipe, Recipe) else TunedRecipe.load(recipe)
        for name, recipe in (recipes or {}).items()
    }
    template = Recipe.create(channel=channel, nuclei=nuclei)
    if template.outlined_channel is None:
        named = (recipe.outlined_channel for recipe in saved.values())
        template = Recipe.create(channel=next((one for one in named if one is not None), None))
    own = named_recipes(template, method_names(methods, baselines))
    contestants = enrol([*own, *saved.items(), *dict.fromkeys(masks or ()).items()])
    patterns = pattern, reference_pattern
    sources, unpaired = gather(images, references, masks, conditions, patterns, channel_files)
    options = ReadOptions(partial, include_border, axes, spacing, template.outlined_channel)
    methods_in_use = [one.recipe.declared_method for one in contestants if one.recipe]
    # Nothing shows whether another tool's code or weights have changed since the last run.
    can_resume = all(source.is_stored for source in sources) and all(
        method.group != "external" for method in methods_in_use
    )
    journal = Journal(Path(output)) if output is not None and can_resume else None
    rounds = Rounds(sources, options, journal, workers=workers, scheduler=scheduler)
    reserving = (
        nullcontext() if output is None else writing_files(output, report_files(output, files))
    )
    with monitored(progress, cancel), reserving:
        (result,) = rounds.run(contestants, dict(own) if splitters else ())
        result = replace(result, unpaired=tuple(unpaired))
        if output is not None:
            result.save(output, keep=files)
    return result
