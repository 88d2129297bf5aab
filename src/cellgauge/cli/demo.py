"""``cellgauge demo``."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from cellgauge.cli.common import say
from cellgauge.core.errors import InputError


def demo(
    context: typer.Context,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Open no window, and write the results here."
        ),
    ] = None,
) -> None:
    """Open napari on a scored sample, whose mask then learns from three corrected patches.

    Without a display, it runs the same job through the commands and says where the pictures are.

    Examples:
      cellgauge demo
      cellgauge demo -o demo
    """  # noqa: D406, D407
    has_display = sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
    if output or not has_display:
        _run_commands(context, output or Path("cellgauge-demo"))
        return
    say("Opening napari. The first start after installing takes longer.")
    try:
        from cellgauge.widgets.demo import run_demo
    except ImportError as error:
        raise InputError(
            f'Qt could not be loaded ({error}); run pip install ".[all]" in the clone.'
        ) from error
    run_demo()


def _run_commands(context: typer.Context, folder: Path) -> None:
    import tifffile

    from cellgauge.core.atomic import atomic_path
    from cellgauge.io.labels import write_labels
    from cellgauge.io.output import writing_files
    from cellgauge.simulation.demo import autofluorescent_section, drawn_patches

    images, references, patches, recipe = (
        str(folder / name) for name in ("images", "references", "patches", "recipe.json")
    )
    before, after = folder / "before", folder / "after"
    field = autofluorescent_section()
    with writing_files(folder) as staging:
        with atomic_path(staging / "images" / "simulated.tif") as draft:
            tifffile.imwrite(draft, field.image)
        write_labels(staging / "references" / "simulated.tif", field.labels)
        write_labels(staging / "patches" / "simulated.tif", drawn_patches(field.labels))
    for command in (
        ["segment", images, "-o", str(before / "masks")],
        ["evaluate", str(before / "masks"), references, "-o", str(before / "scores")],
        ["learn", images, patches, "-o", recipe],
        ["segment", images, "-o", str(after / "masks"), "--recipe", recipe],
        ["evaluate", str(after / "masks"), references, "-o", str(after / "scores")],
    ):
        say(f"$ cellgauge {' '.join(command)}")
        if code := context.find_root().command.main(command, standalone_mode=False):
            raise typer.Exit(code)
    say("The pictures are:")
    for picture in (*sorted(before.glob("*/*.png")), *sorted(after.glob("*/*.png"))):
        say(f"  {picture.resolve()}")
