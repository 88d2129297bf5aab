"""The entry point, which gathers the commands."""

import warnings
from functools import cache
from typing import Annotated

import typer

from cellgauge import __version__
from cellgauge.cli.common import say, warn
from cellgauge.cli.compare import compare
from cellgauge.cli.demo import demo
from cellgauge.cli.evaluate import evaluate
from cellgauge.cli.learn import learn
from cellgauge.cli.segment import segment
from cellgauge.cli.simulate import simulate
from cellgauge.cli.tune import tune
from cellgauge.core.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (demo, segment, evaluate, compare, tune, learn, simulate):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"cellgauge {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Segment cells in fluorescence images, and measure cell by cell how well it went."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A warning is one line on stderr; bad input adds exit code 1."""
    try:
        with warnings.catch_warnings():
            warn_once = cache(warn)
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            app(arguments, prog_name="cellgauge")
    except InputError as error:
        warn(str(error))
        raise SystemExit(1) from None
