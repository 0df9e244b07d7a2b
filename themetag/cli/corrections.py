"""The `correct` command."""

from typing import Annotated

import typer

from themetag.cli.library import (
    LibraryOption,
    PicturesArgument,
    emit_pictures,
    open_library,
)
from themetag.cli.output import JsonOption


def correct(
    pictures: PicturesArgument,
    add: Annotated[list[str] | None, typer.Option(metavar="WORD", help="They show this. Repeatable.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="WORD", help="They do not. Repeatable.")] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Take back an earlier decision on this word.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record your decision on words. It holds for good, and similar pictures follow it.

    \b
    themetag correct a.jpg b.jpg --add Rex --remove wolf
    """
    if not (add or remove or withdraw):
        raise typer.BadParameter("give --add WORD or --remove WORD")
    with open_library(library) as opened:
        emit_pictures(opened.correct(pictures, add or (), remove or (), withdraw or ()), as_json)


COMMANDS = (correct,)
