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
    """Open napari with a sample, its reference and the docks, already scored.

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
    from cellgauge.simulation.demo import demo_field

    images, references, masks, scores = (
        folder / name for name in ("images", "references", "masks", "scores")
    )
    field = demo_field()
    with writing_files(folder) as staging:
        with atomic_path(staging / "images" / "simulated.tif") as draft:
            tifffile.imwrite(draft, field.image)
        write_labels(staging / "references" / "simulated.tif", field.labels)
    for command in (
        ["segment", str(images), "-o", str(masks)],
        ["evaluate", str(masks), str(references), "-o", str(scores)],
    ):
        say(f"$ cellgauge {' '.join(command)}")
        if code := context.find_root().command.main(command, standalone_mode=False):
            raise typer.Exit(code)
    say("The pictures are:")
    for picture in sorted(
        p for f in (masks, scores) for p in f.iterdir() if p.suffix in (".png", ".jpg")
    ):
        say(f"  {picture.resolve()}")
