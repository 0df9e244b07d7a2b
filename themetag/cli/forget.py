"""The `forget` and `recover` commands."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_pictures, open_library
from themetag.cli.output import JsonOption, emit, say

if TYPE_CHECKING:
    from indexer.library import Library
    from indexer.records import KeptAside

_REASONS = {
    "replaced": "its file may show another photo now",
    "gone": "its file is gone",
    "sidecar": "these keywords went with a sidecar, or were stripped from the file",
    "labels": "a label file that looked like a new version of their own left these out",
    "overruled": "another program has reversed this since the last export",
}


def forget(
    pictures: Annotated[
        list[str] | None, typer.Argument(metavar="PICTURE", help="Paths, IDs or folders.", show_default=False)
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Bring them back, with their corrections.")] = False,
    erase: Annotated[bool, typer.Option("--erase", help="Erase all that is known of them, at once.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List those that can be brought back.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take pictures out of the library. Their files are not touched.

    It can be undone for 30 days, except for uploads. Adding their folder again leaves them out; adding the
    file itself brings a picture back. Of a folder's pictures, those with a copy elsewhere stay.
    """
    if undo + erase + listing > 1 or listing == bool(pictures):
        raise typer.BadParameter("give pictures, with --undo or --erase if you like, or else --list alone")
    with open_library(library) as opened:
        if pictures is None or listing:
            _list_forgotten(opened, as_json)
        elif undo:
            for picture in opened.bring_back(pictures):
                record = {"id": picture.id, "path": picture.path, "forgotten": False}
                emit(record, f"Brought back {picture.path}", as_json)
        else:
            _forget(opened, pictures, erase, as_json)


def _forget(library: "Library", pictures: list[str], erase: bool, as_json: bool) -> None:
    forgotten = library.forget(pictures, erase=erase)
    kept = {each.id for each in library.forgotten(limit=len(forgotten))}
    for picture in forgotten:
        record = {"id": picture.id, "path": picture.path, "forgotten": True, "erased": picture.id not in kept}
        emit(record, f"{'Erased' if record['erased'] else 'Forgot'} {picture.path}", as_json)
    if not forgotten:
        say("Nothing was forgotten: the pictures there are forgotten already, or have copies elsewhere.")
    elif count := sum(picture.id in kept for picture in forgotten):
        say(f"For 30 days, `forget --undo` brings back {counted(count, 'picture')} with all corrections.")


def _list_forgotten(library: "Library", as_json: bool) -> None:
    listed = library.forgotten()
    for each in listed:
        words = f"\n  tags:   {', '.join(each.words)}" if each.words else ""
        emit(asdict(each), f"{each.path}\n  {each.id}, kept until {each.until:%Y-%m-%d}{words}", as_json)
    if not listed:
        say("No forgotten picture is waiting to be brought back.")


def recover(
    pictures: Annotated[
        list[str] | None, typer.Argument(metavar="PICTURE", help="Paths or IDs.", show_default=False)
    ] = None,
    onto: Annotated[
        str | None,
        typer.Option(metavar="PICTURE", help="The picture that gets the work. [default: as listed]"),
    ] = None,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Take it off the list instead.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the tags kept aside after an edit, a move or a deletion, or put those of PICTURE back."""
    if (onto and dismiss) or (not pictures and (onto or dismiss)):
        raise typer.BadParameter("give pictures, with either --onto or --dismiss if you like")
    with open_library(library) as opened:
        for name in pictures or ():
            if dismiss:
                opened.dismiss(name)
                emit({"picture": name, "dismissed": True}, f"Dismissed {name}", as_json)
            else:
                emit_pictures([opened.put_back(name, onto)], as_json)
        if not pictures:
            listed = opened.kept_aside(limit=None)
            for each in listed:
                emit(asdict(each), _aside_text(each), as_json)
            say("`themetag recover ID` puts one back." if listed else "Nothing is kept aside.")


def _aside_text(aside: "KeptAside") -> str:
    lines = [aside.path, f"  {aside.id}: {_REASONS[aside.reason]}"]
    lines += [f"  tags:    {', '.join(aside.added)}"] if aside.added else []
    lines += [f"  removed: {', '.join(aside.removed)}"] if aside.removed else []
    lines += [f"  onto:    {aside.onto_path}"] if aside.onto not in (None, aside.id) else []
    return "\n".join(lines)


COMMANDS = (forget, recover)
