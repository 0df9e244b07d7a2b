"""The `themetag` command."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from annotator.errors import ThemetagError
from themetag import __version__
from themetag.cli import (
    add,
    check,
    corrections,
    enriching,
    export,
    forget,
    learn,
    models,
    search,
    servers,
    serving,
    status,
    themes,
    words,
)
from themetag.cli.output import allow_any_text, say

app = typer.Typer(
    help="Tag pictures in your own vocabulary, search them, and link them through shared themes.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's help pages and tracebacks would triple the start-up time.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *serving.COMMANDS,
    *add.COMMANDS,
    *corrections.COMMANDS,
    *words.COMMANDS,
    *learn.COMMANDS,
    *search.COMMANDS,
    *themes.COMMANDS,
    *export.COMMANDS,
    *status.COMMANDS,
    *check.COMMANDS,
    *forget.COMMANDS,
    *servers.COMMANDS,
    *enriching.COMMANDS,
    *models.COMMANDS,
):
    app.command(context_settings={"ignore_unknown_options": command is search.search})(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"themetag {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Options that go with no command."""


def _spare_the_processor() -> None:
    """Settings of the whole process, which are a command's to make and not a library's."""
    # Imports make many objects and no garbage, and at the exit nothing is worth collecting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Idle threads of OpenBLAS (for 2 ** 28 cycles) and OpenMP would spin on cores that have work to do.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def main() -> None:
    _spare_the_processor()
    allow_any_text()
    try:
        app()
    except (ThemetagError, OSError) as error:
        say(f"themetag: {error}")
        sys.exit(1)
