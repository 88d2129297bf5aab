"""``cellgauge segment``."""

from pathlib import Path
from typing import Annotated

import typer

from cellgauge.cli import common
from cellgauge.core.errors import InputError


def segment(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGES...", help="Image files, or folders of them.")
    ],
    output: common.OutputFolder,
    method: common.MethodOption = None,
    split: common.SplitOption = None,
    settings: common.SetOption = None,
    recipe_file: common.RecipeOption = None,
    channel: common.ChannelOption = None,
    axes: common.AxesOption = None,
    spacing: common.SpacingOption = None,
    pattern: common.PatternOption = None,
    workers: common.WorkersOption = None,
    scheduler: common.SchedulerOption = None,
) -> None:
    """Find the cells in images, and save masks, measurements and a contact sheet.

    Run it again to resume: only what is missing or has changed is redone.

    Examples:
      cellgauge segment images -o masks
      cellgauge segment plate -o masks --recipe recipe.json --channel DAPI
      cellgauge segment a.tif b.tif -o masks --method kmeans --set k=4
    """  # noqa: D406, D407
    from cellgauge.study.experiment import segment_files
    from cellgauge.study.experiment.provenance import RECIPE, holds_recipe

    recipe = common.recipe_from_options(method, split, settings, recipe_file)
    saved = (output / RECIPE).resolve()
    if recipe_file and recipe_file.resolve() == saved and not holds_recipe(saved, recipe):
        raise InputError(f"The changed recipe would replace {recipe_file}; choose another folder.")
    with common.progress_bar("Segmenting") as progress:
        run = segment_files(
            recipe,
            images,
            output,
            pattern=pattern,
            channel=channel,
            axes=axes,
            spacing=common.parse_spacing(spacing),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    for failure in run.failures:
        common.warn(str(failure))
    if run.segmented or run.kept:
        common.say(str(run))
    if run.failures:
        raise typer.Exit(1)
