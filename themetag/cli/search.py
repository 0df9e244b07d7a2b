"""The commands that find pictures: search, related and show."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, picture_text, say

if TYPE_CHECKING:
    from indexer.records import Explanation, Picture

PictureArgument = Annotated[str, typer.Argument(metavar="PICTURE", help="A path or an ID.")]
LimitOption = Annotated[int, typer.Option(min=1, metavar="N", help="Print this many at most.")]

_WITNESSES = 3


def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: LimitOption = 50,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the pictures that match a query, best first.

    \b
    themetag search dog beach
    themetag search 'dog OR cat -night'
    themetag search '"polar bear" taken:2024-06..2024-08 folder:Svalbard'
    """
    # Unknown options reach the query, so that `-night` needs no quotes.
    if mistyped := [word for word in query if re.fullmatch(r"--\w[\w=-]*", word)]:
        raise typer.BadParameter(f"there is no option {mistyped[0]}")
    with open_library(library) as opened:
        if not emit_pictures(opened.pictures(" ".join(query), limit), as_json):
            empty = f"The library in {opened.folder} is empty: run `themetag add FOLDER`."
            say("No picture matches." if opened.status().pictures else empty)


def related(
    picture: PictureArgument,
    limit: LimitOption = 20,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the pictures that are related to one, and the theme that links each to it."""
    with open_library(library) as opened:
        if not emit_pictures(opened.related(picture, min(limit, 1000)), as_json):
            say("No picture is related to it.")


def show(picture: PictureArgument, library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Print a picture with the training pictures and themes behind each of its tags."""
    with open_library(library) as opened:
        shown = opened.show(picture)
    record = shown.to_json()
    emit(record, "\n".join([picture_text(record), *_details(shown)]), as_json)


def _details(picture: "Picture") -> list[str]:
    facts = {
        "id": picture.id,
        "status": "its file is missing" if picture.missing else picture.status,
        "taken": picture.taken.isoformat(" ", "minutes"),
        "ref": picture.ref,
        "caption": " / ".join(picture.captions),
        "copies": ", ".join(picture.copies or ()),
        "removed": ", ".join(picture.removed),
    }
    lines = [f"  {name + ':':<7} {fact}" for name, fact in facts.items() if fact]
    lines += [line for each in picture.evidence or () if each.pictures for line in _reasons(each)]
    if unwitnessed := [each.word for each in picture.evidence or () if not each.pictures]:
        lines.append(f"  From the word's meaning alone: {', '.join(unwitnessed)}")
    return lines


def _reasons(explanation: "Explanation") -> list[str]:
    return [
        f"  {explanation.word}:",
        *(f"    {picture.weight:.2f} {picture.path}" for picture in explanation.pictures[:_WITNESSES]),
        *(
            f"    {theme.weight:.2f} theme {theme.id} ({theme.label})"
            for theme in explanation.themes[:_WITNESSES]
        ),
    ]


COMMANDS = (search, related, show)
