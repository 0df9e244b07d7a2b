"""Reading any kind of labels into one row for each picture."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from annotator.errors import ThemetagError
from annotator.labels.folders import folder_rows
from annotator.labels.locating import Locator
from annotator.labels.records import is_json, json_rows
from annotator.labels.rows import BadLabels, Row
from annotator.labels.tables import flickr_rows, is_flickr, table_rows
from annotator.pictures.keywords import distinct, tidy
from annotator.pictures.walk import absolute

MAX_LABEL_BYTES = 1_000_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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


def read_labels(path: Path) -> Labels:
    """Read a table, a JSON file, Flickr's captions or a folder. The content tells the kind, not the name."""
    try:
        rows = _rows(absolute(path))
    except BadLabels as error:
        raise ThemetagError(
            f"{path}, row {error.row}: {error}" if error.row else f"{path}: {error}"
        ) from error
    except OSError as error:
        raise ThemetagError(f"{path}: cannot be read ({error.strerror})") from error
    return _by_picture(rows, Locator(absolute(path if path.is_dir() else path.parent)))


def _rows(path: Path) -> list[Row]:
    if path.is_dir():
        if rows := list(folder_rows(path)):
            return rows
        raise BadLabels("no picture in it has keywords or a caption, or lies in a folder named for its label")
    text = _text(path)
    parse = json_rows if is_json(text) else flickr_rows if is_flickr(text) else table_rows
    rows = list(parse(text))
    for row in rows:
        if not row.named and distinct(row.keywords + row.captions):
            raise BadLabels("it names no picture; fill in its `path` or delete the row", row.number)
    rows = [row for row in rows if row.named]
    if not any(distinct([*row.keywords, *row.captions, row.context, row.ref]) for row in rows):
        raise BadLabels("no row has both a `path` and `keywords` or a `caption`")
    return rows


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise BadLabels(f"past the limit of {MAX_LABEL_BYTES // 10**9} GB for a label file; split it")
    text = str(charset_normalizer.from_path(path, cp_isolation=_ENCODINGS).best() or "\0")
    if "\0" in text:
        raise BadLabels('not text in a known encoding; in a spreadsheet, save it as "CSV UTF-8"')
    if not text.strip():
        raise BadLabels("the file is empty")
    return text


def _by_picture(rows: Iterable[Row], locator: Locator) -> Labels:
    by_name, by_file = defaultdict(list), defaultdict(list)
    for row in rows:
        by_name[row.named].append(row)
    for named, same in by_name.items():
        by_file[locator.locate(named)] += same
    return Labels(
        rows=tuple(_joined(path, same) for (path, exists), same in by_file.items() if exists),
        missing=tuple(_joined(path, same) for (path, exists), same in by_file.items() if not exists),
    )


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
