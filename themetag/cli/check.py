"""The `check` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted
from themetag.cli.output import JsonOption, emit, progress_bars, say

if TYPE_CHECKING:
    from indexer.records import Checked


def check(
    repair: Annotated[
        bool, typer.Option("--repair", help="Build a damaged catalog again. Stop other commands first.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify the library, and name the snapshot to restore if it is damaged."""
    from indexer.export import checking
    from indexer.settings import read_settings

    settings = read_settings(library=library)
    with progress_bars() as progress:
        checked = checking.check(settings, progress)
        if repair and checked.is_damaged:
            from indexer import repairing

            repaired = repairing.repair(settings, progress)
            say(f"Restored {counted(repaired.pictures, 'picture')}. The old catalog is in {repaired.folder}.")
            for folder in repaired.away:
                say(f"{folder} is not there now: its pictures get their tags when you `add` it.")
            checked = checking.check(settings, progress)
    emit(asdict(checked), _text(checked), as_json)
    if checked.problems:
        raise typer.Exit(1)


def _text(checked: "Checked") -> str:
    lines = [problem[0].upper() + problem[1:] for problem in checked.problems] or ["The library is sound."]
    if snapshot := checked.snapshot:
        lines.append(
            f"The last sound snapshot, of {snapshot.taken.astimezone():%Y-%m-%d %H:%M}, is {snapshot.path}"
        )
    elif checked.is_damaged:
        lines.append("It has no sound snapshot.")
    if checked.is_damaged:
        sources = "what can still be read" + (", and the rest from that snapshot" if snapshot else "")
        lines.append(f"`themetag check --repair` builds the catalog again from {sources}.")
    return "\n".join(lines)


COMMANDS = (check,)
