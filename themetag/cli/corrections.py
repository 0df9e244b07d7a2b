"""The commands for a person's decisions on tags: correct, review and undo."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, progress_bars, say

if TYPE_CHECKING:
    from indexer.records import Correction


def correct(
    pictures: Annotated[list[str] | None, typer.Argument(metavar="PICTURE", help="Paths or IDs.")] = None,
    add: Annotated[list[str] | None, typer.Option(metavar="WORD", help="They show this. Repeatable.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="WORD", help="They do not. Repeatable.")] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Take back an earlier decision on this word.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Make the model's tags your own.")] = False,
    query: Annotated[
        str | None, typer.Option(metavar="Q", help="Correct every match, in the place of PICTURE.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record your decision on words. It holds for good, and similar pictures follow it.

    With --query, a word is removed only from the pictures that have it.

    \b
    themetag correct a.jpg b.jpg --add Rex --remove wolf
    themetag correct --query 'dog source:model score:0.9..' --add dog
    """
    if not (add or remove or withdraw or accept):
        raise typer.BadParameter("give --add WORD, --remove WORD or --accept")
    if bool(pictures) == (query is not None):
        raise typer.BadParameter("give either pictures or --query")
    words = add or (), remove or (), withdraw or ()
    with open_library(library) as opened:
        with progress_bars() as progress:
            made = opened.correct_all(query, *words, accept, pictures=pictures or None, progress=progress)
        if pictures:
            emit_pictures((opened.show(picture, evidence=False) for picture in pictures), as_json)
        else:
            _emit(made, as_json)


def review(
    word: Annotated[str, typer.Argument(metavar="WORD")],
    query: Annotated[str, typer.Option(metavar="Q", help="Only among the pictures that match.")] = "",
    limit: Annotated[int, typer.Option(metavar="N", min=0, help="Print so many.")] = 50,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the model's suggestions of a word on which nobody has decided, surest first."""
    with open_library(library) as opened:
        found = opened.review(word, limit, query)
    for picture in found.hits:
        emit(picture.to_json(), f"{picture.score:4.0%}  {picture.id}  {picture.path}", as_json)
    say(f"{counted(found.total, 'suggestion')}, and {counted(found.tagged, 'picture')} that people tagged.")


def undo(
    number: Annotated[
        int | None, typer.Argument(metavar="NUMBER", help="From --list. [default: the last correction]")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Print the latest corrections instead.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back a correction of the last 30 days. Earlier and later decisions stay."""
    with open_library(library) as opened, progress_bars() as progress:
        corrections = opened.corrections() if listing else [opened.undo(number, progress=progress)]
    for correction in corrections:
        _emit(correction, as_json)


def _emit(correction: "Correction", as_json: bool) -> None:
    words = {"add": correction.add, "remove": correction.remove, "withdraw": correction.withdraw}
    asked = [f"{verb} {', '.join(some)}" for verb, some in words.items() if some]
    asked += ["accept"] * correction.accept
    changed = f"changed {correction.changed:,} of {counted(correction.pictures, 'picture')}"
    state = ", undone" * correction.undone + f", {correction.remaining:,} to go" * bool(correction.remaining)
    text = f"Correction {correction.number} ({'; '.join(asked)}): {changed}{state}"
    emit(asdict(correction) | {"made": correction.made.isoformat()}, text, as_json)


COMMANDS = (correct, review, undo)
