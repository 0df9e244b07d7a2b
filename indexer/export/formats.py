"""Tags out: XMP sidecars, a spreadsheet, or a backup."""

import csv
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from annotator.annotation import SHOWN
from annotator.errors import ThemetagError
from annotator.labels.cells import join_keywords
from annotator.labels.tables import MODEL_COLUMN
from annotator.pictures.names import is_picture_name, is_sidecar_name, suffix_of
from annotator.progress import Progress
from indexer.catalog import files, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Entry
from indexer.descriptions import Corrections
from indexer.export import backup
from indexer.lookup import as_pictures
from indexer.records import Exported, Failure, Picture
from indexer.store.local import replacing

# `keywords` holds people's words alone, so that the model never learns its own from this file.
_COLUMNS = ("path", "keywords", "caption", "ref", MODEL_COLUMN, "model_scores", "themes", "taken", "id")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")

Pages = Iterable[list[Entry]]


def everything(catalog: Catalog, format: str) -> Pages:
    """A backup also holds the pictures whose files are away, and those that failed."""
    for page in pictures.pages(catalog, ~pictures.table.c.forgotten):
        if format == "jsonl":
            yield [e for e in page if e.listed or e.people_labels or e.corrections != Corrections()]
        else:
            yield [entry for entry in page if entry.searchable]


def write(
    catalog: Catalog, pages: Pages, format: str, out: Path | TextIO | None, progress: Progress
) -> Exported:
    if format in ("csv", "jsonl"):
        if isinstance(out, Path):
            _check_target(catalog, out, format)
        return _write_table(catalog, pages, format, out or sys.stdout)
    if format == "xmp" and (out is None or isinstance(out, Path)):
        return _write_sidecars(catalog, pages, out, progress)
    raise ThemetagError(f"{format!r} cannot be exported there: choose csv or jsonl, or xmp into a folder")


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


def _write_table(catalog: Catalog, pages: Pages, format: str, out: Path | TextIO) -> Exported:
    written = 0
    with _opened(out, format) as file:
        writer = csv.writer(file)
        if format == "csv":
            writer.writerow(_COLUMNS)
        for page in pages:
            if format == "csv":
                writer.writerows(map(_csv_row, page, as_pictures(catalog, page)))
            else:
                file.writelines(backup.lines(catalog, page))
            written += len(page)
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


def _write_sidecars(catalog: Catalog, pages: Pages, out: Path | None, progress: Progress) -> Exported:
    from annotator.pictures.sidecar import write_sidecar

    root = _common_folder(catalog)
    written, failures = 0, []
    for entry, path in _files(catalog, pages):
        # A caption's words stay in the caption: as keywords they would outlive it.
        from_captions = set(entry.people_labels.caption_words)
        tags = [tag for tag in entry.tags if tag.score >= SHOWN and tag.word not in from_captions]
        try:
            if out is None and not path.exists():
                raise ThemetagError("the picture is not there now, so no sidecar was written")
            write_sidecar(path, tags, entry.corrections.removed, out, root)
            written += 1
        except ThemetagError as error:
            failures.append(Failure(str(path), str(error), entry.id))
        progress("Writing sidecars", written, None)
    return Exported(written, tuple(failures))


def _files(catalog: Catalog, pages: Pages) -> Iterator[tuple[Entry, Path]]:
    for page in pages:
        with catalog.reading() as connection:
            present = files.of_pictures(connection, (entry.number for entry in page))
        yield from ((entry, Path(file.path)) for entry in page for file in present.get(entry.number, []))


def _common_folder(catalog: Catalog) -> Path | None:
    with catalog.reading() as connection:
        ends = files.first_and_last(connection)
    try:
        return Path(os.path.commonpath([Path(path).parent for path in ends]))
    except ValueError:  # No files, or files on several drives.
        return None
