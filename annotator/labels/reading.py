"""Reading any kind of labels into one row for each picture."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bs4 import UnicodeDammit

from annotator.errors import ThemetagError
from annotator.labels.folders import folder_rows
from annotator.labels.locating import Locator
from annotator.labels.records import is_json, json_rows
from annotator.labels.rows import BadLabels, Row
from annotator.labels.tables import flickr_rows, is_flickr, table_rows
from annotator.pictures.keywords import distinct, tidy
from annotator.pictures.names import absolute, is_picture_name

MAX_LABEL_BYTES = 1_000_000_000
_UNICODE = ("utf-8", "utf-16le", "utf-16be")
# What Excel's plain "CSV" means in western Europe and the Americas.
_EXCEL_ENCODING = "windows-1252"


@dataclass(frozen=True, slots=True)
class LabelledPicture:
    path: Path
    named: str
    """The path as it was typed."""
    row: int
    """The first row that names the picture."""
    keywords: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    context: str = ""
    ref: str | None = None


@dataclass(frozen=True, slots=True)
class Labels:
    rows: tuple[LabelledPicture, ...]
    missing: tuple[LabelledPicture, ...]
    """Pictures whose file is not there. They are not among `rows`."""
    notes: tuple[str, ...] = ()
    """Choices made in reading that the user should hear of."""


def read_labels(path: Path) -> Labels:
    """Read a table, a JSON file, Flickr's captions or a folder. The content tells the kind, not the name."""
    try:
        return _read_folder(absolute(path)) if path.is_dir() else _read_file(absolute(path))
    except BadLabels as error:
        place = f"{path}, row {error.row}" if error.row else path
        raise ThemetagError(f"{place}: {error}") from error
    except OSError as error:
        raise ThemetagError(f"{path}: cannot be read ({error.strerror})") from error


def _read_folder(folder: Path) -> Labels:
    rows, notes = folder_rows(folder)
    if not rows:
        raise BadLabels("no picture in it has keywords or a caption, or lies in a folder named for its label")
    return Labels(tuple(_joined(folder / row.named, [row]) for row in rows), (), notes)


def _read_file(path: Path) -> Labels:
    text, notes = _text(path)
    parse = json_rows if is_json(text) else flickr_rows if is_flickr(text) else table_rows
    files = _by_file(_usable(parse(text)), Locator(path.parent))
    return Labels(
        rows=tuple(_joined(file, rows) for (file, exists), rows in files.items() if exists),
        missing=tuple(_joined(file, rows) for (file, exists), rows in files.items() if not exists),
        notes=notes,
    )


def _text(path: Path) -> tuple[str, tuple[str, ...]]:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise BadLabels(f"past the limit of {MAX_LABEL_BYTES // 10**9} GB for a label file; split it")
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", _EXCEL_ENCODING])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    if not text.strip():
        raise BadLabels("the file is empty")
    if encoding not in (*_UNICODE, _EXCEL_ENCODING) or "\0" in text:
        raise BadLabels('not text in a known encoding; in a spreadsheet, save it as "CSV UTF-8"')
    note = f'{path} is not UTF-8 and was read as Windows-1252; if words look wrong, save it as "CSV UTF-8"'
    return text, () if encoding in _UNICODE else (note,)


def _usable(rows: Iterable[Row]) -> list[Row]:
    """A picture without words is kept: it may be one that shows none of them. A footer is not."""
    kept = [row for row in rows if row.says_something or is_picture_name(row.named)]
    for row in kept:
        if not row.named and distinct(row.keywords + row.captions):
            raise BadLabels("it names no picture; fill in its `path` or delete the row", row.number)
    kept = [row for row in kept if row.named]
    if not any(row.says_something for row in kept):
        raise BadLabels("no row has both a `path` and `keywords` or a `caption`")
    return kept


def _by_file(rows: Iterable[Row], locator: Locator) -> dict[tuple[Path, bool], list[Row]]:
    locate = cache(locator.locate)
    files = defaultdict(list)
    for row in rows:
        files[locate(row.named)].append(row)
    return files


def _joined(path: Path, rows: Sequence[Row]) -> LabelledPicture:
    return LabelledPicture(
        path,
        named=rows[0].named,
        row=rows[0].number,
        keywords=distinct(word for row in rows for word in row.keywords),
        captions=distinct(caption for row in rows for caption in row.captions),
        context=" ".join(distinct(row.context for row in rows)),
        ref=next(filter(None, (tidy(row.ref) for row in rows)), None),
    )
