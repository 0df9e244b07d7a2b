"""The commands that find pictures: search, related and show."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from themetag.cli.library import LibraryOption, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, picture_text, say

if TYPE_CHECKING:
    from indexer.records import Explanation, Picture, Results

PictureArgument = Annotated[str, typer.Argument(metavar="PICTURE", help="A path or an ID.")]
LimitOption = Annotated[int, typer.Option(min=1, metavar="N", help="Print this many at most.")]

FilterOption = Annotated[str, typer.Option(metavar="QUERY", help="A second query that always holds.")]

_WITNESSES = 3
_PAGE = 1000


def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: LimitOption = 50,
    closest: Annotated[
        bool, typer.Option("--closest", help="Go on past the matches with the nearest others.")
    ] = False,
    filter: FilterOption = "",
    sort: Annotated[
        Literal["best", "newest", "oldest"], typer.Option(help="The order of the matches.")
    ] = "best",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the pictures that match a query, best first.

    \b
    themetag search dog beach
    themetag search a girl in a red shirt, summer 2008 --closest
    themetag search 'dog OR cat -night'
    themetag search '"polar bear" taken:2024-06..2024-08 folder:Svalbard'
    """
    # Unknown options reach the query, so that `-night` needs no quotes.
    if mistyped := [word for word in query if re.fullmatch(r"--\w[\w=-]*", word)]:
        raise typer.BadParameter(f"there is no option {mistyped[0]}")
    with open_library(library) as opened:
        find = partial(opened.search, " ".join(query), closest=closest, filter=filter, sort=sort)
        page = find(min(limit, _PAGE))
        for note in _notes(page):
            say(note)
        if not page.total:
            empty = f"The library in {opened.folder} is empty: run `themetag add FOLDER`."
            say("No picture matches." if opened.status().pictures else empty)
        for close, pictures in groupby(_hits(page, find, limit), lambda picture: picture.close):
            if close:
                say("These are no matches, but the closest pictures:")
            emit_pictures(pictures, as_json)


def _hits(page: "Results", find: Callable[[int, str], "Results"], limit: int) -> Iterator["Picture"]:
    yield from page
    while page.next and (limit := limit - _PAGE) > 0:
        page = find(min(limit, _PAGE), page.next)
        yield from page


def _notes(page: "Results") -> Iterator[str]:
    """How loose text was read, unless it was simply as words."""
    if any(term.kind != "word" and ":" not in term.text for term in page.reading):
        terms = (f"{'not ' * term.negated}{term.label} ({term.kind})" for term in page.reading)
        yield f"Read as: {', '.join(terms)}."
    yield from (f"{problem}." for problem in page.problems)
    if page.suggestion:
        yield f"Did you mean: {page.suggestion}"


def related(
    picture: PictureArgument,
    limit: LimitOption = 20,
    filter: FilterOption = "",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the pictures that are related to one, and the theme that links each to it."""
    with open_library(library) as opened:
        if not emit_pictures(opened.related(picture, min(limit, _PAGE), filter=filter), as_json):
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
        "place": ", ".join(picture.place or ()),
        "people": ", ".join(picture.people or ()),
        "title": " / ".join(picture.titles or ()),
        "text": " / ".join(picture.text or ()),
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
