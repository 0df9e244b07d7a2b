"""The `themetag` command."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable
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

COMMANDS = (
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
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"themetag {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Options that go with no command."""


def _application(commands: Iterable[Callable[..., None]]) -> typer.Typer:
    made = typer.Typer(
        help="Tag pictures in your own vocabulary, search them, and link them through shared themes.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        # Rich's help pages and tracebacks would triple the start-up time.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for command in commands:
        made.command(context_settings={"ignore_unknown_options": command is search.search})(command)
    return made


app = _application(COMMANDS)


def _spare_the_processor() -> None:
    """Settings of the whole process, which are a command's to make and not a library's."""
    # Imports make 150,000 objects and no garbage, and at the exit nothing is worth collecting.
    gc.set_threshold(250_000)
    atexit.register(gc.freeze)
    # Idle threads of OpenBLAS (for 2 ** 28 cycles) and OpenMP would spin on cores that have work to do.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Typer checks options with pydantic, which would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def main() -> None:
    _spare_the_processor()
    allow_any_text()
    # Typer builds every command that it is given before it runs one.
    named = [command for command in COMMANDS if command.__name__ in sys.argv[1:2]]
    try:
        _application(named or COMMANDS)()
    except (ThemetagError, OSError) as error:
        say(f"themetag: {error}")
        sys.exit(1)


def run() -> None:
    """`main` as a whole process, which ends without taking its modules apart: that is 7% of a search."""
    statuses: list[int] = []

    # The first to be registered is the last to run, when all other threads and handlers have ended.
    @atexit.register
    def leave() -> None:
        if statuses:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(statuses[0])

    try:
        main()
    except SystemExit as stop:
        if isinstance(stop.code, int):
            statuses.append(stop.code)
        raise
