"""The ``learn`` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cellgauge.cli import common, compare
from cellgauge.core.errors import InputError


def learn(
    images: compare.ImagesArgument,
    references: compare.ReferencesArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The recipe to write (.json).")
    ],
    partial: common.PartialOption = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting to hold fixed. Repeat for more."
        ),
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved recipe to go on from.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal weights.")] = 0,
    include_border: compare.BorderOption = False,
    channel: common.ChannelOption = None,
    nuclei: common.NucleiOption = None,
    channel_files: common.ChannelFilesOption = None,
    axes: common.AxesOption = None,
    spacing: common.SpacingOption = None,
    pattern: common.PatternOption = None,
    reference_pattern: compare.ReferencePatternOption = None,
    workers: common.WorkersOption = None,
) -> None:
    """Teach the default to segment as your references do, and save it as a recipe."""
    from cellgauge.recipe.recipe import Recipe
    from cellgauge.study import learning

    if output.suffix.lower() != ".json" or output.is_dir():
        raise InputError(f"The output must be a .json file, such as recipe.json, not {output}.")
    if recipe and output.resolve() == recipe.resolve():
        raise InputError(f"{output} is the recipe to start from; write to another file.")
    if output.exists() and not _is_learned(output):
        raise InputError(f"{output} is not a recipe that learn wrote; choose another name.")
    with common.progress_bar("Learning") as progress:
        learned = learning.learn(
            images,
            references,
            partial=partial,
            start=Recipe.load(recipe) if recipe else None,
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
            progress=progress,
        )
    learned.save(output)
    common.say(f"{learned.report}\nWrote {output}.")
    if report := learned.report:
        for sentence in (*report.unpaired, *report.failures):
            common.warn(sentence)
        if report.failures:
            raise typer.Exit(1)


def _is_learned(path: Path) -> bool:
    try:
        return "learning" in json.loads(path.read_bytes())
    except ValueError, TypeError:
        return False
