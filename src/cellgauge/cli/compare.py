"""The ``compare`` command."""

from pathlib import Path
from typing import Annotated

import typer

from cellgauge.cli import common
from cellgauge.core.errors import InputError

ImagesArgument = Annotated[Path, typer.Argument(help="An image, or a folder of them.")]
ReferencesArgument = Annotated[Path, typer.Argument(help="Its reference, or a folder of them.")]
MethodsOption = Annotated[
    list[str] | None,
    typer.Option("--method", metavar="NAME", help="Try only this method. Repeat for more."),
]
BaselinesOption = Annotated[
    bool, typer.Option("--baselines", help="Also try Gharipour & Liew's baseline methods.")
]
ReferencePatternOption = Annotated[
    str | None, typer.Option("--reference-pattern", help="The same for references: 'drawn_*.zip'.")
]
BorderOption = Annotated[
    bool, typer.Option("--include-border", help="Count the cells on the border too.")
]


def compare(
    images: ImagesArgument,
    references: ReferencesArgument,
    output: common.OutputFolder,
    partial: common.PartialOption = False,
    methods: MethodsOption = None,
    baselines: BaselinesOption = False,
    splitters: Annotated[bool, typer.Option(help="Try each splitter on the best method.")] = True,
    masks: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]DIR", help="Rank another tool's masks. Repeat for more."),
    ] = None,
    recipes: Annotated[
        list[str] | None,
        typer.Option(
            "--recipe", metavar="[NAME=]FILE", help="Rank a saved recipe. Repeat for more."
        ),
    ] = None,
    include_border: BorderOption = False,
    channel: common.ChannelOption = None,
    nuclei: common.NucleiOption = None,
    channel_files: common.ChannelFilesOption = None,
    axes: common.AxesOption = None,
    spacing: common.SpacingOption = None,
    pattern: common.PatternOption = None,
    reference_pattern: ReferencePatternOption = None,
    workers: common.WorkersOption = None,
    scheduler: common.SchedulerOption = None,
) -> None:
    """Rank every method against your references, and write report.html with its tables.

    Subfolders are conditions. A run that was interrupted resumes where it stopped.
    """
    from cellgauge.study import comparison

    with common.progress_bar("Comparing") as progress:
        result = comparison.compare(
            images,
            references,
            partial=partial,
            methods=methods or None,
            baselines=baselines,
            splitters=splitters,
            recipes=_by_name(recipes, "recipe"),
            masks=_by_name(masks, "masks"),
            include_border=include_border,
            axes=axes,
            spacing=common.parse_spacing(spacing),
            channel=channel,
            nuclei=nuclei,
            channel_files=channel_files,
            pattern=pattern,
            reference_pattern=reference_pattern,
            output=output,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    common.say(f"{result}\n\nWrote {output / 'report.html'} and its tables.")
    for sentence in (*result.unpaired, *result.failures):
        common.warn(sentence)
    if result.failures:
        raise typer.Exit(1)


def _by_name(entries: list[str] | None, noun: str) -> dict[str, Path]:
    """Name each path as the user did, or after itself."""
    from cellgauge.methods.registry import METHODS

    named: dict[str, Path] = {}
    for entry in entries or ():
        name, equals, rest = entry.partition("=")
        path = Path(rest if equals and not Path(entry).exists() else entry)
        if path == Path(entry):
            name = path.stem if path.is_file() else path.resolve().name
            name = f"{name} ({noun})" if name in METHODS else name
        if name in named:
            raise InputError(f"Two contestants are called {name!r}; name them, as in new={path}.")
        named[name] = path
    return named
