"""The `add` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import (
    LibraryOption,
    counted,
    emit_failures,
    emit_pictures,
    open_library,
)
from themetag.cli.output import JsonOption, progress_bars, say

if TYPE_CHECKING:
    from indexer.records import Added


def add(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Pictures and folders.", readable=False)
    ],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="Start from a model that `train` made.")
    ] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Only queue the work, for a worker.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take in pictures and folders, and return when they are searchable.

    Run it again to follow what has changed, or to go on after an interruption. Originals are only read.
    """
    # An encoding thread needs the interpreter for a moment many times a picture, and by default would
    # wait 5 ms for it each time while this one tags.
    sys.setswitchinterval(0.0002)
    with open_library(library, create=True) as opened:
        with progress_bars() as progress:
            added = opened.add(paths, model, wait=not no_wait, progress=progress)
        if as_json:
            emit_pictures((picture for picture in opened.pictures_under(paths) if not picture.error), as_json)
    emit_failures(added.failures, as_json)
    if opened.folder.resolve() in (path.resolve() for path in paths):
        say(
            f"{opened.folder} is the library itself, and was passed over: give --library a folder of its own."
        )
    for folder in added.unplugged:
        say(
            f"{folder} is empty, like an unplugged drive, so its pictures stay. `forget` it if they are gone."
        )
    say(_summary(added))
    if added.forgotten:
        say(f"Passed over {counted(added.forgotten, 'forgotten picture')}: see `themetag forget --undo`.")
    if added.kept_aside:
        say(f"The tags of {counted(added.kept_aside, 'picture')} were kept aside: see `themetag recover`.")
    if added.failures:
        raise typer.Exit(1)


def _summary(added: "Added") -> str:
    counts = {
        "new or changed": added.changed,
        "brought back": added.restored,
        "gone": added.vanished,
        "failed": len(added.failures),
        "passed over (not pictures)": added.passed_over - sum(added.unread.values()),
    }
    news = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    unread = ", ".join(counted(count, f"{name} file") for name, count in sorted(added.unread.items()))
    formats = f" In formats that are not read: {unread}." if unread else ""
    return f"Found {counted(added.found, 'picture')}: {news or 'nothing has changed'}.{formats}"


COMMANDS = (add,)
