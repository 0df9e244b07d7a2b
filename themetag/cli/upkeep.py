"""The commands that look after a library: export, status, retry, reindex and forget."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_failures, open_library
from themetag.cli.output import JsonOption, emit, progress_bars, say

if TYPE_CHECKING:
    from indexer.records import Failure, Status

_FAILURES_SHOWN = 100


class Format(StrEnum):
    XMP = "xmp"
    CSV = "csv"
    JSONL = "jsonl"


def export(
    format: Annotated[Format, typer.Option(help="Sidecars, a spreadsheet, or a backup that `learn` reads.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="A file; for xmp, a folder. [default: standard output, or beside them]"
        ),
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="Q", help="Only the pictures that match.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write tags out. Sidecars that are there are merged, and pictures are never changed."""
    to_output = out is None and format != Format.XMP
    if to_output and as_json and format == Format.CSV:
        raise typer.BadParameter("CSV on standard output is not JSON: give --out FILE")
    with open_library(library) as opened, progress_bars() as progress:
        exported = opened.export(format.value, out, query, progress)
    emit_failures(exported.failures, as_json)
    if not to_output:
        noun = "sidecar" if format == Format.XMP else "picture"
        emit({"written": exported.written, "out": out}, f"Wrote {counted(exported.written, noun)}.", as_json)
    if exported.failures:
        raise typer.Exit(1)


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


def forget(
    pictures: Annotated[list[str], typer.Argument(metavar="PICTURE", help="Paths, IDs or folders.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take pictures out of the library, with their corrections. Their files are not touched.

    Adding their folder again leaves them out; adding the file itself brings a picture back.
    Of a folder's pictures, those with a copy elsewhere stay.
    """
    with open_library(library) as opened:
        forgotten = opened.forget(pictures)
    if not forgotten:
        say("Nothing was forgotten: the pictures there are forgotten already, or have copies elsewhere.")
    for picture in forgotten:
        emit({"id": picture.id, "path": picture.path, "forgotten": True}, f"Forgot {picture.path}", as_json)


COMMANDS = (export, status, retry, reindex, forget)
