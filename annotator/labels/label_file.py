"""Reading any kind of labels into one row for each picture."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from annotator.errors import ThemetagError
from annotator.labels.cells import keyword_splitter, split_keywords
from annotator.labels.folders import read_folder
from annotator.labels.paths import Locator
from annotator.labels.records import is_json, json_rows
from annotator.labels.rows import BadLabels, LabelledPicture, Labels, Row, decoded
from annotator.labels.tables import flickr_rows, is_flickr, table_rows, workbook_rows
from annotator.metadata.keywords import distinct, tidy
from annotator.metadata.limits import PastLimit, check_captions, check_keywords
from annotator.pictures.names import absolute, is_picture_name
from annotator.words.workbook import is_workbook

MAX_LABEL_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_NAME_LENGTH = 4_096
"""Characters in a path or a ref."""

# Only an escape in JSON can give these. The other surrogates stand for bytes that are not UTF-8.
_NO_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


def read_labels(path: Path) -> Labels:
    """Read a table, a JSON file, Flickr's captions or a folder. The content tells the kind, not the name."""
    try:
        if path.is_dir():
            return read_folder(absolute(path), _read_file)
        # YOLO's data.yaml stands for its folder.
        if path.suffix in (".yaml", ".yml") and path.stat():
            return read_folder(absolute(path).parent, _read_file)
        return _read_file(absolute(path))
    except BadLabels as error:
        raise ThemetagError(error.about(path)) from error
    except MemoryError as error:
        raise ThemetagError(f"{path}: there is not enough memory to read it; split it") from error
    except OSError as error:
        raise ThemetagError(f"{path}: cannot be read ({error.strerror})") from error


def _read_file(path: Path) -> Labels:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise BadLabels(f"past the limit of {MAX_LABEL_BYTES // 10**6} MB for a label file; split it")
    rows, notes = _rows_and_notes(path)
    splitter = keyword_splitter(cell for row in rows for cell in row.cells)
    found, missing = list[LabelledPicture](), list[LabelledPicture]()
    for (file, exists), of_file in _by_file(rows, Locator(path.parent)).items():
        (found if exists else missing).append(_joined(file, of_file, splitter))
    return Labels(tuple(found), tuple(missing), notes)


def _rows_and_notes(path: Path) -> tuple[list[Row], tuple[str, ...]]:
    content = path.read_bytes()
    if is_workbook(content):
        return _usable(workbook_rows(content)), ()
    if content.startswith(b"PAR1"):
        raise BadLabels(
            "Parquet is not read; save the labels as CSV or JSON Lines, and the pictures as files"
        )
    text, is_unicode = decoded(content)
    del content
    if not text or text.isspace():
        raise BadLabels("the file is empty")
    note = f'{path} is not UTF-8 and was read as Windows-1252; if words look wrong, save it as "CSV UTF-8"'
    return _usable(_rows(text)), () if is_unicode else (note,)


def _rows(text: str) -> Iterable[Row]:
    # Counting takes a moment, where reading them all would take minutes and gigabytes.
    if (text.count("{") if is_json(text) else _line_count(text)) > MAX_ROWS:
        raise BadLabels(f"past the limit of {MAX_ROWS:,} lines or JSON objects for a label file; split it")
    return json_rows(text) if is_json(text) else flickr_rows(text) if is_flickr(text) else table_rows(text)


def _line_count(text: str) -> int:
    return max(map(text.count, "\r\n")) + (text[-1] not in "\r\n")


def _usable(rows: Iterable[Row]) -> list[Row]:
    """A picture without words is kept: it may be one that shows none of them. A footer is not."""
    kept = [row for row in rows if row.says_something or is_picture_name(row.named)]
    for row in kept:
        if not row.named and row.describes:
            raise BadLabels("it names no picture; fill in its `path` or delete the row", row.number)
        if _NO_PATH.search(row.named):
            raise BadLabels(f"{row.named[:80]!a} cannot be the name of a file", row.number)
        if max(len(row.named), len(row.ref)) > MAX_NAME_LENGTH:
            raise BadLabels(
                f"past the limit of {MAX_NAME_LENGTH:,} characters for a path or a ref", row.number
            )
    kept = [row for row in kept if row.named]
    if not any(row.says_something for row in kept):
        raise BadLabels("no row has both a `path` and `keywords` or a `caption`")
    return kept


def _by_file(rows: Sequence[Row], locator: Locator) -> dict[tuple[Path, bool], list[Row]]:
    located = locator.locate(row.named for row in rows)
    files = defaultdict(list)
    for row in rows:
        files[located[row.named]].append(row)
    return files


def _joined(path: Path, rows: Sequence[Row], splitter: re.Pattern[str]) -> LabelledPicture:
    keywords = dict.fromkeys(word for row in rows for word in _keywords(row, splitter) if word)
    captions = dict.fromkeys(caption for row in rows for caption in row.captions)
    contexts = dict.fromkeys(row.context for row in rows)
    try:
        check_keywords(keywords)
        check_captions((*captions, *contexts))
    except PastLimit as error:
        raise BadLabels(f"{error}; give {rows[0].named} less", rows[0].number) from error
    return LabelledPicture(
        path,
        named=rows[0].named,
        row=rows[0].number,
        keywords=distinct(keywords),
        captions=distinct(captions),
        context=" ".join(distinct(contexts)),
        ref=next(filter(None, (tidy(row.ref) for row in rows)), None),
    )


def _keywords(row: Row, splitter: re.Pattern[str]) -> list[str]:
    return [*(word for cell in row.cells for word in split_keywords(cell, splitter)), *row.keywords]
