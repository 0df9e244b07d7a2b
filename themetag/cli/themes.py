"""The `themes` and `occasions` commands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, say

if TYPE_CHECKING:
    from indexer.records import ListedTheme

LimitOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Print this many at most.")]
FilterOption = Annotated[str, typer.Option(metavar="QUERY", help="Count only this query's pictures.")]


def themes(
    id: Annotated[str | None, typer.Argument(metavar="ID", help="Print this theme's pictures.")] = None,
    rename: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give the theme a name of your own.")
    ] = None,
    merge: Annotated[str | None, typer.Option(metavar="ID", help="Merge the theme into this one.")] = None,
    unmerge: Annotated[bool, typer.Option("--unmerge", help="Undo the theme's merges.")] = False,
    hide: Annotated[
        bool | None,
        typer.Option("--hide/--show", help="Hide the theme, or show it again.", show_default=False),
    ] = None,
    tag: Annotated[str | None, typer.Option(metavar="WORD", help="Give its pictures this tag.")] = None,
    find: Annotated[str, typer.Option(metavar="TEXT", help="List the themes that match.")] = "",
    hidden: Annotated[bool, typer.Option("--hidden", help="List hidden themes too.")] = False,
    filter: FilterOption = "",
    limit: LimitOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the library's themes as a tree, print the pictures of one, or make one your own."""
    changes = unmerge or any(each is not None for each in (rename, merge, hide, tag))
    if changes and id is None:
        raise typer.BadParameter("name the theme, as in: themetag themes t1234567 --rename Skagen")
    if changes and filter:
        raise typer.BadParameter("a change holds for the whole theme: leave --filter out")
    with open_library(library) as opened:
        if id is None:
            listed = opened.themes(find, hidden, filter)
        elif not changes:
            if (found := opened.theme(id, filter)).id != id:
                say(f"{id} is now {found.id} ({found.title}).")
            emit_pictures(opened.pictures(f"theme:{found.id}", limit, filter=filter), as_json)
            return
        else:
            if unmerge:
                opened.unmerge_theme(id)
            if merge is not None:
                opened.merge_themes(id, merge)
            if rename is not None:
                opened.rename_theme(id, rename)
            if hide is not None:
                opened.hide_theme(id, hide)
            if tag is not None:
                say(f"Tagged {counted(opened.tag_theme(id, tag).changed, 'picture')} {tag!r}.")
            listed = [opened.theme(id)]
    for depth, theme in islice(_as_tree(listed), limit):
        text = theme.label if depth else theme.title
        notes = [*(f"with {each.id} {each.title}" for each in theme.merged), *["hidden"] * theme.hidden]
        line = f"{theme.id:<8} {counted(theme.size, 'picture'):>16}  {'    ' * depth}{text}"
        emit(asdict(theme) | {"depth": depth}, line + (f" ({'; '.join(notes)})" if notes else ""), as_json)
    if not listed:
        say(
            "No theme matches."
            if find or filter
            else "There are no themes yet: they appear as pictures are added."
        )


def occasions(
    filter: FilterOption = "",
    limit: LimitOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List outings and trips, newest first, each with the query that finds its pictures."""
    with open_library(library) as opened:
        found = opened.occasions(limit, filter=filter)
    for each in found:
        emit(each.to_json(), f"{each.title}\n  {counted(each.size, 'picture')}: {each.query}", as_json)
    if not found.total:
        say("There are no occasions: one takes five pictures whose dates are known and close together.")


def _as_tree(themes: Sequence["ListedTheme"]) -> Iterator[tuple[int, "ListedTheme"]]:
    """Each theme with its depth, followed by those beneath it."""
    ids = {theme.id for theme in themes}
    children = defaultdict(list)
    for theme in themes:
        children[theme.parent if theme.parent in ids else None].append(theme)

    def beneath(parent: str | None, depth: int) -> Iterator[tuple[int, "ListedTheme"]]:
        for theme in children[parent]:
            yield depth, theme
            yield from beneath(theme.id, depth + 1)

    return beneath(None, 0)


COMMANDS = (themes, occasions)
