"""``cellgauge segment``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from cellgauge.cli import common
from cellgauge.core.errors import InputError


def _remembered(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The folder remembers these")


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
    nuclei: common.NucleiOption = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=LOW:HIGH",
            help="Keep only the cells in this range, such as area=50:400. Repeat for more.",
        ),
    ] = None,
    channel_files: common.ChannelFilesOption = None,
    axes: common.AxesOption = None,
    spacing: common.SpacingOption = None,
    pattern: common.PatternOption = None,
    conditions: Annotated[
        str | None,
        _remembered(
            "RULE",
            "Where conditions come from: subfolders (at first), none, a plate map's file, or a "
            "pattern of names such as '{condition}_*'.",
        ),
    ] = None,
    plot: Annotated[
        str | None, _remembered("COLUMN", "The measurement to plot by condition.")
    ] = None,
    references: Annotated[
        Path | None, _remembered("DIR", "Drawn cells, for the report's bias in each condition.")
    ] = None,
    outlines: Annotated[
        list[str] | None,
        _remembered("KIND", "Also save each mask as a roiset or as geojson. Repeat for both."),
    ] = None,
    workers: common.WorkersOption = None,
    scheduler: common.SchedulerOption = None,
) -> None:
    """Find the cells in images, and save masks, measurements and a contact sheet.

    Run it again to resume: only what is missing or has changed is redone.

    Examples:
      cellgauge segment images -o masks
      cellgauge segment plate -o masks --recipe recipe.json --channel DAPI
      cellgauge segment plate -o cells --nuclei DAPI --channel actin --conditions map.csv
      cellgauge segment a.tif b.tif -o masks --method kmeans --set k=4
    """  # noqa: D406, D407
    from cellgauge.study.experiment import segment_files
    from cellgauge.study.experiment.store import RECIPE
    from cellgauge.study.experiment.updating import holds_recipe

    recipe = common.recipe_from_options(method, split, settings, recipe_file)
    if nuclei is not None:
        recipe = replace(recipe, nuclei=nuclei)
    if keep:
        recipe = recipe.with_keep(common.parse_settings(keep, "--keep", "area=50:400"))
    saved = (output / RECIPE).resolve()
    if recipe_file and recipe_file.resolve() == saved and not holds_recipe(saved, recipe):
        raise InputError(f"The changed recipe would replace {recipe_file}; choose another folder.")
    with common.progress_bar("Segmenting") as progress:
        run = segment_files(
            recipe,
            images,
            output,
            pattern=pattern,
            channel_files=channel_files,
            channel=channel,
            axes=axes,
            spacing=common.parse_spacing(spacing),
            conditions=conditions,
            plot=plot,
            references=references,
            outlines=outlines or None,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    for line in (*run.notes, *run.failures):
        common.warn(str(line))
    if run.segmented or run.kept:
        common.say(str(run))
    if run.failures:
        raise typer.Exit(1)
