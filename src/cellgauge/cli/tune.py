"""The ``tune`` command."""

from pathlib import Path
from typing import Annotated

import typer

from cellgauge.cli import common, compare
from cellgauge.core.errors import InputError


def tune(
    images: compare.ImagesArgument,
    references: compare.ReferencesArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The recipe to write (.json).")
    ],
    partial: common.PartialOption = False,
    methods: compare.MethodsOption = None,
    baselines: compare.BaselinesOption = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting to hold fixed. Repeat for more."
        ),
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved recipe to start from.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds.")] = 0,
    include_border: compare.BorderOption = False,
    channel: common.ChannelOption = None,
    nuclei: common.NucleiOption = None,
    channel_files: common.ChannelFilesOption = None,
    axes: common.AxesOption = None,
    spacing: common.SpacingOption = None,
    pattern: common.PatternOption = None,
    reference_pattern: compare.ReferencePatternOption = None,
    workers: common.WorkersOption = None,
    scheduler: common.SchedulerOption = None,
) -> None:
    """Find the method and settings that best repeat your references, and save them as a recipe.

    Ctrl+C stops the search and saves the best so far.
    """
    import signal
    from threading import Event

    from cellgauge.recipe.recipe import Recipe
    from cellgauge.study import lineup, tuning

    if output.suffix.lower() != ".json" or output.is_dir():
        raise InputError(f"The output must be a .json file, such as recipe.json, not {output}.")
    if recipe and output.resolve() == recipe.resolve():
        raise InputError(f"{output} is the recipe to start from; write to another file.")
    if output.exists() and not _is_tuned(output):
        raise InputError(
            f"{output} is not a recipe that tune wrote; move it or choose another name."
        )
    names = lineup.method_names(methods or None, baselines)
    start = Recipe.load(recipe) if recipe else None
    stop = Event()
    usual_handler = signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        with common.progress_bar("Tuning") as progress:
            tuned = tuning.tune(
                images,
                references,
                partial=partial,
                start=start,
                methods=names,
                fixed=common.parse_settings(assignments),
                seed=seed,
                include_border=include_border,
                axes=axes,
                spacing=common.parse_spacing(spacing),
                channel=channel,
                nuclei=nuclei,
                channel_files=channel_files,
                pattern=pattern,
                reference_pattern=reference_pattern,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
                cancel=stop.is_set,
            )
    finally:
        signal.signal(signal.SIGINT, usual_handler)
    if tuned.report is None:
        raise InputError("Stopped before anything was tried, so no recipe was written.")
    tuned.save(output)
    common.say(f"{tuned.report}\nWrote {output}: {lineup.describe(tuned)}.")
    for sentence in (*tuned.report.unpaired, *tuned.report.failures):
        common.warn(sentence)
    if tuned.report.failures:
        raise typer.Exit(1)


def _is_tuned(path: Path) -> bool:
    """Say whether a file holds a tuned recipe that nobody has edited since."""
    from cellgauge.study.tuned_recipe import TunedRecipe

    try:
        return TunedRecipe.load(path).report is not None
    except InputError:
        return False
