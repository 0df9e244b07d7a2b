"""The commands that look after a library: status, retry and reindex."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_failures, open_library
from themetag.cli.output import JsonOption, emit, progress_bars

if TYPE_CHECKING:
    from indexer.records import Failure, Notice, Status

_FAILURES_SHOWN = 100


def status(
    dismiss: Annotated[
        bool, typer.Option("--dismiss", help="Clear the incidents after printing them.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the library's size, its backlog and rate, its model, and what has failed and why."""
    with open_library(library) as opened:
        now, failures, incidents = opened.status(), opened.failures(), opened.incidents()
        if dismiss:
            opened.dismiss_incidents()
    lists = {"failures": list(map(asdict, failures)), "notices": list(map(asdict, incidents))}
    emit(asdict(now) | lists, _status_text(now, failures, incidents), as_json)
    if now.damage:
        raise typer.Exit(1)


def _status_text(now: "Status", failures: list["Failure"], incidents: list["Notice"]) -> str:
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
    lines += [
        f"At work:  {s.name}" + (f", {s.done:,} of {s.total:,}" if s.total else "") for s in now.progress
    ]
    if now.damage:
        lines.append(f"Damaged:  {now.damage} (`themetag check` tells how to restore the catalog)")
    if now.kept_aside:
        lines.append(
            f"Aside:    the tags of {counted(now.kept_aside, 'picture')} (`themetag recover` lists them)"
        )
    if now.held_up:
        lines.append(f"Held up:  {now.held_up}")
    if now.rate or now.jobs:
        lines.append(f"Rate:     {counted(now.rate, 'tagging')} in the last minute, retagging included")
    if now.index != "embedded" or now.unsynced:
        lines.append(f"Search:   {now.index}, {counted(now.unsynced, 'picture')} behind")
    lines += [f"Failed:   {failure.path}: {failure.error}" for failure in failures[:_FAILURES_SHOWN]]
    lines += [f"Incident: {notice.path}: {notice.cause}" for notice in incidents[:_FAILURES_SHOWN]]
    if rest := len(failures[_FAILURES_SHOWN:]) + len(incidents[_FAILURES_SHOWN:]):
        lines.append(f"and {rest:,} more, which --json lists")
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
