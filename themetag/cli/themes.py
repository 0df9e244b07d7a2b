"""The `themes` command."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, say

if TYPE_CHECKING:
    from annotator.annotation import Theme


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


COMMANDS = (themes,)
