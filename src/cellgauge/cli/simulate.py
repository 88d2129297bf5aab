"""``cellgauge simulate``."""

from typing import Annotated

import typer

from cellgauge.cli.common import OutputFolder, parse_settings, progress_bar, say
from cellgauge.core.errors import InputError


def simulate(
    output: OutputFolder,
    kind: Annotated[str, typer.Option(help="nuclei, spread or tissue.")] = "nuclei",
    condition: Annotated[
        int | None, typer.Option(help="An imaging condition of Dima et al., from 1 to 5.")
    ] = None,
    fields: Annotated[int, typer.Option("--fields", "-n", min=1, help="How many to draw.")] = 4,
    shape: Annotated[str, typer.Option(metavar="ROWS,COLUMNS", help="Their size.")] = "512,512",
    seed: Annotated[int, typer.Option(min=0, help="The first field's seed.")] = 0,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as count=80."),
    ] = None,
) -> None:
    """Draw fields of cells with exact truth, into DIR/images and DIR/references.

    Examples:
      cellgauge simulate -o sim
      cellgauge simulate -o sim --kind spread --condition 4 -n 8 --set diameter=90
    """  # noqa: D406, D407
    import tifffile

    from cellgauge.core.atomic import atomic_path
    from cellgauge.io.labels import write_labels
    from cellgauge.io.output import writing_files
    from cellgauge.simulation import field
    from cellgauge.simulation.settings import resolve

    size, settings = _parse_shape(shape), parse_settings(assignments)
    chosen = vars(resolve(kind, condition, settings))
    preset = kind if condition is None else f"{kind}_condition{condition}"
    with progress_bar("Simulating") as progress, writing_files(output) as staging:
        for done in range(fields):
            name = f"{preset}_{seed + done:03}.tif"
            drawn = field.simulate(kind, shape=size, seed=seed + done, **chosen)
            with atomic_path(staging / "images" / name) as draft:
                tifffile.imwrite(draft, drawn.image, compression="zlib")
            write_labels(staging / "references" / name, drawn.labels)
            progress((done + 1) / fields)
    say(f"Wrote the images to {output / 'images'} and their truth to {output / 'references'}.")


def _parse_shape(text: str) -> tuple[int, int]:
    try:
        rows, columns = map(int, text.lower().replace("x", ",").replace("×", ",").split(","))
    except ValueError:
        raise InputError(
            f"--shape needs rows and columns, such as 512,512, not {text!r}."
        ) from None
    return rows, columns
