"""The commands that read a library: search, related, show and themes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, picture_text, say

if TYPE_CHECKING:
    from annotator.annotation import Theme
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


def themes(
    id: Annotated[str | None, typer.Argument(metavar="ID", help="Print this theme's pictures.")] = None,
    rename: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give the theme a name of your own.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Print this many at most.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the library's themes as a tree, broad to narrow, or the pictures of one and all beneath it."""
    if rename is not None and id is None:
        raise typer.BadParameter("name the theme, as in: themetag themes t12 --rename Skagen")
    with open_library(library) as opened:
        if id is not None and rename is None:
            emit_pictures(opened.pictures(f"theme:{opened.theme(id).id}", limit), as_json)
            return
        listed = [opened.rename_theme(id, rename)] if id and rename is not None else opened.themes()
    for depth, theme in islice(_as_tree(listed), limit):
        line = f"{theme.id:<7} {counted(theme.size, 'picture'):>16}  {'    ' * depth}{theme.label}"
        emit(asdict(theme) | {"depth": depth}, line, as_json)
    if not listed:
        say("There are no themes yet: they appear as pictures are added.")


def _as_tree(themes: Sequence["Theme"]) -> Iterator[tuple[int, "Theme"]]:
    """Each theme with its depth, followed by those beneath it."""
    ids = {theme.id for theme in themes}
    children = defaultdict(list)
    for theme in themes:
        children[theme.parent if theme.parent in ids else None].append(theme)

    def beneath(parent: str | None, depth: int) -> Iterator[tuple[int, "Theme"]]:
        for theme in children[parent]:
            yield depth, theme
            yield from beneath(theme.id, depth + 1)

    return beneath(None, 0)


COMMANDS = (search, related, show, themes)
