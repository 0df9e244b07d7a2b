"""What the library commands share: opening the library, and printing pictures and failures."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from themetag.cli.output import emit, picture_text

if TYPE_CHECKING:
    from indexer.library import Library
    from indexer.records import Failure, Picture

LibraryOption = Annotated[
    Path | None,
    typer.Option("--library", metavar="DIR", help="The library's folder. [default: your user data folder]"),
]
PicturesArgument = Annotated[list[str], typer.Argument(metavar="PICTURE", help="Paths or IDs.")]


def open_library(folder: Path | None, create: bool = False) -> "Library":
    """Only a command that brings something in may make one, so that a mistyped name does no harm."""
    from indexer.library import Library

    return Library(folder, create)


def emit_pictures(pictures: Iterable["Picture"], as_json: bool) -> int:
    count = 0
    for picture in pictures:
        record = picture.to_json()
        link = f"\n  shares: {picture.theme.id} ({picture.theme.label})" if picture.theme else ""
        emit(record, picture_text(record) + link, as_json)
        count += 1
    return count


def emit_failures(failures: Iterable["Failure"], as_json: bool) -> None:
    for failure in failures:
        record = {"status": "failed", "tags": [], "themes": []} | asdict(failure)
        emit(record, picture_text(record), as_json)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
