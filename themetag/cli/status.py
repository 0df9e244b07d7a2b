"""The commands that look after a library: status, retry and reindex."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from themetag.cli.library import LibraryOption, counted, emit_failures, open_library
from themetag.cli.output import JsonOption, emit, progress_bars

if TYPE_CHECKING:
    from indexer.records import Failure, Status

_FAILURES_SHOWN = 100


def status(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Print the library's size, its backlog and rate, its model, and what has failed and why."""
    with open_library(library) as opened:
        now, failures = opened.status(), opened.failures()
    emit(asdict(now) | {"failures": list(map(asdict, failures))}, _status_text(now, failures), as_json)


def _status_text(now: "Status", failures: list["Failure"]) -> str:
    lines = [
        f"Library:  {now.library}",
        f"Pictures: {now.done:,} done, {now.queued:,} queued, {now.failed:,} failed",
    ]
    if now.method:
        taught = f"{counted(now.examples, 'tagged picture')} and {counted(now.changes, 'later change')}"
        lines.append(f"Model:    {now.method} on {now.encoder}, from {taught}")
    if now.jobs:
        backlog = ", ".join(f"{count:,} {kind}" for kind, count in now.jobs.items())
        lines.append(f"Jobs:     {backlog} (a worker, or the next `add`, runs them)")
    if now.held_up:
        lines.append(f"Held up:  {now.held_up}")
    if now.rate or now.jobs:
        lines.append(f"Rate:     {counted(now.rate, 'tagging')} in the last minute, retagging included")
    if now.index != "embedded" or now.unsynced:
        lines.append(f"Search:   {now.index}, {counted(now.unsynced, 'picture')} behind")
    lines += [f"Failed:   {failure.path}: {failure.error}" for failure in failures[:_FAILURES_SHOWN]]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"and {len(failures) - _FAILURES_SHOWN:,} more, which --json lists")
    return "\n".join(lines)


def retry(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Try again all that has failed, and finish any work that is queued."""
    with open_library(library) as opened:
        with progress_bars() as progress:
            count = opened.retry(progress=progress)
        failures = opened.failures()
    emit_failures(failures, as_json)
    emit(
        {"retried": count, "failed": len(failures)},
        f"Tried {count:,} again; {len(failures):,} failed.",
        as_json,
    )
    if failures:
        raise typer.Exit(1)


def reindex(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Rebuild the search index from the catalog. Search goes on meanwhile."""
    with open_library(library) as opened, progress_bars() as progress:
        count = opened.reindex(progress)
    emit({"indexed": count}, f"Indexed {counted(count, 'picture')}.", as_json)


COMMANDS = (status, retry, reindex)
