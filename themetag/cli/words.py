"""The `words` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from themetag.cli.library import LibraryOption, open_library
from themetag.cli.output import JsonOption, emit, progress_bars, say

if TYPE_CHECKING:
    from indexer.queries.words import Word


def words(
    word: Annotated[str | None, typer.Argument(metavar="WORD", help="Show or change this word.")] = None,
    rename: Annotated[
        str | None, typer.Option(metavar="NAME", help="If NAME is a word already, the two are merged.")
    ] = None,
    ban: Annotated[
        bool | None, typer.Option("--ban/--allow", help="Hide it on every picture, or show it again.")
    ] = None,
    broader: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help='The word above it. Repeatable; "" for none.')
    ] = None,
    spread: Annotated[
        bool | None, typer.Option("--spread/--no-spread", help="Whether the model gives it to pictures.")
    ] = None,
    auto_spread: Annotated[bool, typer.Option("--auto-spread", help="Leave that to the library.")] = False,
    unused: Annotated[bool, typer.Option("--all", help="List the unused built-in words too.")] = False,
    source: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Take this in place of your list.")
    ] = None,
    export: Annotated[bool, typer.Option("--export", help="Print your list, as --import reads it.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last change. Repeatable.")] = False,
    wait: Annotated[bool, typer.Option(help="Return when search has followed.")] = True,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the library's words, or change one. Nothing is erased, and every change can be undone.

    \b
    themetag words plane --rename aircraft
    themetag words jet --broader aircraft
    themetag words "Italy 2019" --no-spread
    """
    spreads: bool | Literal["auto"] | None = "auto" if auto_spread else spread
    if word is None and (rename, ban, broader, spreads) != (None,) * 4:
        raise typer.BadParameter("name the word, as in: themetag words plane --rename aircraft")
    if sum((word is not None, source is not None, export, undo)) > 1 or (auto_spread and spread is not None):
        raise typer.BadParameter(
            "give only one of WORD, --import, --export and --undo, and one way to spread"
        )
    with open_library(library) as opened, progress_bars() as progress:
        if export:
            typer.echo(opened.export_words().encode(), nl=False)
            return
        if undo:
            opened.undo_words(wait, progress)
            say("The last change to the words is undone.")
            return
        if source is not None:
            opened.import_words(source, wait, progress)
            say(f"{source} is the library's word list now. `themetag words --undo` goes back.")
            return
        above = None if broader is None else [each for each in broader if each.strip()]
        if word is None:
            listed = opened.vocabulary(unused)
        else:
            listed = [opened.change_word(word, rename, ban, above, spreads, wait, progress)]
    if not as_json:
        say("  people    model     AP  word" if listed else "There are no words yet: add some pictures.")
    for each in listed:
        emit(asdict(each), _line(each), as_json)


def _line(word: "Word") -> str:
    quality = f"{word.quality.average_precision:.0%}" if word.quality else ""
    relations = (
        f" {sign} {'; '.join(names)}" for sign, names in (("=", word.synonyms), ("<", word.broader)) if names
    )
    state = "  (banned)" if word.banned else "" if word.spreads else "  (does not spread)"
    return f"{word.people:>8,} {word.model:>8,} {quality:>6}  {word.word}{''.join(relations)}{state}"


COMMANDS = (words,)
