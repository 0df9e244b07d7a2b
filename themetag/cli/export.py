"""The `export` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from themetag.cli.library import LibraryOption, counted, emit_failures, open_library
from themetag.cli.output import JsonOption, emit, progress_bars, say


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
    for note in exported.notes:
        say(note)
    if exported.failures:
        raise typer.Exit(1)


COMMANDS = (export,)
