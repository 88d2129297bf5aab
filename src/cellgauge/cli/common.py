"""Options, progress bars and messages that the commands share. Nothing heavy is imported here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import progress as bars
from rich.console import Console

from cellgauge.core.errors import InputError
from cellgauge.core.progress import Progress

if TYPE_CHECKING:
    from cellgauge.recipe.recipe import Recipe

# Without markup, a file named "[red].tif" prints as it is.
_stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
_stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

OutputFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
]
MethodOption = Annotated[
    str | None, typer.Option("--method", metavar="NAME", help="The method; auto by default.")
]
SplitOption = Annotated[
    str | None, typer.Option("--split", metavar="NAME", help="The splitter; auto by default.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as k=4. Repeat for more."),
]
RecipeOption = Annotated[
    Path | None, typer.Option("--recipe", metavar="FILE", help="A saved recipe to run.")
]
ChannelOption = Annotated[
    str | None, typer.Option("--channel", help="The channel, by name or by index from 0.")
]
NucleiOption = Annotated[
    str | None,
    typer.Option("--nuclei", help="The nuclear channel; each nucleus grows into a whole cell."),
]
ChannelFilesOption = Annotated[
    str | None,
    typer.Option(
        "--channel-files",
        metavar="PARTS",
        help="Read files as one image's channels: auto, or parts of their names, as in "
        "DAPI=w1,actin=w2; no keeps them apart.",
    ),
]
AxesOption = Annotated[
    str | None, typer.Option("--axes", help="The axes, such as ZYX, in place of any in the files.")
]
SpacingOption = Annotated[
    str | None,
    typer.Option(
        "--spacing", metavar="Z,Y,X", help="The pixel size in µm, in place of any in the files."
    ),
]
PartialOption = Annotated[
    bool, typer.Option("--partial", help="Only some cells are drawn in the references.")
]
PatternOption = Annotated[
    str | None,
    typer.Option("--pattern", help="Take only such files, and pair them by the *: '*_ch1.tif'."),
]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", min=1, help="The cores to use; all by default.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on a dask.distributed cluster."),
]


def say(message: str) -> None:
    """Print a result."""
    _stdout.print(message)


def warn(message: str) -> None:
    """Print something that went wrong or was left out, on stderr."""
    _stderr.print(message)


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Show a bar on stderr, and yield the ``progress`` callback that moves it."""
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns, console=_stderr, transient=True, disable=not _stderr.is_terminal
    ) as bar:
        task = bar.add_task(description, total=1.0)
        yield lambda fraction: bar.update(task, completed=fraction)


def parse_settings(
    assignments: list[str] | None, option: str = "--set", example: str = "k=4"
) -> dict[str, str]:
    """Turn ``KEY=VALUE`` options into names and values."""
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{option} needs KEY=VALUE, such as {example}, not {assignment!r}.")
        settings[name.strip()] = value.strip()
    return settings


def parse_spacing(text: str | None) -> tuple[float, ...] | None:
    """Turn ``--spacing`` into numbers."""
    try:
        return None if text is None else tuple(float(size) for size in text.split(","))
    except ValueError:
        raise InputError(f"--spacing needs numbers such as 2,0.5,0.5, not {text!r}.") from None


def recipe_from_options(
    method: str | None, split: str | None, assignments: list[str] | None, file: Path | None
) -> Recipe:
    """Build the recipe that the options describe; ``--split`` and ``--set`` adjust a saved one."""
    from cellgauge.recipe.recipe import Recipe

    recipe = Recipe.load(file) if file else Recipe.create(method or "auto")
    if file and method and method != recipe.method:
        raise InputError(f"{file.name} uses {recipe.method}, so --method cannot be {method}.")
    if split and split != recipe.split:
        recipe = recipe.with_splitter(split)
    return recipe.with_settings(parse_settings(assignments))
