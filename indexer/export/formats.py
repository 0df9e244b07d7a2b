"""Tags out: a spreadsheet, or a backup."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from annotator.errors import ThemetagError
from annotator.labels.cells import join_keywords
from annotator.labels.tables import MODEL_COLUMN
from annotator.pictures.names import is_picture_name, is_sidecar_name, suffix_of
from indexer.catalog import pictures
from indexer.catalog.condition import DamagedCatalog
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.descriptions import Corrections
from indexer.export import backup
from indexer.export.checking import rescued_lines
from indexer.lookup import as_pictures
from indexer.records import Exported, Failure, Picture
from indexer.store.local import Store, replacing

# `keywords` holds people's words alone, so that the model never learns its own from this file.
_COLUMNS = ("path", "keywords", "caption", "ref", MODEL_COLUMN, "model_scores", "themes", "taken", "id")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")

Pages = Iterable[list[Entry]]


def everything(catalog: Catalog, format: str) -> Pages:
    """A backup also holds the pictures whose files are away, and those that failed."""
    for page in pictures.pages(catalog, ~pictures.table.c.forgotten):
        if format == "jsonl":
            yield [e for e in page if e.listed or e.description.to_json() or e.corrections != Corrections()]
        else:
            yield [entry for entry in page if entry.searchable]


def write_table(
    catalog: Catalog, store: Store, pages: Pages, format: str, out: Path | TextIO | None, is_whole: bool
) -> Exported:
    if format not in ("csv", "jsonl"):
        raise ThemetagError(f"{format!r} cannot be exported there: choose csv or jsonl, or xmp into a folder")
    if isinstance(out, Path):
        _check_target(catalog, out, format)
    if format == "csv":
        return _write_spreadsheet(catalog, pages, out or sys.stdout)
    try:
        return _write_backup(backup.lines(catalog, pages, is_whole), out or sys.stdout, is_whole)
    except (DamagedCatalog, json.JSONDecodeError):
        if not is_whole:
            raise
    # What is rescued may be less than a good backup holds.
    if isinstance(out, Path) and out.is_file():
        out = out.with_name(f"{out.stem}-rescued{out.suffix}")
    rescued = ((line, line.startswith('{"id"')) for line in rescued_lines(catalog.folder, store))
    written = _write_backup(rescued, out or sys.stdout, is_whole=False).written
    place = f" into {out}" if isinstance(out, Path) else ""
    error = (
        f"it is damaged; {written:,} pictures were rescued{place}; `themetag check` tells how to restore it"
    )
    return Exported(written, (Failure(catalog.name, error),))


def _check_target(catalog: Catalog, out: Path, format: str) -> None:
    if out.is_dir():
        raise ThemetagError(f"{out} is a folder: name a file, as in --out {out / f'tags.{format}'}")
    target = out.resolve()
    ours = target.is_relative_to(catalog.folder.resolve()) and suffix_of(target.name) != format
    if target.exists() and (ours or is_picture_name(target.name) or is_sidecar_name(target.name)):
        raise ThemetagError(
            f"{out} is a picture, a sidecar or a part of the library, and was left as it is: "
            f"name another file, as in --out tags.{format}"
        )


def _write_spreadsheet(catalog: Catalog, pages: Pages, out: Path | TextIO) -> Exported:
    written = 0
    with _opened(out, "csv") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for page in pages:
            writer.writerows(map(_csv_row, page, as_pictures(catalog, page)))
            written += len(page)
    return Exported(written)


def _write_backup(lines: Iterable[tuple[str, bool]], out: Path | TextIO, is_whole: bool) -> Exported:
    written = 0
    with _opened(out, "jsonl") as file:
        for line, is_picture in lines:
            file.write(line)
            written += is_picture
        if is_whole and not written and isinstance(out, Path) and backup.is_backup(out):
            raise ThemetagError(
                f"this library has no picture, so the backup {out} was left as it is: "
                "check the name after --library"
            )
    return Exported(written)


@contextmanager
def _opened(out: Path | TextIO, format: str) -> Iterator[TextIO]:
    if not isinstance(out, Path):
        yield out
        return
    # Without a byte-order mark, Excel reads UTF-8 as the system's old code page.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    is_stream = out.exists() and not out.is_file()  # A pipe or a device must not be replaced by a file.
    with out.open("wb") if is_stream else replacing(out.resolve(), durable=True) as binary:
        text = TextIOWrapper(binary, encoding, newline="")
        yield text
        text.detach()


def _csv_row(entry: Entry, picture: Picture) -> list[str]:
    guessed = [tag for tag in picture.tags if tag.source == "model"]
    cells = (
        picture.path,
        join_keywords(entry.people_labels.keywords),
        "\n".join(picture.captions),
        picture.ref or "",
        join_keywords([tag.word for tag in guessed]),
        ";".join(f"{tag.score:.2f}" for tag in guessed),
        ";".join(f"{theme.id} ({theme.label})" for theme in picture.themes),
        picture.taken.isoformat(" ", "seconds"),
        picture.id,
    )
    return [_inert(cell.encode(errors="replace").decode()) for cell in cells]


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and in many countries ";" starts a cell."""
    return ";".join(
        f"'{part}" if part.lstrip(" \"'").startswith(_FORMULA_STARTS) else part for part in cell.split(";")
    )
